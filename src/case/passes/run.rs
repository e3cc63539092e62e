//! Fewer invocations, where each candidate is interpreted and so takes time for each of them.

use std::sync::Arc;

use reducer_passes::analysis::Snapshot;
use reducer_passes::ir::views::OpVariable;
use reducer_passes::spirv::StorageClass;

use super::data::{free_framebuffer_sizes, halve_framebuffers, with_work};
use super::opportunity::{CaseOpportunity, CaseView, Effect};
use super::references::all_commands;
use crate::case::{
    Action, Case, Command, Float, GraphicsState, Origin, PipelineId, PipelineKind, Work,
};

/// Quick to interpret, with pixels enough for the bug to outlive most edits at one of them.
const SMALL_SIDE: u32 = 16;

pub fn find_cuts(view: &CaseView<'_>) -> Vec<CaseOpportunity> {
    if !is_interpreted(view) {
        return Vec::new();
    }

    let one_group = |command: &Command| match command.action {
        Action::Run { pipeline, work: Work::Dispatch(counts) }
            if counts.iter().any(|&count| count > 1) =>
        {
            Some(with_work(command, pipeline, Work::Dispatch(counts.map(|count| count.min(1)))))
        }
        _ => None,
    };

    // One pixel may do once the stages read less, and must be tried before the triangle shrinks.
    let inputs = view.snapshots.values().map(|snapshot| input_count(snapshot)).sum::<usize>();
    let pictures = free_framebuffer_sizes(view)
        .into_iter()
        .flat_map(|size| [smaller_picture(size, 1, inputs), smaller_picture(size, SMALL_SIDE, 0)]);

    all_commands(view.case).filter_map(one_group).chain(pictures.flatten()).collect()
}

fn input_count(snapshot: &Snapshot) -> usize {
    let variables = snapshot.every_global::<OpVariable>();
    variables.filter(|variable| variable.storage_class() == Some(StorageClass::Input)).count()
}

/// With another `attempt`, the search takes it for another move.
fn smaller_picture(size: [u32; 2], most: u32, attempt: usize) -> Option<CaseOpportunity> {
    let is_large = move |size: &[u32; 2]| size.iter().any(|&side| side > most);

    let change = move |case: &mut Case| {
        for pipeline in case.pipelines.values_mut().map(Arc::make_mut) {
            if let PipelineKind::Graphics(state) = &mut pipeline.kind
                && state.target.size == size
            {
                state.viewport.viewports.clear();
            }
        }

        let halves =
            std::iter::successors(Some(size), |size| Some(size.map(|side| side.div_ceil(2))));
        halves.take_while(is_large).for_each(|size| halve_framebuffers(case, size));
    };
    is_large(&size).then(|| CaseOpportunity::new((most, attempt), Effect::OtherResults, change))
}

/// A pixel keeps its coordinates, which a smaller framebuffer allows only near the origin.
pub fn find_viewports(view: &CaseView<'_>) -> Vec<CaseOpportunity> {
    let states = view.graphics_states().filter(|_| is_interpreted(view));
    states.flat_map(|(id, state)| viewport_halves(id, state)).collect()
}

fn viewport_halves(id: PipelineId, state: &GraphicsState) -> Vec<CaseOpportunity> {
    let [width, height] = state.target.size.map(|side| side as f32);
    let whole = [0.0, 0.0, width, height, 0.0, 1.0].map(Float);
    let viewport = *state.viewport.viewports.first().unwrap_or(&whole);

    let half = |(axis, is_second): (usize, bool)| {
        let (start, length) = (viewport[axis].0, viewport[axis + 2].0);
        let first = (length / 2.0).floor();

        let mut half = viewport;
        (half[axis].0, half[axis + 2].0) =
            if is_second { (start + first, length - first) } else { (start, first) };
        let change = move |state: &mut GraphicsState| state.viewport.viewports = vec![half];
        (first >= 1.0).then(|| CaseOpportunity::on_graphics(id, half, Effect::OtherInputs, change))
    };

    [(0, false), (0, true), (1, false), (1, true)].into_iter().filter_map(half).collect()
}

pub(super) fn is_interpreted(view: &CaseView<'_>) -> bool {
    view.case.origin == Origin::Script
        && view.snapshots.values().any(|snapshot| snapshot.policy().is_interpreted)
}
