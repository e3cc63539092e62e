//! The files that people have: binaries, assembly, numbers and Amber scripts.

pub mod amber;
mod amber_blocks;
mod assembly;
mod cases;
pub mod fossilize;
mod input;
mod numbers;
mod paste;
mod read;
pub mod script;
pub mod shader_source;
mod sniff;
pub mod vkrunner;

pub use assembly::{Ids, disassemble};
pub use cases::{Loaded, load_case};
pub use input::{Format, Input};
pub use read::{LoadOptions, load};
