//! The vertex data and attachments of a draw.

use ash::vk::{self, Format, PrimitiveTopology as Topology, SampleCountFlags as Samples};
use reducer_passes::reflect::{DescriptorKind, Interface, NumericType, Unsupported};

use super::contents::write_at;
use super::images::add_shaped;
use super::state::{add_attribute, color_for};
use super::store::{Store, WORDS};
use crate::case::data::{describe, texel_size};
use crate::case::link::numeric_type;
use crate::case::{
    Attachment, Buffer, Element, GraphicsState, ImageShape, InputAssembly, RenderTarget, Span,
    VertexAttribute, VertexInput, Work,
};

/// Two triangles that cover the picture. The first four are a strip that does.
const CORNERS: [[f64; 2]; 6] =
    [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0], [0.0, 1.0], [1.0, 0.0]];

/// Unless it is a run, the draw has one vertex, which makes no line or triangle.
pub fn add_draw(store: &mut Store<'_>, state: &mut GraphicsState) -> Result<Work, Unsupported> {
    let count = if store.is_run { vertex_count(&state.assembly) } else { 1 };
    add_vertex_data(store, &mut state.vertex_input, count)?;

    Ok(Work::Draw {
        topology: state.assembly.topology,
        is_indexed: false,
        vertices: Span { first: 0, count },
        instances: Span { first: 0, count: 1 },
    })
}

fn vertex_count(assembly: &InputAssembly) -> u32 {
    match assembly.topology {
        Topology::PATCH_LIST if assembly.patch_control_points > 3 => assembly.patch_control_points,
        Topology::TRIANGLE_STRIP | Topology::TRIANGLE_FAN | Topology::LINE_LIST_WITH_ADJACENCY => 4,
        _ => CORNERS.len() as u32,
    }
}

/// The first attribute of floats holds positions, and the others values from 0 to 1.
fn add_vertex_data(
    store: &mut Store<'_>,
    input: &mut VertexInput,
    count: u32,
) -> Result<(), Unsupported> {
    let VertexInput { attributes, bindings, .. } = input;
    bindings.retain(|&binding, _| attributes.values().any(|one| one.binding == binding));

    // Amber does not draw without vertex data.
    if input.attributes.is_empty() {
        add_attribute(input, 0, Format::R32G32B32A32_SFLOAT);
    }

    let is_float = |one: &&VertexAttribute| numeric_type(one.format) == Some(NumericType::Float);
    let positions = input.attributes.values().find(is_float);

    for (&number, binding) in &mut input.bindings {
        let attributes: Vec<_> =
            input.attributes.values().filter(|one| one.binding == number).collect();
        let stride = u64::from(binding.stride);
        let size = |one: &VertexAttribute| texel_size(one.format).unwrap_or(0) as u64;

        let ends = attributes.iter().map(|one| u64::from(one.offset) + size(one));
        let bytes = stride * u64::from(count - 1) + ends.fold(stride, u64::max);
        let element = match attributes[..] {
            [only] if only.offset == 0 && stride == size(only) => Element::Texel(only.format),
            _ => WORDS,
        };
        let bytes = if element == WORDS { bytes.next_multiple_of(4) } else { bytes };
        let mut contents = vec![0; store.reserve(bytes)?];

        for &attribute in attributes.iter().filter(|_| store.is_run) {
            let Some(format) = describe(attribute.format) else { continue };
            for (vertex, &corner) in (0..count.into()).zip(CORNERS.iter().cycle()) {
                let values = values_at(corner, Some(attribute) == positions);
                let offset = stride * vertex + u64::from(attribute.offset);
                write_at(&mut contents, offset, &format.texel_of(values));
            }
        }

        binding.buffer =
            Some(store.add(Buffer::new(format!("vertices_{number}"), element, contents)));
    }
    Ok(())
}

fn values_at([u, v]: [f64; 2], is_position: bool) -> [f64; 4] {
    if is_position {
        [2.0 * u - 1.0, 2.0 * v - 1.0, 0.5, 1.0]
    } else {
        [u, v, 0.25 + u * v / 2.0, 1.0]
    }
}

pub fn add_attachments(
    store: &mut Store<'_>,
    target: &mut RenderTarget,
    interfaces: &[Interface],
) -> Result<(), Unsupported> {
    let samples = target.samples;

    // Amber's colour attachments start at location 0 and have no gaps.
    if !store.is_run {
        for location in 0..=target.colors.keys().next_back().copied().unwrap_or(0) {
            store.reserve(0)?;
            target.colors.entry(location).or_insert(color_for(NumericType::Float));
        }
    }

    for (location, color) in &mut target.colors {
        if store.is_run && samples != Samples::TYPE_1 {
            color.resolve.get_or_insert(color.image);
        }

        attach(store, format!("color_{location}"), &mut color.image, samples);
        if let Some(resolve) = &mut color.resolve {
            attach(store, format!("resolved_{location}"), resolve, Samples::TYPE_1);
        }
    }

    if let Some(depth_stencil) = &mut target.depth_stencil {
        attach(store, "depth".into(), depth_stencil, samples);
    }

    let [width, height] = target.size;
    let shape =
        ImageShape { view_type: vk::ImageViewType::TYPE_2D, extent: [width, height, 1], layers: 1 };
    for (&index, input) in &mut target.inputs {
        let samples = match is_multisampled(interfaces, index) {
            true if samples == Samples::TYPE_1 => Samples::TYPE_4,
            true => samples,
            false => Samples::TYPE_1,
        };
        let name = format!("input_{index}");
        input.buffer = Some(add_shaped(store, name, input.format, shape, samples)?);
    }
    Ok(())
}

fn is_multisampled(interfaces: &[Interface], input_attachment: u32) -> bool {
    let mut descriptors = interfaces.iter().flat_map(|interface| &interface.descriptors);

    descriptors.any(|descriptor| match descriptor.kind {
        DescriptorKind::InputAttachment { index, multisampled: true, .. } => {
            (index..index.saturating_add(descriptor.count)).contains(&input_attachment)
        }
        _ => false,
    })
}

fn attach(store: &mut Store<'_>, name: String, attachment: &mut Attachment, samples: Samples) {
    let image = Buffer::new(name, Element::Texel(attachment.format), Vec::new());
    attachment.buffer = Some(store.add(Buffer { samples, ..image }));
}
