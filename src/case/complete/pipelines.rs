//! The pipelines that a case of modules stands for.

use std::sync::Arc;

use ash::vk::ShaderStageFlags as Stages;
use reducer_passes::reflect::{self, Descriptor, Interface, Unsupported};

use super::layout::layout_with;
use super::{partners, rays, state};
use crate::case::link::{
    RAY_TRACING, all_kinds, descriptor_type, interfaces_of, stage_name, stages_of_modules,
};
use crate::case::{BindingPoint, Case, Pipeline, PipelineId, PipelineKind, Stage};

/// Each has its partner stages, its state and its layout.
pub fn add_pipelines(case: &mut Case, note: &dyn Fn(&str)) -> Result<(), Unsupported> {
    let given_partners = partners::given(case)?;

    for (id, stages) in (0..).zip(stages_of_modules(case, note)?) {
        let name = format!("{}_{id}", stage_name(stages[0].kind).replace([' ', '-'], "_"));
        let stages = partners::with_partners(case, stages, &given_partners)?;

        let pipeline = Pipeline { name, ..pipeline_of(case, stages)? };
        case.pipelines.insert(PipelineId(id), Arc::new(pipeline));
    }
    Ok(())
}

fn pipeline_of(case: &Case, stages: Vec<Stage>) -> Result<Pipeline, Unsupported> {
    let interfaces = interfaces_of(case, &stages)?;
    let kinds = all_kinds(&stages);

    let kind = if kinds == Stages::COMPUTE {
        PipelineKind::Compute
    } else if RAY_TRACING.contains(kinds) {
        PipelineKind::RayTracing(Box::new(rays::state(&stages, &interfaces)))
    } else {
        PipelineKind::Graphics(Box::new(state::graphics(&interfaces)?))
    };
    let pipeline = Pipeline { kind, stages, ..Pipeline::default() };

    let bindings = descriptors_of(&interfaces)?.into_iter().map(|one| {
        (BindingPoint { set: one.set, binding: one.binding }, descriptor_type(one.kind), one.count)
    });
    let layout = layout_with(&pipeline, bindings, push_constant_bytes(&interfaces))?;
    Ok(Pipeline { layout: Some(layout), ..pipeline })
}

/// One for each binding, in order.
pub fn descriptors_of(interfaces: &[Interface]) -> Result<Vec<Descriptor>, Unsupported> {
    let all = interfaces.iter().flat_map(|interface| interface.descriptors.iter().copied());
    reflect::one_for_each_binding(all.collect())
}

pub fn push_constant_bytes(interfaces: &[Interface]) -> u64 {
    interfaces.iter().map(|interface| interface.push_constant_bytes).max().unwrap_or(0)
}
