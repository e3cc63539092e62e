//! Passes that reduce types, with every value that has them.

pub mod remove_forward_pointer;
pub mod remove_struct_member;
pub mod sampled_image_to_image;
pub mod shorten_composite;
pub mod simplify_scalar_type;
pub mod unwrap_composite;
