//! Facts about one module. Nothing here recurses on the input, and nothing is ever invalidated.
//!
//! Each analysis adds its own methods to [`Snapshot`], in its own file.

mod cache;
pub mod cfg;
mod complexity;
pub mod hazards;
mod input;
mod layout;
pub mod loops;
pub mod memory;
pub mod module;
mod snapshot;
pub mod values;

pub use complexity::Complexity;
pub use layout::{Block, BlockIndex, Function, FunctionIndex};
pub use snapshot::{InputFacts, Snapshot};
