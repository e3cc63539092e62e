//! Adds what a file leaves to the harness: partner stages, state, data and a command.

mod bindings;
mod blocks;
mod contents;
mod draw;
mod idle;
mod images;
mod layout;
mod partners;
mod pipelines;
mod rays;
mod recorded;
mod script;
mod state;
mod store;

use reducer_passes::reflect::Unsupported;

use super::{Case, Origin};

pub use idle::with_idle_pipelines_fitted;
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
///
/// Among modules, one by `Author::Partner` gives the stages that the others lack. Beyond
/// [`Goal::Build`], the result has `Origin::Script`.
pub fn complete(case: &Case, goal: Goal, note: &dyn Fn(&str)) -> Result<Case, Unsupported> {
    let mut case = case.clone();
    if case.origin == Origin::Modules && case.pipelines.is_empty() {
        pipelines::add_pipelines(&mut case, note)?;
    }

    match (case.origin, goal) {
        (Origin::Script, _) | (_, Goal::Build) => {}
        (_, Goal::BuildByScript) => script::turn_into_script(&mut case, None, note)?,
        (_, Goal::Run { size }) => script::turn_into_script(&mut case, Some(size), note)?,
    }
    Ok(case)
}
