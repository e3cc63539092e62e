//! Graphics state with an attribute for each vertex input and an attachment for each output.

use std::collections::BTreeMap;

use ash::vk::{self, Format, PrimitiveTopology as Topology};
use reducer_passes::reflect::modes::GEOMETRY_INPUTS;
use reducer_passes::reflect::{DescriptorKind, Interface, NumericType, Unsupported, Vector};
use reducer_passes::spirv::{ExecutionMode as Mode, ExecutionModel as Model};

use crate::case::data::texel_size;
use crate::case::{
    Attachment, ColorAttachment, GraphicsState, InputAssembly, RenderTarget, VertexAttribute,
    VertexBinding, VertexInput,
};

/// Of the target of a pipeline that is only built.
pub const SMALL_TARGET: [u32; 2] = [16, 16];

/// Above any device's limit, so that not even `--force` builds a table beyond it.
const MAX_ATTACHMENTS: u32 = 256;

pub fn graphics(stages: &[Interface]) -> Result<GraphicsState, Unsupported> {
    let stage = |model| stages.iter().find(|interface| interface.stage == Some(model));
    let mut state = GraphicsState {
        vertex_input: stage(Model::Vertex).map(vertex_input).unwrap_or_default(),
        assembly: assembly(stage(Model::TessellationControl), stage(Model::Geometry)),
        ..GraphicsState::default()
    };

    if let Some(fragment) = stage(Model::Fragment) {
        state.target = target(fragment)?;
        state.depth.test = fragment.writes_depth.then_some(vk::CompareOp::LESS);
        state.depth.writes = fragment.writes_depth;
    }
    Ok(state)
}

/// An attribute for each location, which several inputs may share.
fn vertex_input(vertex: &Interface) -> VertexInput {
    let slots = vertex.inputs.iter().flat_map(|input| &input.slots);
    let formats: BTreeMap<_, _> =
        slots.map(|slot| (slot.location, attribute_format(slot.vector))).collect();

    let mut input = VertexInput::default();
    for (location, format) in formats {
        add_attribute(&mut input, location, format);
    }
    input
}

/// With a binding of its own, as in Amber.
pub fn add_attribute(input: &mut VertexInput, location: u32, format: Format) {
    let binding = input.bindings.len() as u32;
    let stride = texel_size(format).unwrap_or(0) as u32;

    input.bindings.insert(binding, VertexBinding { stride, ..VertexBinding::default() });
    input.attributes.insert(location, VertexAttribute { binding, format, offset: 0 });
}

fn attribute_format(vector: Vector) -> Format {
    let [float, signed, unsigned] = match (vector.bits, vector.count) {
        (64, ..=2) => [Format::R64G64_SFLOAT, Format::R64G64_SINT, Format::R64G64_UINT],
        (64, _) => {
            [Format::R64G64B64A64_SFLOAT, Format::R64G64B64A64_SINT, Format::R64G64B64A64_UINT]
        }
        _ => [Format::R32G32B32A32_SFLOAT, Format::R32G32B32A32_SINT, Format::R32G32B32A32_UINT],
    };

    match vector.number {
        NumericType::Float => float,
        NumericType::Signed => signed,
        NumericType::Unsigned => unsigned,
    }
}

fn assembly(control: Option<&Interface>, geometry: Option<&Interface>) -> InputAssembly {
    if let Some(control) = control {
        let output_vertices = control.mode(Mode::OutputVertices).unwrap_or(3);
        return InputAssembly {
            topology: Topology::PATCH_LIST,
            patch_control_points: control.input_vertices.max(output_vertices),
            ..InputAssembly::default()
        };
    }

    let topology = match geometry.and_then(|geometry| geometry.mode_among(&GEOMETRY_INPUTS)) {
        Some(Mode::InputPoints) => Topology::POINT_LIST,
        Some(Mode::InputLines) => Topology::LINE_LIST,
        Some(Mode::InputLinesAdjacency) => Topology::LINE_LIST_WITH_ADJACENCY,
        Some(Mode::InputTrianglesAdjacency) => Topology::TRIANGLE_LIST_WITH_ADJACENCY,
        _ => Topology::TRIANGLE_LIST,
    };
    InputAssembly { topology, ..InputAssembly::default() }
}

fn target(fragment: &Interface) -> Result<RenderTarget, Unsupported> {
    let mut target = RenderTarget { size: SMALL_TARGET, ..RenderTarget::default() };
    let in_range = |index: u32| match index {
        ..MAX_ATTACHMENTS => Ok(index),
        _ => Err(Unsupported(format!("attachment {index} is out of range"))),
    };

    for slot in fragment.outputs.iter().flat_map(|output| &output.slots) {
        target.colors.entry(in_range(slot.location)?).or_insert(color_for(slot.vector.number));
    }

    for descriptor in &fragment.descriptors {
        let DescriptorKind::InputAttachment { index, number, multisampled } = descriptor.kind
        else {
            continue;
        };
        for index in index..index.saturating_add(descriptor.count) {
            target.inputs.insert(in_range(index)?, attachment(color_format(number)));
        }
        if multisampled {
            target.samples = vk::SampleCountFlags::TYPE_4;
        }
    }

    target.depth_stencil = fragment.writes_depth.then_some(attachment(Format::D16_UNORM));
    Ok(target)
}

pub fn color_for(number: NumericType) -> ColorAttachment {
    ColorAttachment {
        image: attachment(color_format(number)),
        resolve: None,
        blend: None,
        write_mask: vk::ColorComponentFlags::RGBA,
    }
}

fn attachment(format: Format) -> Attachment {
    Attachment { format, ..Attachment::default() }
}

/// Every device can draw to these, sample them and store to them.
pub fn color_format(number: NumericType) -> Format {
    match number {
        NumericType::Float => Format::R8G8B8A8_UNORM,
        NumericType::Signed => Format::R32G32B32A32_SINT,
        NumericType::Unsigned => Format::R32G32B32A32_UINT,
    }
}
