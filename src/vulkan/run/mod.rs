//! Commands, with the buffers and images that they work on.

mod descriptors;
mod executor;
mod framebuffer;
mod image;
mod launch;
mod outputs;
mod resources;

pub use executor::{Outcome, execute};
