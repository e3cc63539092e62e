//! Fossilize archives: the create-infos of the pipelines that a program built, as JSON.
//!
//! An entry has a tag, which says what kind of object it holds, and a hash, which stands wherever
//! Vulkan has the object's handle.

mod application;
mod archive;
mod code;
mod container;
mod fields;
mod read;
mod references;
mod rules;

pub use archive::Archive;
pub use container::is_archive;

pub fn write(_case: &crate::case::Case) -> Result<Vec<u8>, super::script::Inexpressible> {
    Err(super::script::Inexpressible("an archive cannot be written yet".into()))
}
