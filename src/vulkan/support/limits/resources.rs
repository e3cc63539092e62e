//! The limits on data and on commands.

use ash::vk::{DescriptorType as Kind, ImageViewType, ShaderStageFlags as Stages};

use super::ledger::{Limits, limit, limits_xyz, sample_counts};
use crate::case::data::texel_size;
use crate::case::{
    Action, BoundDescriptor, Buffer, Case, Command, Element, ImageShape, Pipeline, Sampler, Work,
};

pub fn add(limits: &mut Limits, case: &Case) {
    let shapes = case.buffers.values().filter_map(|buffer| buffer.image);
    shapes.for_each(|shape| add_image(limits, shape));
    case.samplers.values().for_each(|sampler| add_sampler(limits, sampler));
    case.commands.values().for_each(|command| add_command(limits, case, command));

    for binding in case.pipelines.values().flat_map(|pipeline| pipeline.bindings.values()) {
        for descriptor in &binding.descriptors {
            if let Some(buffer) = descriptor.buffer.and_then(|id| case.buffers.get(&id)) {
                add_descriptor(limits, binding.kind, descriptor, buffer);
            }
        }
    }
}

fn add_image(limits: &mut Limits, shape: ImageShape) {
    let limit = match shape.view_type {
        ImageViewType::TYPE_1D | ImageViewType::TYPE_1D_ARRAY => limit!(max_image_dimension1_d),
        ImageViewType::TYPE_3D => limit!(max_image_dimension3_d),
        ImageViewType::CUBE | ImageViewType::CUBE_ARRAY => limit!(max_image_dimension_cube),
        _ => limit!(max_image_dimension2_d),
    };

    shape.extent.into_iter().for_each(|length| limits.at_most(limit, length));
    limits.at_most(limit!(max_image_array_layers), shape.layers);
}

fn add_sampler(limits: &mut Limits, sampler: &Sampler) {
    limits.at_most(limit!(max_sampler_lod_bias), sampler.lod_bias.0.abs() as i64);
    if let Some(anisotropy) = sampler.max_anisotropy {
        limits.at_most(limit!(max_sampler_anisotropy), anisotropy.0 as i64);
    }
}

fn add_descriptor(limits: &mut Limits, kind: Kind, descriptor: &BoundDescriptor, buffer: &Buffer) {
    let rest = (buffer.contents.len() as u64).saturating_sub(descriptor.offset);
    let bytes = descriptor.range.unwrap_or(rest);
    let offsets = descriptor.offset | u64::from(descriptor.dynamic_offset);

    match kind {
        Kind::UNIFORM_BUFFER | Kind::UNIFORM_BUFFER_DYNAMIC => {
            limits.at_most(limit!(max_uniform_buffer_range), bytes);
            limits.multiple_of(limit!(min_uniform_buffer_offset_alignment), offsets);
        }
        Kind::STORAGE_BUFFER | Kind::STORAGE_BUFFER_DYNAMIC => {
            limits.at_most(limit!(max_storage_buffer_range), bytes);
            limits.multiple_of(limit!(min_storage_buffer_offset_alignment), offsets);
        }
        Kind::UNIFORM_TEXEL_BUFFER | Kind::STORAGE_TEXEL_BUFFER => {
            limits.multiple_of(limit!(min_texel_buffer_offset_alignment), offsets);
            if let Element::Texel(format) = buffer.element
                && let Some(size) = texel_size(format)
            {
                limits.at_most(limit!(max_texel_buffer_elements), bytes / size.max(1) as u64);
            }
        }
        Kind::STORAGE_IMAGE => {
            limits.among(sample_counts!(storage_image_sample_counts), buffer.samples.as_raw());
        }
        _ => {}
    }
}

fn add_command(limits: &mut Limits, case: &Case, command: &Command) {
    match &command.action {
        Action::Repeat { body, .. } => {
            body.iter().for_each(|command| add_command(limits, case, command));
        }
        Action::Run { pipeline, work: Work::Dispatch(counts) } => {
            if let Some(pipeline) = case.pipelines.get(pipeline) {
                add_dispatch(limits, pipeline, *counts);
            }
        }
        Action::Run { work: Work::TraceRays { size, .. }, .. } => {
            limits.at_most(limit!(ray_tracing.max_ray_dispatch_invocation_count), product(*size));
        }
        _ => {}
    }
}

fn add_dispatch(limits: &mut Limits, pipeline: &Pipeline, counts: [u32; 3]) {
    let has_stage = |kind| pipeline.stages.iter().any(|stage| stage.kind == kind);

    if has_stage(Stages::TASK_EXT) {
        limits.each_at_most(limits_xyz!(mesh.max_task_work_group_count), counts);
        limits.at_most(limit!(mesh.max_task_work_group_total_count), product(counts));
    } else if has_stage(Stages::MESH_EXT) {
        limits.each_at_most(limits_xyz!(mesh.max_mesh_work_group_count), counts);
        limits.at_most(limit!(mesh.max_mesh_work_group_total_count), product(counts));
    } else {
        limits.each_at_most(limits_xyz!(max_compute_work_group_count), counts);
    }
}

pub fn product(size: [u32; 3]) -> i128 {
    size.into_iter().map(i128::from).product()
}
