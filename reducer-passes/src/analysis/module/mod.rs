//! The module as a whole: its entry points, what it declares and needs, and what is dead in it.

mod capabilities;
pub mod dead_code;
mod entry_points;
mod pinned;
pub mod requirements;

pub use capabilities::implied_capabilities;
