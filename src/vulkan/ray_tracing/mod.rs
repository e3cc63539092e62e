//! Ray-tracing pipelines, the scenes that they trace, and their binding tables.

mod addressed;
mod pipeline;
mod scenes;
mod tables;

pub use pipeline::create_ray_tracing_pipeline;
pub use scenes::Scenes;
pub use tables::Trace;
