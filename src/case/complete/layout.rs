//! The pipeline layout that follows from what a script binds.

use ash::vk::{DescriptorType, ShaderStageFlags as Stages};
use reducer_passes::reflect::Unsupported;

use crate::case::link::{RAY_TRACING, all_kinds};
use crate::case::{
    BindingPoint, Case, LayoutBinding, Pipeline, PipelineKind, PipelineLayout, PushConstantRange,
    SetLayout,
};

/// Drivers size tables by the highest number, so not even `--force` goes beyond these.
const MAX_SET: u32 = 255;
const MAX_BINDING: u32 = 65_535;

/// The pipeline's own layout, or else the one that follows from its bindings and push constants.
pub fn layout_of(case: &Case, pipeline: &Pipeline) -> Result<PipelineLayout, Unsupported> {
    if let Some(own) = &pipeline.layout {
        return Ok(own.clone());
    }

    let bindings = pipeline
        .bindings
        .iter()
        .map(|(&point, binding)| (point, binding.kind, binding.descriptors.len() as u32));
    let push_constants = pipeline.push_constants.and_then(|id| case.buffers.get(&id));
    let push_constant_bytes = push_constants.map_or(0, |buffer| buffer.contents.len() as u64);

    layout_with(pipeline, bindings, push_constant_bytes)
}

/// Each binding has a kind and a count. A set number that none uses gets an empty set.
pub(super) fn layout_with(
    pipeline: &Pipeline,
    bindings: impl Iterator<Item = (BindingPoint, DescriptorType, u32)>,
    push_constant_bytes: u64,
) -> Result<PipelineLayout, Unsupported> {
    let all_stages = stages_that_see_bindings(pipeline);
    let mut sets: Vec<SetLayout> = Vec::new();

    for (BindingPoint { set, binding }, kind, count) in bindings {
        if set > MAX_SET || binding > MAX_BINDING {
            return Err(Unsupported(format!("set {set}, binding {binding} is out of range")));
        }

        let stages = match kind {
            DescriptorType::INPUT_ATTACHMENT => Stages::FRAGMENT,
            _ => all_stages,
        };
        let described = LayoutBinding { kind, count, stages, ..LayoutBinding::default() };
        sets.resize_with(sets.len().max(set as usize + 1), SetLayout::default);
        sets[set as usize].bindings.insert(binding, described);
    }

    let size = u32::try_from(push_constant_bytes.div_ceil(4).saturating_mul(4)).unwrap_or(u32::MAX);
    let range = PushConstantRange { stages: all_stages, offset: 0, size };

    Ok(PipelineLayout {
        sets: sets.into_iter().map(Some).collect(),
        push_constant_ranges: Vec::from_iter((size > 0).then_some(range)),
        ..PipelineLayout::default()
    })
}

fn stages_that_see_bindings(pipeline: &Pipeline) -> Stages {
    match pipeline.kind {
        // A library has other stages than the pipeline that links it, and needs the same layout.
        PipelineKind::RayTracing(_) => RAY_TRACING,
        _ => all_kinds(&pipeline.stages),
    }
}
