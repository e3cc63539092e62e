//! The groups and binding tables of a ray-tracing pipeline.

use std::collections::BTreeSet;

use ash::vk::{PipelineCreateFlags, ShaderStageFlags as Stages};

use super::fault::Faults;
use super::stages::{HIT_GROUP, all_kinds};
use crate::case::{Case, Pipeline, PipelineKind, RayTracingState};

pub fn check(case: &Case, pipeline: &Pipeline, state: &RayTracingState, faults: &mut Faults) {
    let linked = with_libraries(case, pipeline);
    let generates_rays =
        linked.iter().any(|one| all_kinds(&one.stages).contains(Stages::RAYGEN_KHR));
    if !generates_rays && !pipeline.flags.contains(PipelineCreateFlags::LIBRARY_KHR) {
        faults.invalid("it has no ray generation stage");
    }

    for group in &state.groups {
        let kind_at = |&place: &usize| pipeline.stages.get(place).map(|stage| stage.kind);
        let is_sound = match group.stages.iter().map(kind_at).collect::<Option<Vec<_>>>() {
            Some(kinds) if kinds.len() > 1 => {
                let distinct: BTreeSet<_> =
                    kinds.iter().filter(|&&one| HIT_GROUP.contains(one)).collect();
                distinct.len() == kinds.len()
            }
            kinds => kinds.is_some(),
        };
        if !is_sound {
            faults.invalid("a shader group has stages that are missing or do not go together");
        }
    }

    let names: BTreeSet<_> = linked.iter().flat_map(|one| group_names(one)).collect();
    for name in state.binding_tables.values().flatten().filter(|name| !names.contains(name)) {
        faults.invalid(format!("a binding table names the group {name}, which does not exist"));
    }
}

fn group_names(pipeline: &Pipeline) -> Vec<&String> {
    let PipelineKind::RayTracing(state) = &pipeline.kind else { return Vec::new() };
    state.groups.iter().map(|group| &group.name).collect()
}

fn with_libraries<'a>(case: &'a Case, pipeline: &'a Pipeline) -> Vec<&'a Pipeline> {
    let (mut all, mut seen) = (vec![pipeline], BTreeSet::new());
    let mut pending = pipeline.libraries.clone();

    while let Some(id) = pending.pop() {
        if let Some(library) = case.pipelines.get(&id).filter(|_| seen.insert(id)) {
            pending.extend(&library.libraries);
            all.push(library);
        }
    }
    all
}

/// The tables are those for ray generation, misses, hits and calls.
pub fn check_trace(state: &RayTracingState, tables: &[Option<String>; 4], faults: &mut Faults) {
    for name in tables.iter().flatten().filter(|&name| !state.binding_tables.contains_key(name)) {
        faults.invalid(format!("a command names the binding table {name}, which does not exist"));
    }

    let generation = tables[0].as_ref().and_then(|name| state.binding_tables.get(name));
    if generation.is_none_or(Vec::is_empty) {
        faults.invalid("rays are traced without a group for ray generation");
    }
}
