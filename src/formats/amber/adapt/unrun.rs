//! Amber builds a pipeline only to run it, so one that no command runs gets a run that does nothing.

use std::collections::BTreeSet;
use std::sync::Arc;

use ash::vk;

use super::parts::actions;
use crate::case::{
    Action, Case, Command, CommandId, GraphicsState, Pipeline, PipelineId, PipelineKind, Span, Work,
};
use crate::formats::amber::dialect::clip_rect;

/// They come after all the expectations. Returns the id of the first.
pub fn add_empty_runs(case: &mut Case) -> CommandId {
    let run = actions(case).into_iter().filter_map(|action| match action {
        Action::Run { pipeline, .. } => Some(*pipeline),
        _ => None,
    });
    let run: BTreeSet<_> = run.collect();
    let unrun: Vec<_> = case.pipelines.keys().copied().filter(|id| !run.contains(id)).collect();

    let first = CommandId(case.commands.len() as u32);
    for pipeline in unrun {
        let Some(work) = empty_work(case, pipeline) else { continue };
        let command = Command { action: Action::Run { pipeline, work }, line: 0 };
        case.commands.insert(CommandId(case.commands.len() as u32), Arc::new(command));
    }
    first
}

/// `None` for a library, which is built with the pipeline that links it.
fn empty_work(case: &mut Case, id: PipelineId) -> Option<Work> {
    let pipeline = &case.pipelines[&id];
    match &pipeline.kind {
        _ if pipeline.flags.contains(vk::PipelineCreateFlags::LIBRARY_KHR) => None,
        PipelineKind::Compute => Some(Work::Dispatch([0; 3])),
        PipelineKind::Graphics(state) => Some(empty_draw(state)),
        PipelineKind::RayTracing(_) => {
            let tables = [ray_generation_table(case, id), None, None, None];
            Some(Work::TraceRays { tables, size: [0; 3] })
        }
    }
}

/// Amber refuses a draw of no vertices, but one makes no line or triangle.
fn empty_draw(state: &GraphicsState) -> Work {
    let topology = state.assembly.topology;
    if topology == vk::PrimitiveTopology::TRIANGLE_LIST && state.vertex_input.attributes.is_empty()
    {
        let rect = clip_rect([0.0; 4], state.target.size);
        return Work::DrawRect { rect, cells: None, is_patch: false };
    }

    let one = Span { first: 0, count: 1 };
    Work::Draw { topology, is_indexed: false, vertices: one, instances: one }
}

fn ray_generation_table(case: &mut Case, id: PipelineId) -> Option<String> {
    let pipeline = &case.pipelines[&id];
    let libraries = pipeline.libraries.iter().filter_map(|library| case.pipelines.get(library));
    let groups =
        vec![[pipeline].into_iter().chain(libraries).find_map(|one| ray_generation_group(one))?];

    let PipelineKind::RayTracing(state) = &mut Arc::make_mut(case.pipelines.get_mut(&id)?).kind
    else {
        return None;
    };
    let known = state.binding_tables.iter().find(|(_, table)| **table == groups);
    let name = known.map_or_else(|| format!("only_{}", groups[0]), |(name, _)| name.clone());
    state.binding_tables.insert(name.clone(), groups);
    Some(name)
}

fn ray_generation_group(pipeline: &Pipeline) -> Option<String> {
    let PipelineKind::RayTracing(state) = &pipeline.kind else { return None };
    let generates = |place: &usize| {
        pipeline
            .stages
            .get(*place)
            .is_some_and(|stage| stage.kind == vk::ShaderStageFlags::RAYGEN_KHR)
    };
    Some(state.groups.iter().find(|group| group.stages.iter().any(generates))?.name.clone())
}
