//! The fixed-function state of a case, in Vulkan's structures.

use ash::vk;

use super::render_pass::color_count;
use crate::case::{
    ColorAttachment, GraphicsState, Rasterization, RenderTarget, StencilFace, VertexInput,
};

/// Above any device's limit, so that not even `--force` builds a table beyond it.
const MAX_VIEWPORTS: u32 = 256;

pub type VertexDescriptions =
    (Vec<vk::VertexInputBindingDescription>, Vec<vk::VertexInputAttributeDescription>);

pub fn vertex_input(input: &VertexInput) -> VertexDescriptions {
    let bindings = input.bindings.iter().map(|(&binding, one)| vk::VertexInputBindingDescription {
        binding,
        stride: one.stride,
        input_rate: one.rate,
    });
    let attributes = input.attributes.iter().map(|(&location, one)| {
        let (binding, format, offset) = (one.binding, one.format, one.offset);
        vk::VertexInputAttributeDescription { location, binding, format, offset }
    });
    (bindings.collect(), attributes.collect())
}

/// Two floats a corner, at location 0.
pub fn rect_input() -> VertexDescriptions {
    let binding = vk::VertexInputBindingDescription::default().stride(8);
    let attribute =
        vk::VertexInputAttributeDescription::default().format(vk::Format::R32G32_SFLOAT);
    (vec![binding], vec![attribute])
}

pub fn viewports(state: &GraphicsState) -> Vec<vk::Viewport> {
    let [width, height] = state.target.size.map(|side| side as f32);
    let viewport = |index: usize| {
        let given = state.viewport.viewports.get(index).map(|numbers| numbers.map(|one| one.0));
        let [x, y, width, height, min_depth, max_depth] =
            given.unwrap_or([0.0, 0.0, width, height, 0.0, 1.0]);
        vk::Viewport { x, y, width, height, min_depth, max_depth }
    };
    (0..viewport_count(state, vk::DynamicState::VIEWPORT_WITH_COUNT)).map(viewport).collect()
}

pub fn scissors(state: &GraphicsState) -> Vec<vk::Rect2D> {
    let [width, height] = state.target.size.map(i64::from);
    let scissor = |index: usize| {
        let given = state.viewport.scissors.get(index).copied();
        let [x, y, width, height] = given.unwrap_or([0, 0, width, height]);
        vk::Rect2D {
            offset: vk::Offset2D { x: x as i32, y: y as i32 },
            extent: vk::Extent2D { width: width as u32, height: height as u32 },
        }
    };
    (0..viewport_count(state, vk::DynamicState::SCISSOR_WITH_COUNT)).map(scissor).collect()
}

fn viewport_count(state: &GraphicsState, dynamic_count: vk::DynamicState) -> usize {
    match state.dynamic_states.contains(&dynamic_count) {
        true => 0,
        false => state.viewport.count.clamp(1, MAX_VIEWPORTS) as usize,
    }
}

pub fn rasterization(state: &Rasterization) -> vk::PipelineRasterizationStateCreateInfo<'static> {
    let [constant, clamp, slope] = state.depth_bias.unwrap_or_default();
    vk::PipelineRasterizationStateCreateInfo::default()
        .rasterizer_discard_enable(state.discards)
        .depth_clamp_enable(state.clamps_depth)
        .polygon_mode(state.polygon_mode)
        .cull_mode(state.cull_mode)
        .front_face(state.front_face)
        .depth_bias_enable(state.depth_bias.is_some())
        .depth_bias_constant_factor(constant.0)
        .depth_bias_clamp(clamp.0)
        .depth_bias_slope_factor(slope.0)
        .line_width(state.line_width.0)
}

/// Long enough for any number of samples; empty if there is none.
pub fn sample_mask(state: &GraphicsState) -> Vec<u32> {
    let mut mask = state.multisample.sample_mask.clone();
    if !mask.is_empty() {
        mask.resize(2, u32::MAX);
    }
    mask
}

pub fn multisample<'a>(
    state: &GraphicsState,
    mask: &'a [u32],
) -> vk::PipelineMultisampleStateCreateInfo<'a> {
    let multisample = &state.multisample;
    vk::PipelineMultisampleStateCreateInfo::default()
        .rasterization_samples(state.target.samples)
        .sample_shading_enable(multisample.min_sample_shading.is_some())
        .min_sample_shading(multisample.min_sample_shading.unwrap_or_default().0)
        .sample_mask(mask)
        .alpha_to_coverage_enable(multisample.has_alpha_to_coverage)
        .alpha_to_one_enable(multisample.has_alpha_to_one)
}

pub fn depth_stencil(state: &GraphicsState) -> vk::PipelineDepthStencilStateCreateInfo<'static> {
    let [least, greatest] = state.depth.bounds.map_or([0.0, 1.0], |ends| ends.map(|end| end.0));
    let [front, back] = state.stencil.unwrap_or_default().map(stencil_face);
    vk::PipelineDepthStencilStateCreateInfo::default()
        .depth_test_enable(state.depth.test.is_some())
        .depth_compare_op(state.depth.test.unwrap_or_default())
        .depth_write_enable(state.depth.writes)
        .depth_bounds_test_enable(state.depth.bounds.is_some())
        .min_depth_bounds(least)
        .max_depth_bounds(greatest)
        .stencil_test_enable(state.stencil.is_some())
        .front(front)
        .back(back)
}

fn stencil_face(face: StencilFace) -> vk::StencilOpState {
    vk::StencilOpState {
        fail_op: face.fail,
        pass_op: face.pass,
        depth_fail_op: face.depth_fail,
        compare_op: face.compare,
        compare_mask: face.compare_mask,
        write_mask: face.write_mask,
        reference: face.reference,
    }
}

/// By location. An unused one writes nothing.
pub fn blend_attachments(target: &RenderTarget) -> Vec<vk::PipelineColorBlendAttachmentState> {
    let at = |location| target.colors.get(&location).map(blend_attachment).unwrap_or_default();
    (0..color_count(target)).map(at).collect()
}

fn blend_attachment(attachment: &ColorAttachment) -> vk::PipelineColorBlendAttachmentState {
    let [color, alpha] = attachment.blend.unwrap_or_default();
    vk::PipelineColorBlendAttachmentState {
        blend_enable: attachment.blend.is_some().into(),
        src_color_blend_factor: color.source,
        dst_color_blend_factor: color.destination,
        color_blend_op: color.op,
        src_alpha_blend_factor: alpha.source,
        dst_alpha_blend_factor: alpha.destination,
        alpha_blend_op: alpha.op,
        color_write_mask: attachment.write_mask,
    }
}
