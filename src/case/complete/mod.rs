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

use std::sync::Arc;

use reducer_passes::reflect::Unsupported;

use super::{Case, Origin, Shader, ShaderId};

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

/// Of a picture, unless the user says otherwise.
pub const DEFAULT_SIZE: [u32; 2] = [256, 256];

/// What the command line adds to modules, and a script or an archive has to hold itself.
#[derive(Clone, Debug, Default)]
pub struct Staging {
    pub partner: Option<Arc<Shader>>,
    /// The size of the picture, if the modules are run.
    pub run: Option<[u32; 2]>,
}

impl Staging {
    pub fn with_partner(&self, case: &Case) -> Case {
        let mut case = case.clone();
        let free = case.shaders.keys().last().map_or(0, |last| last.0 + 1);
        let partner = self.partner.clone().filter(|_| case.origin == Origin::Modules);

        case.shaders.extend(partner.map(|partner| (ShaderId(free), partner)));
        case
    }

    /// With all that a run of it needs.
    pub fn to_run(&self, case: &Case, note: &dyn Fn(&str)) -> Result<Case, Unsupported> {
        complete(
            &self.with_partner(case),
            Goal::Run { size: self.run.unwrap_or(DEFAULT_SIZE) },
            note,
        )
    }
}
