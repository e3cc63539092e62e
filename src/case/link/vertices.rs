//! Vertex inputs against attributes, and draws against their buffers.

use std::collections::BTreeMap;

use ash::vk::{self, Format};
use reducer_passes::reflect::{Interface, Slot};

use super::fault::Faults;
use super::formats::{element_format, has_64_bits, number_name, numeric_type};
use crate::case::data::{describe, little_endian, texel_size};
use crate::case::{Case, GraphicsState, Span, VertexInput};

/// By location.
pub type AttributeFormats = BTreeMap<u32, Format>;

pub fn formats_of(input: &VertexInput, faults: &mut Faults) -> AttributeFormats {
    for (location, attribute) in &input.attributes {
        if !input.bindings.contains_key(&attribute.binding) {
            faults.invalid(format!("the attribute at location {location} has no vertex binding"));
        }
    }
    input.attributes.iter().map(|(&location, attribute)| (location, attribute.format)).collect()
}

pub fn check_inputs(vertex: &Interface, formats: &AttributeFormats, faults: &mut Faults) {
    for slot in vertex.inputs.iter().flat_map(|input| &input.slots) {
        let location = slot.location;
        match formats.get(&location) {
            Some(&format) if fits(slot, format) => {}
            Some(format) => faults.invalid(format!(
                "the vertex input at location {location} is {}{}, and its attribute is {format:?}",
                number_name(slot.vector.number),
                slot.vector.bits,
            )),
            None => {
                faults.invalid(format!("the vertex input at location {location} has no attribute"))
            }
        }
    }
}

/// Only 32-bit and narrower attributes are filled out to four components.
fn fits(slot: &Slot, format: Format) -> bool {
    let Some(described) = describe(format) else { return true };
    let is_wide = slot.vector.bits == 64;

    numeric_type(format) == Some(slot.vector.number)
        && has_64_bits(format) == is_wide
        && !(is_wide && described.channels.len() < slot.vector.count as usize)
}

pub fn check_draw(
    case: &Case,
    state: &GraphicsState,
    is_indexed: bool,
    [vertices, instances]: [Span; 2],
    faults: &mut Faults,
) {
    let last_of = |span: Span| Some(u64::from(span.first) + u64::from(span.count.checked_sub(1)?));
    let last_vertex = if is_indexed {
        let highest = highest_index(case, state, vertices.count, faults);
        highest.map(|index| index + u64::from(vertices.first))
    } else {
        last_of(vertices)
    };

    let input = &state.vertex_input;
    for (number, binding) in &input.bindings {
        if binding.buffer.is_none_or(|id| !case.buffers.contains_key(&id)) {
            faults.invalid(format!("vertex binding {number} has no buffer"));
        }
    }

    let (Some(last_vertex), Some(last_instance)) = (last_vertex, last_of(instances)) else {
        return;
    };
    for (location, attribute) in &input.attributes {
        let Some(binding) = input.bindings.get(&attribute.binding) else { continue };
        let Some(buffer) = binding.buffer.and_then(|id| case.buffers.get(&id)) else { continue };

        let last = match binding.rate {
            vk::VertexInputRate::INSTANCE => last_instance,
            _ => last_vertex,
        };
        let end = u64::from(attribute.offset) + texel_size(attribute.format).unwrap_or(0) as u64;
        let bytes = buffer.contents.len() as u64;
        if last.saturating_mul(binding.stride.into()).saturating_add(end) > bytes {
            faults
                .undefined(format!("a draw reads beyond the {bytes} bytes at location {location}"));
        }
    }
}

/// Of the first `count`, as they are before any command.
fn highest_index(
    case: &Case,
    state: &GraphicsState,
    count: u32,
    faults: &mut Faults,
) -> Option<u64> {
    let Some(buffer) = state.vertex_input.index_buffer.and_then(|id| case.buffers.get(&id)) else {
        faults.invalid("an indexed draw has no index buffer");
        return None;
    };

    let width = match element_format(buffer) {
        Format::R8_UINT | Format::R8_SINT => 1,
        Format::R16_UINT | Format::R16_SINT => 2,
        _ => 4,
    };
    let indices = buffer.contents.chunks_exact(width);
    if indices.len() < count as usize {
        faults.invalid(format!(
            "a draw takes more than the {} indices that there are",
            indices.len()
        ));
    }

    let restart = state.assembly.has_primitive_restart.then_some((1 << (8 * width)) - 1);
    indices.take(count as usize).map(little_endian).filter(|&index| Some(index) != restart).max()
}
