//! Fixed-function state.
//!
//! A value that Vulkan ignores, such as the comparison of a test that is off, is not kept. A test
//! whose switch is dynamic counts as on, since its values then matter.

use std::collections::BTreeSet;

use ash::vk::{self, DynamicState};

use super::super::fields::{Fields, as_float, as_int, as_uint};
use super::super::rules::TESSELLATION;
use super::known::Known;
use super::target::render_target;
use crate::case::{
    BlendEquation, GraphicsState, Multisample, Rasterization, Stage, StencilFace, VertexAttribute,
    VertexBinding, VertexInput,
};

/// Devices have 16.
const MAX_VIEWPORTS: u32 = 256;

type Read = fn(Fields, &mut GraphicsState) -> Result<(), String>;

pub fn graphics_state(
    info: &mut Fields,
    stages: &[Stage],
    known: &Known,
) -> Result<GraphicsState, String> {
    let mut state =
        GraphicsState { dynamic_states: dynamic_states(info)?, ..GraphicsState::default() };

    let mut multisample_info = info.object("multisampleState")?;
    let samples = multisample_info.as_mut().map(|info| info.uint("rasterizationSamples"));
    let samples = samples.transpose()?.filter(|&count| count.is_power_of_two() && count <= 64);
    let pass = known.render_passes.resolve(info.handle("renderPass")?)?;
    state.target = render_target(info, pass, samples.map(vk::SampleCountFlags::from_raw))?;
    if let Some(info) = multisample_info {
        multisample(info, &mut state)?;
    }

    let parts: [(&str, Read); 6] = [
        ("vertexInputState", vertex_input),
        ("inputAssemblyState", input_assembly),
        ("viewportState", viewports),
        ("rasterizationState", rasterization),
        ("depthStencilState", depth_stencil),
        ("colorBlendState", blend),
    ];
    for (name, read) in parts {
        if let Some(part) = info.object(name)? {
            read(part, &mut state)?;
        }
    }

    let is_tessellated = stages.iter().any(|stage| stage.kind.intersects(TESSELLATION));
    if let Some(mut tessellation) = info.object("tessellationState")?.filter(|_| is_tessellated) {
        state.assembly.patch_control_points = tessellation.uint("patchControlPoints")?;
        state.assembly.extras = tessellation.into_extras()?;
    }
    Ok(state)
}

pub fn dynamic_states(info: &mut Fields) -> Result<BTreeSet<DynamicState>, String> {
    let states = info.object("dynamicState")?.unwrap_or_default().list("dynamicState", as_int)?;
    Ok(states.into_iter().map(DynamicState::from_raw).collect())
}

fn may_be_on(
    info: &mut Fields,
    switch: &str,
    dynamic: DynamicState,
    dynamic_states: &BTreeSet<DynamicState>,
) -> Result<bool, String> {
    Ok(info.is_set(switch)? || dynamic_states.contains(&dynamic))
}

fn vertex_input(mut info: Fields, state: &mut GraphicsState) -> Result<(), String> {
    let VertexInput { attributes, bindings, extras, .. } = &mut state.vertex_input;
    for mut attribute in info.objects("attributes")? {
        let format = vk::Format::from_raw(attribute.int("format")?);
        let (binding, offset) = (attribute.uint("binding")?, attribute.uint("offset")?);
        attributes.insert(attribute.uint("location")?, VertexAttribute { binding, format, offset });
    }
    for mut binding in info.objects("bindings")? {
        let rate = vk::VertexInputRate::from_raw(binding.int("inputRate")?);
        let stride = binding.uint("stride")?;
        bindings.insert(binding.uint("binding")?, VertexBinding { stride, rate, buffer: None });
    }

    *extras = info.into_extras()?;
    Ok(())
}

fn input_assembly(mut info: Fields, state: &mut GraphicsState) -> Result<(), String> {
    state.assembly.topology = vk::PrimitiveTopology::from_raw(info.int("topology")?);
    state.assembly.has_primitive_restart = info.is_set("primitiveRestartEnable")?;
    Ok(())
}

fn viewports(mut info: Fields, state: &mut GraphicsState) -> Result<(), String> {
    let count = info.uint("viewportCount")?.max(info.uint("scissorCount")?).max(1);
    if count > MAX_VIEWPORTS {
        return Err(format!("it has {count} viewports, and the limit is {MAX_VIEWPORTS}"));
    }

    for mut viewport in info.objects("viewports")? {
        let fields = ["x", "y", "width", "height", "minDepth", "maxDepth"];
        state.viewport.viewports.push(viewport.floats(fields)?);
    }
    for mut scissor in info.objects("scissors")? {
        let (x, y) = (scissor.int("x")?, scissor.int("y")?);
        let (width, height) = (scissor.uint("width")?, scissor.uint("height")?);
        state.viewport.scissors.push([x.into(), y.into(), width.into(), height.into()]);
    }

    state.viewport.count = count;
    state.viewport.extras = info.into_extras()?;
    Ok(())
}

fn rasterization(mut info: Fields, state: &mut GraphicsState) -> Result<(), String> {
    let dynamic = &state.dynamic_states;
    let bias =
        info.floats(["depthBiasConstantFactor", "depthBiasClamp", "depthBiasSlopeFactor"])?;
    let has_bias =
        may_be_on(&mut info, "depthBiasEnable", DynamicState::DEPTH_BIAS_ENABLE, dynamic)?;

    state.rasterization = Rasterization {
        discards: info.is_set("rasterizerDiscardEnable")?
            && !dynamic.contains(&DynamicState::RASTERIZER_DISCARD_ENABLE),
        clamps_depth: info.is_set("depthClampEnable")?,
        polygon_mode: vk::PolygonMode::from_raw(info.int("polygonMode")?),
        cull_mode: vk::CullModeFlags::from_raw(info.uint("cullMode")?),
        front_face: vk::FrontFace::from_raw(info.int("frontFace")?),
        depth_bias: has_bias.then_some(bias),
        line_width: info.float("lineWidth")?,
        extras: info.into_extras()?,
    };
    Ok(())
}

fn multisample(mut info: Fields, state: &mut GraphicsState) -> Result<(), String> {
    let sample_mask = info.list("sampleMask", as_uint)?;
    if !sample_mask.is_empty() && sample_mask.len() * 32 < state.target.samples.as_raw() as usize {
        return Err("its sample mask has fewer bits than there are samples".into());
    }

    let fraction = info.float("minSampleShading")?;
    state.multisample = Multisample {
        min_sample_shading: info.is_set("sampleShadingEnable")?.then_some(fraction),
        sample_mask,
        has_alpha_to_coverage: info.is_set("alphaToCoverageEnable")?,
        has_alpha_to_one: info.is_set("alphaToOneEnable")?,
        extras: info.into_extras()?,
    };
    Ok(())
}

fn depth_stencil(mut info: Fields, state: &mut GraphicsState) -> Result<(), String> {
    let compare = vk::CompareOp::from_raw(info.int("depthCompareOp")?);
    let bounds = info.floats(["minDepthBounds", "maxDepthBounds"])?;
    let front = stencil_face(info.required_object("front")?)?;
    let back = stencil_face(info.required_object("back")?)?;

    let mut is_on = |switch, dynamic| may_be_on(&mut info, switch, dynamic, &state.dynamic_states);
    state.depth.test =
        is_on("depthTestEnable", DynamicState::DEPTH_TEST_ENABLE)?.then_some(compare);
    state.depth.bounds =
        is_on("depthBoundsTestEnable", DynamicState::DEPTH_BOUNDS_TEST_ENABLE)?.then_some(bounds);
    state.stencil =
        is_on("stencilTestEnable", DynamicState::STENCIL_TEST_ENABLE)?.then_some([front, back]);

    state.depth.writes = info.is_set("depthWriteEnable")?;
    state.depth.extras = info.into_extras()?;
    Ok(())
}

fn stencil_face(mut face: Fields) -> Result<StencilFace, String> {
    Ok(StencilFace {
        fail: vk::StencilOp::from_raw(face.int("failOp")?),
        pass: vk::StencilOp::from_raw(face.int("passOp")?),
        depth_fail: vk::StencilOp::from_raw(face.int("depthFailOp")?),
        compare: vk::CompareOp::from_raw(face.int("compareOp")?),
        compare_mask: face.uint("compareMask")?,
        write_mask: face.uint("writeMask")?,
        reference: face.uint("reference")?,
    })
}

fn blend(mut info: Fields, state: &mut GraphicsState) -> Result<(), String> {
    let dynamic = &state.dynamic_states;
    for (location, mut recorded) in (0..).zip(info.objects("attachments")?) {
        let Some(color) = state.target.colors.get_mut(&location) else { continue };
        let equations = [
            equation(
                &mut recorded,
                ["srcColorBlendFactor", "dstColorBlendFactor", "colorBlendOp"],
            )?,
            equation(
                &mut recorded,
                ["srcAlphaBlendFactor", "dstAlphaBlendFactor", "alphaBlendOp"],
            )?,
        ];
        // With nothing to keep, blending stays off: the format may not allow it.
        let is_switched = dynamic.contains(&DynamicState::COLOR_BLEND_ENABLE_EXT)
            && equations != [BlendEquation::default(); 2];
        color.blend = (recorded.is_set("blendEnable")? || is_switched).then_some(equations);
        color.write_mask = vk::ColorComponentFlags::from_raw(recorded.uint("colorWriteMask")?);
    }

    let op = vk::LogicOp::from_raw(info.int("logicOp")?);
    let has_op = may_be_on(&mut info, "logicOpEnable", DynamicState::LOGIC_OP_ENABLE_EXT, dynamic)?;
    let constants = info.list("blendConstants", as_float)?;
    state.blend.logic_op = has_op.then_some(op);
    state.blend.constants = constants.try_into().map_err(|_| "`blendConstants` is malformed")?;
    state.blend.extras = info.into_extras()?;
    Ok(())
}

fn equation(
    info: &mut Fields,
    [source, destination, op]: [&str; 3],
) -> Result<BlendEquation, String> {
    Ok(BlendEquation {
        source: vk::BlendFactor::from_raw(info.int(source)?),
        destination: vk::BlendFactor::from_raw(info.int(destination)?),
        op: vk::BlendOp::from_raw(info.int(op)?),
    })
}
