//! A graphics pipeline.

use ash::vk::{self, ShaderStageFlags as Stages};

use super::fixed_function;
use super::ingredients::Ingredients;
use super::render_pass::color_count;
use crate::case::data::aspects;
use crate::case::variant::Variant;
use crate::case::{GraphicsState, RenderPassKind, RenderTarget};
use crate::vulkan::error::Error;
use crate::vulkan::objects::Objects;
use crate::vulkan::recorded::{self, Chain};

/// Gives a create-info the flags and the `pNext` chain of some extras, until the end of the block.
macro_rules! add_extras {
    ($info:ident, $flags:ty, $extras:expr) => {
        let mut chain = Chain::of($extras).map_err(Error::Refused)?;
        let mut $info = $info.flags(<$flags>::from_raw(recorded::flags($extras)));
        $info.p_next = chain.before($info.p_next);
    };
}

pub fn create_graphics_pipeline(
    objects: &Objects<'_>,
    ingredients: &Ingredients<'_>,
    state: &GraphicsState,
    variant: Variant,
    render_pass: vk::RenderPass,
) -> Result<vk::Pipeline, Error> {
    let (bindings, attributes) = match variant.draws_rect {
        true => fixed_function::rect_input(),
        false => fixed_function::vertex_input(&state.vertex_input),
    };
    let input = vk::PipelineVertexInputStateCreateInfo::default()
        .vertex_binding_descriptions(&bindings)
        .vertex_attribute_descriptions(&attributes);
    add_extras!(input, vk::PipelineVertexInputStateCreateFlags, &state.vertex_input.extras);

    let assembly = vk::PipelineInputAssemblyStateCreateInfo::default()
        .topology(variant.topology)
        .primitive_restart_enable(state.assembly.has_primitive_restart);
    let tessellation = vk::PipelineTessellationStateCreateInfo::default()
        .patch_control_points(state.assembly.patch_control_points);
    add_extras!(tessellation, vk::PipelineTessellationStateCreateFlags, &state.assembly.extras);

    let (viewports, scissors) = (fixed_function::viewports(state), fixed_function::scissors(state));
    let viewport =
        vk::PipelineViewportStateCreateInfo::default().viewports(&viewports).scissors(&scissors);
    add_extras!(viewport, vk::PipelineViewportStateCreateFlags, &state.viewport.extras);

    let raster = fixed_function::rasterization(&state.rasterization);
    add_extras!(raster, vk::PipelineRasterizationStateCreateFlags, &state.rasterization.extras);

    let sample_mask = fixed_function::sample_mask(state);
    let multisample = fixed_function::multisample(state, &sample_mask);
    add_extras!(multisample, vk::PipelineMultisampleStateCreateFlags, &state.multisample.extras);

    let depth_stencil = fixed_function::depth_stencil(state);
    add_extras!(depth_stencil, vk::PipelineDepthStencilStateCreateFlags, &state.depth.extras);

    let blend_attachments = fixed_function::blend_attachments(&state.target);
    let blend = vk::PipelineColorBlendStateCreateInfo::default()
        .logic_op_enable(state.blend.logic_op.is_some())
        .logic_op(state.blend.logic_op.unwrap_or_default())
        .blend_constants(state.blend.constants.map(|constant| constant.0))
        .attachments(&blend_attachments);
    add_extras!(blend, vk::PipelineColorBlendStateCreateFlags, &state.blend.extras);

    let dynamic_states: Vec<_> = state.dynamic_states.iter().copied().collect();
    let dynamic = vk::PipelineDynamicStateCreateInfo::default().dynamic_states(&dynamic_states);

    let mut info = vk::GraphicsPipelineCreateInfo::default()
        .flags(ingredients.flags)
        .viewport_state(&viewport)
        .rasterization_state(&raster)
        .multisample_state(&multisample)
        .depth_stencil_state(&depth_stencil)
        .color_blend_state(&blend)
        .layout(ingredients.layout)
        .render_pass(render_pass)
        .base_pipeline_handle(ingredients.base)
        .base_pipeline_index(-1);
    if !ingredients.stages.is_empty() {
        info = info.stages(ingredients.stages);
    }
    if !dynamic_states.is_empty() {
        info = info.dynamic_state(&dynamic);
    }

    let has_stage = |kind| ingredients.stages.iter().any(|stage| stage.stage == kind);
    if !has_stage(Stages::MESH_EXT) {
        info = info.vertex_input_state(&input).input_assembly_state(&assembly);
    }
    if has_stage(Stages::TESSELLATION_CONTROL) {
        info = info.tessellation_state(&tessellation);
    }

    info.p_next = ingredients.extras;
    let color_formats = color_formats(&state.target);
    let mut rendering = rendering(&state.target, &color_formats);
    match state.target.pass {
        RenderPassKind::OneSubpass => {}
        RenderPassKind::DynamicRendering => info = info.push_next(&mut rendering),
        RenderPassKind::Recorded { subpass, .. } => info.subpass = subpass,
    }

    let mut linked = vk::PipelineLibraryCreateInfoKHR::default().libraries(ingredients.libraries);
    if !ingredients.libraries.is_empty() {
        info = info.push_next(&mut linked);
    }

    let no_cache = vk::PipelineCache::null();
    let made = unsafe { objects.api().create_graphics_pipelines(no_cache, &[info], None) };
    objects.own_pipeline("vkCreateGraphicsPipelines", made)
}

/// By location.
fn color_formats(target: &RenderTarget) -> Vec<vk::Format> {
    let at = |location| target.colors.get(&location).map(|color| color.image.format);
    (0..color_count(target)).map(|location| at(location).unwrap_or_default()).collect()
}

fn rendering<'a>(
    target: &RenderTarget,
    color_formats: &'a [vk::Format],
) -> vk::PipelineRenderingCreateInfo<'a> {
    let format = target.depth_stencil.map(|attachment| attachment.format);
    let used = format.map(aspects).unwrap_or_default() & !target.unused_aspect;
    let with = |aspect| format.filter(|_| used.contains(aspect)).unwrap_or_default();
    vk::PipelineRenderingCreateInfo::default()
        .view_mask(target.view_mask)
        .color_attachment_formats(color_formats)
        .depth_attachment_format(with(vk::ImageAspectFlags::DEPTH))
        .stencil_attachment_format(with(vk::ImageAspectFlags::STENCIL))
}
