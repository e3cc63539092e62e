//! The built-in verifier.
//!
//! It compares rather than judges: a candidate passes if it has no fault that the module it was
//! made from did not have. So an invalid input can be reduced, and a rule that is too strict costs
//! at most some reduction. Where the verifier does not know the rules, it records what it sees as
//! an assumption, and a candidate passes only if it needs no new one.

mod assumptions;
mod block_layout;
mod checks;
mod control_flow;
mod findings;
mod harm;
mod pinned;
mod shader_interface;
mod stage_limits;
mod stages;
mod structure;
mod switches;
mod typing;

pub use checks::{first_fault, may_be_for_vulkan, strictest_rules};
pub use findings::{Fault, Findings};
