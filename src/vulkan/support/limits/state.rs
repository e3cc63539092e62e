//! The limits on a pipeline's fixed-function state.

use ash::vk::{DynamicState, Format, ShaderStageFlags as Stages};

use super::ledger::{Limits, limit, sample_counts};
use crate::case::{GraphicsState, Pipeline, PipelineKind, RenderTarget, VertexInput};

pub fn add(limits: &mut Limits, pipeline: &Pipeline) {
    match &pipeline.kind {
        PipelineKind::Compute => {}
        PipelineKind::Graphics(state) => add_graphics(limits, pipeline, state),
        PipelineKind::RayTracing(state) => {
            limits.at_most(limit!(ray_tracing.max_ray_recursion_depth), state.max_recursion_depth);
            if let Some([_, attribute_bytes]) = state.library_interface {
                limits.at_most(limit!(ray_tracing.max_ray_hit_attribute_size), attribute_bytes);
            }
        }
    }
}

fn add_graphics(limits: &mut Limits, pipeline: &Pipeline, state: &GraphicsState) {
    let has_stage = |kind| pipeline.stages.iter().any(|stage| stage.kind == kind);
    let is_fixed = |part| !state.dynamic_states.contains(&part);

    if is_fixed(DynamicState::VERTEX_INPUT_EXT) {
        add_vertex_input(limits, &state.vertex_input);
    }
    if has_stage(Stages::TESSELLATION_CONTROL) && is_fixed(DynamicState::PATCH_CONTROL_POINTS_EXT) {
        limits.at_most(limit!(max_tessellation_patch_size), state.assembly.patch_control_points);
    }

    limits.at_most(limit!(max_viewports), state.viewport.count);
    if is_fixed(DynamicState::VIEWPORT) {
        for &[_, _, width, height, ..] in &state.viewport.viewports {
            limits.at_most(limit!(max_viewport_dimensions[0]), width.0.ceil() as i64);
            limits.at_most(limit!(max_viewport_dimensions[1]), height.0.abs().ceil() as i64);
        }
    }

    add_target(limits, &state.target);

    let views = u32::BITS - state.target.view_mask.leading_zeros();
    limits.at_most(limit!(vulkan_1_1.max_multiview_view_count), views);
    if has_stage(Stages::MESH_EXT) {
        limits.at_most(limit!(mesh.max_mesh_multiview_view_count), views);
    }
}

fn add_vertex_input(limits: &mut Limits, input: &VertexInput) {
    for (&location, attribute) in &input.attributes {
        limits.at_most(limit!(max_vertex_input_attributes), u64::from(location) + 1);
        limits.at_most(limit!(max_vertex_input_attribute_offset), attribute.offset);
    }

    for (&number, binding) in &input.bindings {
        limits.at_most(limit!(max_vertex_input_bindings), u64::from(number) + 1);
        limits.at_most(limit!(max_vertex_input_binding_stride), binding.stride);
    }
}

fn add_target(limits: &mut Limits, target: &RenderTarget) {
    let ([width, height], samples) = (target.size, target.samples.as_raw());
    limits.at_most(limit!(max_framebuffer_width), width);
    limits.at_most(limit!(max_framebuffer_height), height);

    if let Some(&last) = target.colors.keys().last() {
        limits.at_most(limit!(max_color_attachments), u64::from(last) + 1);
        limits.among(sample_counts!(framebuffer_color_sample_counts), samples);
    }

    match target.depth_stencil.map(|image| image.format) {
        Some(Format::S8_UINT) => {
            limits.among(sample_counts!(framebuffer_stencil_sample_counts), samples);
        }
        Some(_) => limits.among(sample_counts!(framebuffer_depth_sample_counts), samples),
        None if target.colors.is_empty() => {
            limits.among(sample_counts!(framebuffer_no_attachments_sample_counts), samples);
        }
        None => {}
    }
}
