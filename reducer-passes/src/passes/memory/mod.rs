//! Passes that reduce variables, pointers, loads and stores.

pub mod combine_image_sampler;
pub mod global_to_local;
pub mod load_to_extract;
pub mod local_load_store;
pub mod merge_variables;
pub mod narrow_variable;
pub mod shorten_access_chain;
