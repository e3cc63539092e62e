//! The state that a draw brings with it, for which a pipeline is built anew.

use std::collections::BTreeSet;

use ash::vk::PrimitiveTopology as Topology;

use super::{Action, Case, Command, Pipeline, PipelineId, PipelineKind, Work};

/// The default is for a pipeline with no vertices.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Variant {
    pub topology: Topology,
    /// The vertex input is the corners of a rectangle.
    pub draws_rect: bool,
}

impl Variant {
    pub fn of_work(work: &Work) -> Self {
        let rect = |topology| Self { topology, draws_rect: true };
        match work {
            Work::Dispatch(_) | Work::TraceRays { .. } => Self::default(),
            Work::Draw { topology, .. } => Self { topology: *topology, draws_rect: false },
            Work::DrawRect { is_patch: true, .. } => rect(Topology::PATCH_LIST),
            Work::DrawRect { cells: Some(_), .. } => rect(Topology::TRIANGLE_LIST),
            Work::DrawRect { cells: None, .. } => rect(Topology::TRIANGLE_STRIP),
        }
    }

    /// For a pipeline that no command runs.
    pub fn of_state(pipeline: &Pipeline) -> Self {
        let PipelineKind::Graphics(state) = &pipeline.kind else { return Self::default() };
        Self { topology: state.assembly.topology, draws_rect: false }
    }
}

/// Each action once, however often it is repeated.
pub fn actions(case: &Case) -> Vec<&Action> {
    let mut pending: Vec<&Command> = case.commands.values().map(|command| &**command).collect();
    let mut actions = Vec::new();
    while let Some(command) = pending.pop() {
        match &command.action {
            Action::Repeat { body, .. } => pending.extend(body),
            action => actions.push(action),
        }
    }
    actions
}

/// What the commands run.
pub fn variants_run(case: &Case) -> BTreeSet<(PipelineId, Variant)> {
    let variant = |action: &Action| match action {
        Action::Run { pipeline, work } => Some((*pipeline, Variant::of_work(work))),
        _ => None,
    };
    actions(case).into_iter().filter_map(variant).collect()
}
