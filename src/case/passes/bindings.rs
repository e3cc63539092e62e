//! Removes a descriptor, push constants or a vertex attribute that no stage uses.

use std::collections::BTreeSet;

use ash::vk::ShaderStageFlags as Stages;
use reducer_passes::reflect::Interface;

use super::opportunity::{CaseOpportunity, CaseView, Effect};
use super::references::all_commands;
use crate::case::link::interfaces_of;
use crate::case::{
    Action, BindingPoint, Case, GraphicsState, Pipeline, PipelineId, PipelineKind, SetLayout, Work,
};

pub fn find(view: &CaseView<'_>) -> Vec<CaseOpportunity> {
    let mut all = Vec::new();
    for (id, pipeline) in view.whole_pipelines() {
        let Ok(interfaces) = interfaces_of(view.case, &pipeline.stages) else { continue };
        all.extend(descriptors(id, pipeline, &interfaces));
        all.extend(push_constants(id, pipeline, &interfaces));
        all.extend(last_set(id, pipeline));

        if let PipelineKind::Graphics(state) = &pipeline.kind {
            let stages = pipeline.stages.iter().zip(&interfaces);
            let vertex = stages.filter(|(stage, _)| stage.kind == Stages::VERTEX);
            all.extend(vertex.flat_map(|(_, interface)| attributes(id, state, interface)));
            all.extend(index_buffer(view.case, id, state));
        }
    }
    all.into_iter().map(CaseOpportunity::changing_interface).collect()
}

fn descriptors(id: PipelineId, pipeline: &Pipeline, stages: &[Interface]) -> Vec<CaseOpportunity> {
    let mut points: BTreeSet<BindingPoint> = pipeline.bindings.keys().copied().collect();
    for (set, layout) in (0..).zip(pipeline.layout.iter().flat_map(|layout| &layout.sets)) {
        let bindings = layout.iter().flat_map(|layout| layout.bindings.keys());
        points.extend(bindings.map(|&binding| BindingPoint { set, binding }));
    }
    for used in stages.iter().flat_map(|stage| &stage.descriptors) {
        points.remove(&BindingPoint { set: used.set, binding: used.binding });
    }

    let removal = |point: BindingPoint| {
        CaseOpportunity::on_pipeline(id, point, Effect::None, move |pipeline| {
            pipeline.bindings.remove(&point);
            let layout = pipeline.layout.as_mut();
            if let Some(Some(set)) = layout.and_then(|one| one.sets.get_mut(point.set as usize)) {
                set.bindings.remove(&point.binding);
            }
        })
    };
    points.into_iter().map(removal).collect()
}

fn push_constants(
    id: PipelineId,
    pipeline: &Pipeline,
    stages: &[Interface],
) -> Option<CaseOpportunity> {
    let has_ranges =
        pipeline.layout.as_ref().is_some_and(|one| !one.push_constant_ranges.is_empty());
    let is_unused = stages.iter().all(|stage| stage.push_constants.is_none());

    let change = |pipeline: &mut Pipeline| {
        pipeline.push_constants = None;
        pipeline.layout.iter_mut().for_each(|layout| layout.push_constant_ranges.clear());
    };
    ((has_ranges || pipeline.push_constants.is_some()) && is_unused)
        .then(|| CaseOpportunity::on_pipeline(id, "push", Effect::None, change))
}

/// The empty sets at the end of the layout.
fn last_set(id: PipelineId, pipeline: &Pipeline) -> Option<CaseOpportunity> {
    let is_empty = |set: &Option<SetLayout>| set.as_ref().is_none_or(|set| set.bindings.is_empty());
    let sets = &pipeline.layout.as_ref()?.sets;

    let change = move |pipeline: &mut Pipeline| {
        let Some(layout) = &mut pipeline.layout else { return };
        while layout.sets.pop_if(|set| is_empty(set)).is_some() {}
    };
    is_empty(sets.last()?)
        .then(|| CaseOpportunity::on_pipeline(id, ("sets", sets.len()), Effect::None, change))
}

fn attributes(id: PipelineId, state: &GraphicsState, vertex: &Interface) -> Vec<CaseOpportunity> {
    let slots = vertex.inputs.iter().flat_map(|input| &input.slots);
    let read: BTreeSet<u32> = slots.map(|slot| slot.location).collect();
    let input = &state.vertex_input;

    let unread = input.attributes.keys().filter(|location| !read.contains(location));
    let attributes = unread.map(|&location| {
        CaseOpportunity::on_graphics(id, ("attribute", location), Effect::None, move |state| {
            let input = &mut state.vertex_input;
            let Some(removed) = input.attributes.remove(&location) else { return };
            if input.attributes.values().all(|other| other.binding != removed.binding) {
                input.bindings.remove(&removed.binding);
            }
        })
    });

    let is_idle = |binding: &&u32| input.attributes.values().all(|one| one.binding != **binding);
    let bindings = input.bindings.keys().filter(is_idle).map(|&binding| {
        CaseOpportunity::on_graphics(id, ("binding", binding), Effect::None, move |state| {
            state.vertex_input.bindings.remove(&binding);
        })
    });
    attributes.chain(bindings).collect()
}

fn index_buffer(case: &Case, id: PipelineId, state: &GraphicsState) -> Option<CaseOpportunity> {
    let is_used = all_commands(case).any(|command| {
        matches!(command.action, Action::Run { pipeline, work: Work::Draw { is_indexed: true, .. } } if pipeline == id)
    });

    let change = |state: &mut GraphicsState| state.vertex_input.index_buffer = None;
    (state.vertex_input.index_buffer.is_some() && !is_used)
        .then(|| CaseOpportunity::on_graphics(id, "indices", Effect::None, change))
}
