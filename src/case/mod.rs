//! A test case: modules, pipeline state, data and commands. Every file format is read into one.
//!
//! The types follow Vulkan's own, and cover what Amber, VkRunner and Fossilize can say. Parts are
//! shared, so a copy is cheap, and each keeps its id for as long as it lasts.

pub mod attachments;
mod command;
pub mod complete;
pub mod data;
pub mod given;
mod graphics;
pub mod link;
mod model;
pub mod needs;
pub mod outputs;
pub mod passes;
mod pipeline;
mod ray_tracing;
mod resource;
pub mod usage;
mod value;
pub mod variant;

pub use command::*;
pub use graphics::*;
pub use model::*;
pub use pipeline::*;
pub use ray_tracing::*;
pub use resource::*;
pub use value::*;
