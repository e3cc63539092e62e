//! The hash of fixed-function state. A value that is dynamic or has no effect is left out or zeroed.

use ash::vk::{BlendFactor, DynamicState as D};
use serde_json::Value;

use super::super::fields::items;
use super::chain::{Unknown, chain};
use super::hasher::Hasher;

type HashState = fn(&mut Hasher, &Value);

const STATES: [(&str, HashState); 8] = [
    ("depthStencilState", depth_stencil),
    ("inputAssemblyState", input_assembly),
    ("rasterizationState", rasterization),
    ("multisampleState", multisample),
    ("viewportState", viewports),
    ("vertexInputState", vertex_input),
    ("colorBlendState", blend),
    ("tessellationState", tessellation),
];

pub fn fixed_functions(h: &mut Hasher, pipeline: &Value) -> Result<(), Unknown> {
    for (name, hash_state) in STATES {
        if let Some(state) = pipeline.get(name) {
            h.uints(state, "flags");
            hash_state(h, state);
            chain(h, state)?;
        } else if name != "multisampleState" {
            h.word(0);
        }
    }
    Ok(())
}

fn depth_stencil(h: &mut Hasher, state: &Value) {
    let faces = [&state["front"], &state["back"]];
    h.unless(D::DEPTH_BOUNDS_TEST_ENABLE, state, "depthBoundsTestEnable");
    h.unless(D::DEPTH_COMPARE_OP, state, "depthCompareOp");
    h.unless(D::DEPTH_TEST_ENABLE, state, "depthTestEnable");
    h.unless(D::DEPTH_WRITE_ENABLE, state, "depthWriteEnable");
    for face in faces {
        h.unless(D::STENCIL_OP, face, "compareOp depthFailOp failOp passOp");
    }
    h.unless(D::STENCIL_TEST_ENABLE, state, "stencilTestEnable");

    let has_bounds = h.may_be_on(&state["depthBoundsTestEnable"], D::DEPTH_BOUNDS_TEST_ENABLE);
    if has_bounds && !h.is_dynamic(D::DEPTH_BOUNDS) {
        h.floats(state, "minDepthBounds maxDepthBounds");
    }

    let has_stencil = h.may_be_on(&state["stencilTestEnable"], D::STENCIL_TEST_ENABLE);
    for (dynamic, name) in [
        (D::STENCIL_COMPARE_MASK, "compareMask"),
        (D::STENCIL_REFERENCE, "reference"),
        (D::STENCIL_WRITE_MASK, "writeMask"),
    ] {
        if has_stencil && !h.is_dynamic(dynamic) {
            faces.iter().for_each(|face| h.uints(face, name));
        }
    }
}

fn input_assembly(h: &mut Hasher, state: &Value) {
    h.unless(D::PRIMITIVE_RESTART_ENABLE, state, "primitiveRestartEnable");
    h.uints(state, "topology");
}

fn rasterization(h: &mut Hasher, state: &Value) {
    h.unless(D::CULL_MODE, state, "cullMode");
    h.unless(D::DEPTH_CLAMP_ENABLE_EXT, state, "depthClampEnable");
    h.unless(D::FRONT_FACE, state, "frontFace");
    h.unless(D::RASTERIZER_DISCARD_ENABLE, state, "rasterizerDiscardEnable");
    h.unless(D::POLYGON_MODE_EXT, state, "polygonMode");
    h.unless(D::DEPTH_BIAS_ENABLE, state, "depthBiasEnable");

    if h.may_be_on(&state["depthBiasEnable"], D::DEPTH_BIAS_ENABLE) && !h.is_dynamic(D::DEPTH_BIAS)
    {
        h.floats(state, "depthBiasClamp depthBiasSlopeFactor depthBiasConstantFactor");
    }
    if !h.is_dynamic(D::LINE_WIDTH) {
        h.floats(state, "lineWidth");
    }
}

fn multisample(h: &mut Hasher, state: &Value) {
    h.unless(D::ALPHA_TO_COVERAGE_ENABLE_EXT, state, "alphaToCoverageEnable");
    h.unless(D::ALPHA_TO_ONE_ENABLE_EXT, state, "alphaToOneEnable");
    h.floats(state, "minSampleShading");
    h.unless(D::RASTERIZATION_SAMPLES_EXT, state, "rasterizationSamples");
    h.uints(state, "sampleShadingEnable");

    match state.get("sampleMask") {
        Some(mask) if !h.is_dynamic(D::SAMPLE_MASK_EXT) => h.each(mask),
        _ => h.word(0),
    }
}

fn viewports(h: &mut Hasher, state: &Value) {
    h.unless(D::SCISSOR_WITH_COUNT, state, "scissorCount");
    h.unless(D::VIEWPORT_WITH_COUNT, state, "viewportCount");

    if !h.is_dynamic(D::SCISSOR) && !h.is_dynamic(D::SCISSOR_WITH_COUNT) {
        h.each_with(&state["scissors"], "x y width height");
    }
    if !h.is_dynamic(D::VIEWPORT) && !h.is_dynamic(D::VIEWPORT_WITH_COUNT) {
        for viewport in items(&state["viewports"]) {
            h.floats(viewport, "x y width height minDepth maxDepth");
        }
    }
}

fn vertex_input(h: &mut Hasher, state: &Value) {
    h.counts(state, "attributes bindings");
    h.each_with(&state["attributes"], "offset binding format location");
    for binding in items(&state["bindings"]) {
        h.uints(binding, "binding inputRate");
        h.unless(D::VERTEX_INPUT_BINDING_STRIDE, binding, "stride");
    }
}

fn blend(h: &mut Hasher, state: &Value) {
    h.counts(state, "attachments");
    h.unless(D::LOGIC_OP_ENABLE_EXT, state, "logicOpEnable");
    if h.may_be_on(&state["logicOpEnable"], D::LOGIC_OP_ENABLE_EXT) {
        h.unless(D::LOGIC_OP_EXT, state, "logicOp");
    } else {
        h.word(0);
    }

    let mut needs_constants = h.is_dynamic(D::COLOR_BLEND_EQUATION_EXT);
    let all = [D::COLOR_BLEND_ENABLE_EXT, D::COLOR_WRITE_MASK_EXT, D::COLOR_BLEND_EQUATION_EXT];
    if all.into_iter().all(|dynamic| h.is_dynamic(dynamic)) {
        h.word(0);
    } else {
        for attachment in items(&state["attachments"]) {
            needs_constants |= blend_attachment(h, attachment);
        }
    }

    if needs_constants && !h.is_dynamic(D::BLEND_CONSTANTS) {
        items(&state["blendConstants"]).iter().for_each(|constant| h.float(constant));
    }
}

/// Whether the blend constants are hashed for its sake.
fn blend_attachment(h: &mut Hasher, attachment: &Value) -> bool {
    h.unless(D::COLOR_BLEND_ENABLE_EXT, attachment, "blendEnable");
    h.unless(D::COLOR_WRITE_MASK_EXT, attachment, "colorWriteMask");

    let blends = h.may_be_on(&attachment["blendEnable"], D::COLOR_BLEND_ENABLE_EXT);
    if !blends || h.is_dynamic(D::COLOR_BLEND_EQUATION_EXT) {
        h.word(0);
        return false;
    }

    let factors = "dstAlphaBlendFactor srcAlphaBlendFactor dstColorBlendFactor srcColorBlendFactor";
    h.unless(D::COLOR_BLEND_ADVANCED_EXT, attachment, "alphaBlendOp colorBlendOp");
    h.uints(attachment, factors);

    let constants = [BlendFactor::CONSTANT_COLOR, BlendFactor::CONSTANT_ALPHA];
    factors
        .split(' ')
        .any(|name| constants.iter().any(|factor| attachment[name] == factor.as_raw()))
}

fn tessellation(h: &mut Hasher, state: &Value) {
    h.unless(D::PATCH_CONTROL_POINTS_EXT, state, "patchControlPoints");
}
