//! Turns a case into one that does the same, and that has only what AmberScript has words for.

mod attachments;
mod draws;
mod parts;
mod probe;
mod types;
mod unrun;
mod writes;

use super::refusals::Refusals;
use crate::case::{Case, CommandId};

pub struct Adapted {
    pub case: Case,
    /// From here on, each command is there only so that Amber builds its pipeline.
    pub first_build_only: CommandId,
}

pub fn adapt(case: &Case, refusals: &mut Refusals) -> Adapted {
    let mut case = case.clone();
    writes::replace_writes(&mut case, refusals);
    let extents = attachments::complete_attachments(&mut case, refusals);
    attachments::check_pairs(&case, &extents, refusals);
    types::choose_types(&mut case, refusals);

    let first_build_only = unrun::add_empty_runs(&mut case);
    draws::fit_vertex_input(&mut case, refusals);
    Adapted { case, first_build_only }
}
