//! Passes that reduce the header, and what a module declares.

pub mod lower_version;
pub mod merge_duplicates;
pub mod remove_capability;
pub mod remove_decoration;
pub mod remove_entry_point;
pub mod remove_execution_mode;
pub mod remove_extension;
pub mod remove_interface_variable;
pub mod renumber_ids;
pub mod simplify_memory_model;
