//! The passes, one to a file and grouped by what they reduce, and the table that orders them.

mod control_flow;
mod debug_info;
mod functions;
mod halving;
mod loops;
mod memory;
mod module;
mod observed;
mod pass;
mod table;
mod types;
mod values;

pub use pass::{Guidance, IsNeeded, Opportunities, Pass, Property};
pub use table::PASSES;
