//! Passes that reduce branches, blocks and structured constructs.

pub mod conditional_to_branch;
pub mod construct_to_block;
pub mod flatten_selection;
pub mod hoist_construct;
pub mod merge_blocks;
pub mod remove_block;
pub mod remove_hint;
pub mod remove_selection_merge;
pub mod remove_switch_case;
pub mod simplify_exit;
pub mod straighten_construct;
pub mod switch_to_branch;
