//! Passes that reduce loops and what they compute.

pub mod end_endless_loop;
pub mod exit_loop_at_once;
pub mod join_loop_header;
pub mod loop_fission;
pub mod loop_to_body;
pub mod loop_to_selection;
pub mod loop_to_single_block;
pub mod scalar_evolution;
