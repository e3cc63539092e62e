//! Floats as ranges: all that Vulkan's "Precision and Operation of SPIR-V Instructions" permits.

mod functions;
mod geometry;
mod precision;
mod range;

pub use precision::Precision;
pub use range::{Doubt, Range, Ranged};
