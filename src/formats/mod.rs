//! The files that people have: binaries, assembly, numbers and Amber scripts.

mod amber;
mod assembly;
mod input;
mod numbers;
mod paste;
mod read;
mod sniff;

pub use assembly::{Ids, disassemble};
pub use input::{Format, Input};
pub use read::{LoadOptions, load};
