//! Fossilize archives: the create-infos of the pipelines that a program built, as JSON.
//!
//! An entry has a tag, which says what kind of object it holds, and a hash, which stands wherever
//! Vulkan has the object's handle.

mod application;
mod archive;
mod code;
mod container;
mod fields;
mod hash;
mod read;
mod references;
mod rules;
#[cfg(test)]
mod tests;
mod write;

pub use archive::Archive;
pub use container::is_archive;
pub use write::write;
