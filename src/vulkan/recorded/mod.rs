//! Vulkan structures out of the JSON that an archive recorded, for state that a case has no field for.

mod application;
mod chain;
mod memory;
mod needs;
mod render_pass;
mod structures;

pub use application::Application;
pub use chain::{Chain, flags};
pub use needs::RecordedNeeds;
pub use render_pass::create_render_pass;
