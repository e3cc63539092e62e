//! Fixed-function state.

use std::collections::BTreeSet;

use ash::vk::{DynamicState, GraphicsPipelineLibraryFlagsEXT as Parts, ShaderStageFlags as Stages};
use serde_json::{Value, json};

use super::super::rules::TESSELLATION;
use super::json::{bit, with_extras};
use super::target::slots;
use crate::case::{
    ColorAttachment, Float, GraphicsState, Pipeline, RenderPassKind, StencilFace, ViewportState,
};
use crate::formats::script::Inexpressible;

type Written = Result<Value, Inexpressible>;
type Write = fn(&GraphicsState) -> Written;

/// Like Fossilize, this leaves out each state that Vulkan would ignore.
pub fn add_fixed_functions(
    info: &mut Value,
    pipeline: &Pipeline,
    state: &GraphicsState,
) -> Result<(), Inexpressible> {
    let parts = pipeline.own_parts();
    let has_stage = |kinds| pipeline.stages.iter().any(|stage| stage.kind.intersects(kinds));
    let is_dynamic = |dynamic| state.dynamic_states.contains(&dynamic);

    let has_input = parts.contains(Parts::VERTEX_INPUT_INTERFACE)
        && !has_stage(Stages::MESH_EXT | Stages::TASK_EXT);
    let has_geometry = parts.contains(Parts::PRE_RASTERIZATION_SHADERS);
    let discards = has_geometry
        && state.rasterization.discards
        && !is_dynamic(DynamicState::RASTERIZER_DISCARD_ENABLE);
    let has_fragments = parts.contains(Parts::FRAGMENT_SHADER) && !discards;
    let has_output = parts.contains(Parts::FRAGMENT_OUTPUT_INTERFACE) && !discards;

    // Without a render pass, a library of the fragment shader does not know the attachments.
    let may_have_depth = state.target.depth_stencil.is_some()
        || (state.target.pass == RenderPassKind::DynamicRendering && !has_output);

    let states: [(&str, bool, Write); 8] = [
        (
            "vertexInputState",
            has_input && !is_dynamic(DynamicState::VERTEX_INPUT_EXT),
            vertex_input,
        ),
        ("inputAssemblyState", has_input, input_assembly),
        ("tessellationState", has_geometry && has_stage(TESSELLATION), tessellation),
        ("viewportState", has_geometry && !discards, viewports),
        ("rasterizationState", has_geometry, rasterization),
        ("multisampleState", has_fragments || has_output, multisample),
        ("depthStencilState", has_fragments && may_have_depth, depth_stencil),
        ("colorBlendState", has_output && !state.target.colors.is_empty(), blend),
    ];
    for (name, is_used, write) in states {
        if is_used {
            info[name] = write(state)?;
        }
    }

    add_dynamic_states(info, &state.dynamic_states);
    Ok(())
}

pub fn add_dynamic_states(info: &mut Value, states: &BTreeSet<DynamicState>) {
    if !states.is_empty() {
        let states = Value::from_iter(states.iter().map(|state| state.as_raw()));
        info["dynamicState"] = json!({"flags": 0, "dynamicState": states});
    }
}

fn vertex_input(state: &GraphicsState) -> Written {
    let input = &state.vertex_input;
    let attributes = input.attributes.iter().map(|(location, attribute)| {
        json!({
            "location": location,
            "binding": attribute.binding,
            "offset": attribute.offset,
            "format": attribute.format.as_raw(),
        })
    });
    let bindings = input.bindings.iter().map(|(number, binding)| {
        json!({"binding": number, "stride": binding.stride, "inputRate": binding.rate.as_raw()})
    });

    let (attributes, bindings) = (Value::from_iter(attributes), Value::from_iter(bindings));
    with_extras(json!({"flags": 0, "attributes": attributes, "bindings": bindings}), &input.extras)
}

fn input_assembly(state: &GraphicsState) -> Written {
    Ok(json!({
        "flags": 0,
        "topology": state.assembly.topology.as_raw(),
        "primitiveRestartEnable": bit(state.assembly.has_primitive_restart),
    }))
}

fn tessellation(state: &GraphicsState) -> Written {
    let info = json!({"flags": 0, "patchControlPoints": state.assembly.patch_control_points});
    with_extras(info, &state.assembly.extras)
}

fn viewports(state: &GraphicsState) -> Written {
    let ViewportState { count, viewports, scissors, extras } = &state.viewport;
    let [width, height] = state.target.size;
    let is_dynamic = |dynamic| state.dynamic_states.contains(&dynamic);
    let count_unless = |dynamic| if is_dynamic(dynamic) { 0 } else { *count as usize };
    let viewport_count = count_unless(DynamicState::VIEWPORT_WITH_COUNT);
    let scissor_count = count_unless(DynamicState::SCISSOR_WITH_COUNT);
    let mut info =
        json!({"flags": 0, "viewportCount": viewport_count, "scissorCount": scissor_count});

    if viewport_count > 0 && !is_dynamic(DynamicState::VIEWPORT) {
        let whole = [0.0, 0.0, width as f32, height as f32, 0.0, 1.0].map(Float);
        let all = (0..viewport_count).map(|index| {
            let [x, y, width, height, min, max] = viewports.get(index).unwrap_or(&whole).map(|f| f.0);
            json!({"x": x, "y": y, "width": width, "height": height, "minDepth": min, "maxDepth": max})
        });
        info["viewports"] = all.collect();
    }

    if scissor_count > 0 && !is_dynamic(DynamicState::SCISSOR) {
        let whole = [0, 0, width.into(), height.into()];
        let all = (0..scissor_count).map(|index| {
            let [x, y, width, height] = scissors.get(index).unwrap_or(&whole);
            json!({"x": x, "y": y, "width": width, "height": height})
        });
        info["scissors"] = all.collect();
    }
    with_extras(info, extras)
}

fn rasterization(state: &GraphicsState) -> Written {
    let state = &state.rasterization;
    let [constant, clamp, slope] = state.depth_bias.unwrap_or_default();
    let info = json!({
        "flags": 0,
        "rasterizerDiscardEnable": bit(state.discards),
        "depthClampEnable": bit(state.clamps_depth),
        "polygonMode": state.polygon_mode.as_raw(),
        "cullMode": state.cull_mode.as_raw(),
        "frontFace": state.front_face.as_raw(),
        "depthBiasEnable": bit(state.depth_bias.is_some()),
        "depthBiasConstantFactor": constant.0,
        "depthBiasClamp": clamp.0,
        "depthBiasSlopeFactor": slope.0,
        "lineWidth": state.line_width.0,
    });
    with_extras(info, &state.extras)
}

fn multisample(state: &GraphicsState) -> Written {
    let samples = state.target.samples.as_raw();
    let state = &state.multisample;
    let mut info = json!({
        "flags": 0,
        "rasterizationSamples": samples,
        "sampleShadingEnable": bit(state.min_sample_shading.is_some()),
        "minSampleShading": state.min_sample_shading.unwrap_or_default().0,
        "alphaToCoverageEnable": bit(state.has_alpha_to_coverage),
        "alphaToOneEnable": bit(state.has_alpha_to_one),
    });

    if !state.sample_mask.is_empty() {
        let mut mask = state.sample_mask.clone();
        mask.resize(samples.div_ceil(32) as usize, u32::MAX);
        info["sampleMask"] = mask.into();
    }
    with_extras(info, &state.extras)
}

fn depth_stencil(state: &GraphicsState) -> Written {
    let [front, back] = state.stencil.unwrap_or_default().map(stencil_face);
    let [min, max] = state.depth.bounds.unwrap_or_default();
    let info = json!({
        "flags": 0,
        "depthTestEnable": bit(state.depth.test.is_some()),
        "depthCompareOp": state.depth.test.unwrap_or_default().as_raw(),
        "depthWriteEnable": bit(state.depth.writes),
        "depthBoundsTestEnable": bit(state.depth.bounds.is_some()),
        "minDepthBounds": min.0,
        "maxDepthBounds": max.0,
        "stencilTestEnable": bit(state.stencil.is_some()),
        "front": front,
        "back": back,
    });
    with_extras(info, &state.depth.extras)
}

fn stencil_face(face: StencilFace) -> Value {
    json!({
        "failOp": face.fail.as_raw(),
        "passOp": face.pass.as_raw(),
        "depthFailOp": face.depth_fail.as_raw(),
        "compareOp": face.compare.as_raw(),
        "compareMask": face.compare_mask,
        "writeMask": face.write_mask,
        "reference": face.reference,
    })
}

fn blend(state: &GraphicsState) -> Written {
    // An empty slot repeats another, since attachments that differ need a feature.
    let filler = state.target.colors.values().next();
    let colors = slots(&state.target.colors)?.into_iter().filter_map(|color| color.or(filler));

    let info = json!({
        "flags": 0,
        "logicOpEnable": bit(state.blend.logic_op.is_some()),
        "logicOp": state.blend.logic_op.unwrap_or_default().as_raw(),
        "blendConstants": state.blend.constants.map(|constant| constant.0),
        "attachments": Value::from_iter(colors.map(blend_attachment)),
    });
    with_extras(info, &state.blend.extras)
}

fn blend_attachment(attachment: &ColorAttachment) -> Value {
    let [color, alpha] = attachment.blend.unwrap_or_default();
    json!({
        "blendEnable": bit(attachment.blend.is_some()),
        "colorWriteMask": attachment.write_mask.as_raw(),
        "srcColorBlendFactor": color.source.as_raw(),
        "dstColorBlendFactor": color.destination.as_raw(),
        "colorBlendOp": color.op.as_raw(),
        "srcAlphaBlendFactor": alpha.source.as_raw(),
        "dstAlphaBlendFactor": alpha.destination.as_raw(),
        "alphaBlendOp": alpha.op.as_raw(),
    })
}
