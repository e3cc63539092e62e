//! Passes that reduce names and debug information.

pub mod remove_debug_info;
pub mod remove_names;
pub mod shorten_debug_string;
pub mod simplify_debug_info;
