//! Removes a stage that a pipeline can do without.

use std::sync::Arc;

use ash::vk::{PrimitiveTopology, ShaderStageFlags as Stages};
use reducer_passes::edit::{Edit, Opportunity, Term};
use reducer_passes::ir::views::{OpEntryPoint, OpExecutionMode};
use reducer_passes::spirv::ExecutionModel::{
    Geometry, TessellationControl, TessellationEvaluation, Vertex,
};

use super::apply::change_commands;
use super::opportunity::{CaseOpportunity, CaseView, Effect};
use crate::case::link::{RAY_TRACING, TESSELLATION, all_kinds};
use crate::case::{
    Action, Case, Origin, Pipeline, PipelineId, PipelineKind, ShaderId, Stage, Work,
};

const OPTIONAL: [Stages; 4] = [Stages::GEOMETRY, TESSELLATION, Stages::TASK_EXT, Stages::FRAGMENT];

pub fn find(view: &CaseView<'_>) -> Vec<CaseOpportunity> {
    let mut all = Vec::new();
    if view.case.origin == Origin::Modules && view.case.shaders.len() > 1 {
        all.extend(view.case.shaders.keys().rev().map(|&id| {
            CaseOpportunity::new(id, Effect::OtherInputs, move |case| {
                drop(case.shaders.remove(&id))
            })
        }));
    }

    for (id, pipeline) in view.whole_pipelines() {
        let present =
            OPTIONAL.into_iter().filter(|&kinds| all_kinds(&pipeline.stages).contains(kinds));
        all.extend(present.map(|kinds| {
            let change = move |case: &mut Case| remove_kinds(case, id, kinds);
            CaseOpportunity::new((id, kinds), Effect::OtherInputs, change)
        }));

        let of_rays = pipeline.stages.iter().filter(|stage| RAY_TRACING.contains(stage.kind));
        all.extend(of_rays.cloned().map(|stage| {
            let key = (stage.shader, stage.entry_point.clone());
            let change = move |pipeline: &mut Pipeline| remove_from_groups(pipeline, &stage);
            CaseOpportunity::on_pipeline(id, key, Effect::OtherInputs, change)
        }));
    }

    all.extend(view.snapshots.keys().filter_map(|&shader| take_over_vertex_stage(view, shader)));
    all.into_iter().map(CaseOpportunity::changing_interface).collect()
}

/// The last stage before the rasteriser becomes the only one, and keeps the outputs that the next reads.
fn take_over_vertex_stage(view: &CaseView<'_>, shader: ShaderId) -> Option<CaseOpportunity> {
    let snapshot = view.snapshots[&shader];
    let entry_point = snapshot.every_global::<OpEntryPoint>().next()?;
    let is_later = matches!(entry_point.execution_model()?, Geometry | TessellationEvaluation);
    if !is_later || snapshot.every_global::<OpEntryPoint>().count() > 1 {
        return None;
    }

    let model = Term::Literal(Vertex as u32);
    let mut retyping = Opportunity::set(entry_point.position, OpEntryPoint::EXECUTION_MODEL, model);
    let modes = snapshot.every_global::<OpExecutionMode>();
    retyping.edits.extend(modes.map(|mode| Edit::Remove(mode.position)));

    let change = move |case: &mut Case| keep_before_rasteriser(case, shader);
    let mut opportunity = CaseOpportunity::new((shader, "vertex"), Effect::OtherInputs, change);
    opportunity.on_modules.push((shader, retyping));
    Some(opportunity)
}

fn keep_before_rasteriser(case: &mut Case, kept: ShaderId) {
    if case.origin == Origin::Modules {
        let is_rival = |entry_point: OpEntryPoint<'_>| {
            let rivals = [Vertex, TessellationControl, TessellationEvaluation, Geometry];
            entry_point.execution_model().is_some_and(|model| rivals.contains(&model))
        };
        case.shaders.retain(|&id, shader| id == kept || !shader.module.every().any(is_rival));
    }

    for id in Vec::from_iter(case.pipelines.keys().copied()) {
        let stages = &case.pipelines[&id].stages;
        let Some(stage) = stages.iter().find(|stage| stage.shader == kept).cloned() else {
            continue;
        };

        remove_kinds(case, id, Stages::VERTEX | Stages::GEOMETRY);
        remove_kinds(case, id, TESSELLATION);
        if let Some(pipeline) = case.pipelines.get_mut(&id).map(Arc::make_mut) {
            pipeline.stages.insert(0, Stage { kind: Stages::VERTEX, ..stage });
        }
    }
}

fn remove_kinds(case: &mut Case, id: PipelineId, kinds: Stages) {
    let Some(pipeline) = case.pipelines.get_mut(&id).map(Arc::make_mut) else { return };
    pipeline.stages.retain(|stage| !kinds.contains(stage.kind));
    let (TESSELLATION, PipelineKind::Graphics(state)) = (kinds, &mut pipeline.kind) else { return };

    state.assembly = Default::default();
    change_commands(case, &|command| match &mut command.action {
        Action::Run { pipeline, work: Work::Draw { topology, .. } } if *pipeline == id => {
            *topology = PrimitiveTopology::TRIANGLE_LIST;
        }
        Action::Run { pipeline, work: Work::DrawRect { is_patch, .. } } if *pipeline == id => {
            *is_patch = false;
        }
        _ => {}
    });
}

/// A group goes with its last stage.
fn remove_from_groups(pipeline: &mut Pipeline, stage: &Stage) {
    let place = pipeline.stages.iter().position(|other| other == stage);
    let (Some(place), PipelineKind::RayTracing(state)) = (place, &mut pipeline.kind) else {
        return;
    };
    pipeline.stages.remove(place);

    let emptied: Vec<_> = state.groups.extract_if(.., |group| group.stages == [place]).collect();
    for group in &mut state.groups {
        group.stages.retain(|&other| other != place);
        group.stages.iter_mut().filter(|other| **other > place).for_each(|other| *other -= 1);
    }
    for table in state.binding_tables.values_mut() {
        table.retain(|name| emptied.iter().all(|group| group.name != *name));
    }
}
