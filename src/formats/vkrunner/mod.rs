//! VkRunner's scripts, and Amber's dialect of them, VkScript.

mod dialect;
mod names;
mod properties;
mod read;
mod rect;
mod srgb;
// They run Khronos' tools, which Wine lacks.
#[cfg(all(test, unix))]
mod tests;
mod write;

pub use dialect::Dialect;
pub use read::{is_script, read};
pub use write::write;
