//! Removes a stage that a pipeline can do without.

use std::sync::Arc;

use ash::vk::{PrimitiveTopology, ShaderStageFlags as Stages};

use super::apply::change_commands;
use super::opportunity::{CaseOpportunity, CaseView, Effect};
use crate::case::link::{RAY_TRACING, TESSELLATION, all_kinds};
use crate::case::{Action, Case, Origin, Pipeline, PipelineId, PipelineKind, Stage, Work};

const OPTIONAL: [Stages; 4] = [Stages::GEOMETRY, TESSELLATION, Stages::TASK_EXT, Stages::FRAGMENT];

pub fn find(view: &CaseView<'_>) -> Vec<CaseOpportunity> {
    let mut all = Vec::new();
    if view.case.origin == Origin::Modules && view.case.shaders.len() > 1 {
        all.extend(view.case.shaders.keys().map(|&id| {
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
    all.into_iter().map(CaseOpportunity::changing_interface).collect()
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
