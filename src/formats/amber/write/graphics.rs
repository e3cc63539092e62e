//! The statements of a graphics pipeline.

use std::cmp::Reverse;

use ash::vk;

use super::named::Named;
use super::text::{Text, float};
use crate::case::data::{Layout, format_name};
use crate::case::{
    BlendEquation, Element, Float, GraphicsState, RenderPassKind, RenderTarget, StencilFace,
    VertexAttribute, VertexInput,
};
use crate::formats::amber::dialect::{DEFAULT_BLEND, DEFAULT_STENCIL};
use crate::formats::amber::elements::format_of;
use crate::formats::amber::refusals::Refusals;
use crate::formats::amber::words::{
    BLEND_FACTORS, BLEND_OPS, COMPARE_OPS, POLYGON_MODES, STENCIL_OPS,
};

pub fn write(text: &mut Text, named: &Named<'_>, state: &GraphicsState) {
    let default = GraphicsState::default();
    refuse_rasterization(&mut text.refusals, state, &default);
    refuse_output(&mut text.refusals, state);

    write_vertex_input(text, named, &state.vertex_input);
    let points = state.assembly.patch_control_points;
    let has_other_points = ![0, default.assembly.patch_control_points].contains(&points);
    text.line_if(has_other_points, format_args!("PATCH_CONTROL_POINTS {points}"));

    let mode = state.rasterization.polygon_mode;
    let mode =
        text.setting("POLYGON_MODE", &POLYGON_MODES, mode, default.rasterization.polygon_mode);
    text.lines([mode, state.viewport.viewports.first().map(viewport)]);

    write_depth(text, state);
    if let Some(faces) = state.stencil {
        write_stencil(text, faces);
    }
    if let Some(equations) = state.target.colors.values().next().and_then(|color| color.blend) {
        write_blend(text, equations);
    }

    let [width, height] = state.target.size;
    text.line_if(
        state.target.size != default.target.size,
        format_args!("FRAMEBUFFER_SIZE {width} {height}"),
    );
    write_attachments(text, named, &state.target);
}

fn refuse_rasterization(refusals: &mut Refusals, state: &GraphicsState, default: &GraphicsState) {
    let GraphicsState { assembly, viewport, rasterization, .. } = state;
    let [width, height] = state.target.size.map(i64::from);
    let cuts = |&[x, y, across, down]: &[i64; 4]| {
        x > 0 || y > 0 || x + across < width || y + down < height
    };

    refusals.add_any([
        (assembly.has_primitive_restart, "primitive restart"),
        (viewport.count > 1, "several viewports"),
        (viewport.scissors.iter().any(cuts), "a scissor"),
        (rasterization.discards, "rasterizer discard"),
        (!rasterization.cull_mode.is_empty(), "face culling"),
        (rasterization.front_face != default.rasterization.front_face, "clockwise front faces"),
        (rasterization.line_width != default.rasterization.line_width, "a line width"),
        (!state.dynamic_states.is_empty(), "dynamic state"),
    ]);
    for extras in
        [&state.vertex_input.extras, &assembly.extras, &viewport.extras, &rasterization.extras]
    {
        refusals.add_extras(extras);
    }
}

fn refuse_output(refusals: &mut Refusals, state: &GraphicsState) {
    let GraphicsState { multisample, depth, blend, target, .. } = state;
    let colors: Vec<_> = target.colors.values().collect();
    let is_multisampled = target.samples != vk::SampleCountFlags::TYPE_1;
    let all_samples = u32::MAX >> 32u32.saturating_sub(target.samples.as_raw().max(1));

    let constant_factors =
        vk::BlendFactor::CONSTANT_COLOR..=vk::BlendFactor::ONE_MINUS_CONSTANT_ALPHA;
    let equations = colors.iter().filter_map(|color| color.blend).flatten();
    let mut factors = equations.flat_map(|equation| [equation.source, equation.destination]);
    let uses_constants = factors.any(|factor| constant_factors.contains(&factor));

    refusals.add_any([
        (multisample.min_sample_shading.is_some(), "sample shading"),
        (multisample.sample_mask.iter().any(|mask| !mask & all_samples != 0), "a sample mask"),
        (multisample.has_alpha_to_coverage, "alpha to coverage"),
        (multisample.has_alpha_to_one, "alpha to one"),
        (depth.bounds.is_some(), "the depth bounds test"),
        (blend.logic_op.is_some(), "a logic operation"),
        (uses_constants && blend.constants != [Float(0.0); 4], "blend constants"),
        (
            colors.iter().any(|one| one.blend != colors[0].blend),
            "different blending for each attachment",
        ),
        (
            colors.iter().any(|one| one.write_mask != vk::ColorComponentFlags::RGBA),
            "a colour write mask",
        ),
        (
            colors.iter().any(|one| one.resolve.is_some() != colors[0].resolve.is_some()),
            "resolving only some attachments",
        ),
        (is_multisampled && target.depth_stencil.is_some(), "a multisampled depth attachment"),
        (!target.inputs.is_empty(), "input attachments"),
        (target.view_mask != 0, "multiview"),
        (target.pass == RenderPassKind::DynamicRendering, "dynamic rendering"),
        (matches!(target.pass, RenderPassKind::Recorded { .. }), "a recorded render pass"),
    ]);
    for extras in [&multisample.extras, &depth.extras, &blend.extras] {
        refusals.add_extras(extras);
    }
}

fn write_vertex_input(text: &mut Text, named: &Named<'_>, input: &VertexInput) {
    let length = |attribute: &VertexAttribute| {
        let buffer = named.case.buffers.get(&input.bindings.get(&attribute.binding)?.buffer?)?;
        Some(buffer.contents.len() / Layout::of(buffer.element)?.stride)
    };

    // Amber draws no more vertices than the first buffer has elements.
    let mut attributes: Vec<_> = input.attributes.iter().collect();
    if let Some(longest) =
        (0..attributes.len()).min_by_key(|&place| Reverse(length(attributes[place].1)))
    {
        attributes[..=longest].rotate_right(1);
    }
    for (&location, attribute) in attributes {
        write_attribute(text, named, input, location, attribute);
    }

    if input.index_buffer.is_some() {
        let name = text.name(&named.buffers, input.index_buffer);
        text.line(format_args!("INDEX_DATA {name}"));
    }
}

fn write_attribute(
    text: &mut Text,
    named: &Named<'_>,
    input: &VertexInput,
    location: u32,
    attribute: &VertexAttribute,
) {
    let &VertexAttribute { format, offset, .. } = attribute;
    let binding = input.bindings.get(&attribute.binding).copied().unwrap_or_default();
    let mut line =
        format!("VERTEX_DATA {} LOCATION {location}", text.name(&named.buffers, binding.buffer));
    let Some(buffer) = binding.buffer.and_then(|id| named.case.buffers.get(&id)) else { return };

    let mut element = buffer.element;
    if format_of(element) != Some(format) {
        let Some(name) = format_name(format) else {
            return text.refusals.add(format!("the format {format:?}"));
        };
        line += &format!(" FORMAT {name}");
        element = Element::Texel(format);
    }

    if offset != 0 {
        line += &format!(" OFFSET {offset}");
    }
    if Layout::of(element).is_none_or(|layout| layout.stride != binding.stride as usize) {
        line += &format!(" STRIDE {}", binding.stride);
    }
    if binding.rate == vk::VertexInputRate::INSTANCE {
        line += " RATE instance";
    }

    text.refusals.add_any([(binding.stride == 0, "a vertex stride of 0")]);
    text.line(line);
}

fn viewport(numbers: &[Float; 6]) -> String {
    let [x, y, width, height, near, far] = numbers.map(float);
    let is_default = numbers[4..] == [Float(0.0), Float(1.0)];
    let depths =
        if is_default { String::new() } else { format!(" MIN_DEPTH {near} MAX_DEPTH {far}") };
    format!("VIEWPORT {x} {y} SIZE {width} {height}{depths}")
}

fn write_depth(text: &mut Text, state: &GraphicsState) {
    let GraphicsState { depth, rasterization, .. } = state;
    let bias = rasterization.depth_bias.map(|bias| bias.map(float));
    let settings = [
        depth.test.map(|_| "TEST on".into()),
        depth
            .test
            .and_then(|op| text.setting("COMPARE_OP", &COMPARE_OPS, op, vk::CompareOp::ALWAYS)),
        depth.writes.then(|| "WRITE on".into()),
        rasterization.clamps_depth.then(|| "CLAMP on".into()),
        bias.map(|[constant, clamp, slope]| {
            format!("BIAS constant {constant} clamp {clamp} slope {slope}")
        }),
    ];

    if settings.iter().any(Option::is_some) {
        text.open("DEPTH");
        text.lines(settings);
        text.close();
    }
}

fn write_stencil(text: &mut Text, [front, back]: [StencilFace; 2]) {
    let faces = if front == back {
        vec![("front_and_back", front)]
    } else {
        vec![("front", front), ("back", back)]
    };
    let number = |key, value: u32, default| (value != default).then(|| format!("{key} {value}"));

    for (side, face) in faces {
        let default = DEFAULT_STENCIL;
        let settings = [
            Some("TEST on".into()),
            text.setting("FAIL_OP", &STENCIL_OPS, face.fail, default.fail),
            text.setting("PASS_OP", &STENCIL_OPS, face.pass, default.pass),
            text.setting("DEPTH_FAIL_OP", &STENCIL_OPS, face.depth_fail, default.depth_fail),
            text.setting("COMPARE_OP", &COMPARE_OPS, face.compare, default.compare),
            number("COMPARE_MASK", face.compare_mask, default.compare_mask),
            number("WRITE_MASK", face.write_mask, default.write_mask),
            number("REFERENCE", face.reference, default.reference),
        ];

        text.open(format_args!("STENCIL {side}"));
        text.lines(settings);
        text.close();
    }
}

fn write_blend(text: &mut Text, equations: [BlendEquation; 2]) {
    text.open("BLEND");
    for (part, BlendEquation { source, destination, op }) in
        ["COLOR", "ALPHA"].into_iter().zip(equations)
    {
        let default = DEFAULT_BLEND;
        let settings = [
            text.setting(&format!("SRC_{part}_FACTOR"), &BLEND_FACTORS, source, default.source),
            text.setting(
                &format!("DST_{part}_FACTOR"),
                &BLEND_FACTORS,
                destination,
                default.destination,
            ),
            text.setting(&format!("{part}_OP"), &BLEND_OPS, op, default.op),
        ];
        text.lines(settings);
    }
    text.close();
}

fn write_attachments(text: &mut Text, named: &Named<'_>, target: &RenderTarget) {
    for (location, color) in &target.colors {
        let name = text.name(&named.buffers, color.image.buffer);
        let level = match color.image.mip_level {
            0 => String::new(),
            level => format!(" BASE_MIP_LEVEL {level}"),
        };
        text.line(format_args!("BIND BUFFER {name} AS color LOCATION {location}{level}"));
    }

    let resolves = target.colors.values().filter_map(|color| Some((color.resolve?, "resolve")));
    for (attachment, role) in resolves.chain(target.depth_stencil.map(|one| (one, "depth_stencil")))
    {
        text.refusals
            .add_any([(attachment.mip_level > 0, "a mip level as a depth or resolve attachment")]);
        let name = text.name(&named.buffers, attachment.buffer);
        text.line(format_args!("BIND BUFFER {name} AS {role}"));
    }
}
