//! Commands, with the buffers and images that they work on.

mod descriptors;
mod executor;
mod framebuffer;
mod image;
mod launch;
mod outputs;
mod resources;
mod usage;

pub use executor::{Outcome, execute};
pub use outputs::Picture;
pub use usage::{ImagePlan, Usage};
