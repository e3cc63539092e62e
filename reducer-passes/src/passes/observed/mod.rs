//! Passes that turn what a run has seen into edits.

mod constants;
pub(super) mod cut_iterations;
pub(super) mod remove_untaken_arm;
pub(super) mod value_to_first_observed;
pub(super) mod value_to_observed;
