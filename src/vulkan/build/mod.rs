//! Pipelines, and the objects that they are built with.

mod fixed_function;
mod graphics;
mod ingredients;
mod layout;
mod pipelines;
mod render_pass;
mod sampler;
mod stages;

pub use ingredients::Ingredients;
pub use layout::BuiltLayout;
pub use pipelines::Pipelines;
pub use render_pass::create_render_pass;
pub use sampler::create_sampler;
