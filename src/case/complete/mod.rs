//! Adds what a file leaves to the harness: partner stages, state, data and a command.

mod layout;

use reducer_passes::reflect::Unsupported;

use super::Case;

pub use layout::layout_of;

/// How far a case that has no commands of its own is taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// Layout, state and partner stages, so that each pipeline can be built.
    Build,
    /// Also resources with fixed contents, and a command for each pipeline that does as little as
    /// it can: a script builds a pipeline only by running it.
    BuildByScript,
    /// Also resources with fixed contents, and a dispatch, or a draw that covers a picture of this size.
    Run { size: [u32; 2] },
}

/// A script is complete already. `note` is told what is left out.
pub fn complete(case: &Case, _goal: Goal, _note: &dyn Fn(&str)) -> Result<Case, Unsupported> {
    Ok(case.clone())
}
