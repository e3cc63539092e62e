//! What a fragment stage writes and reads, against the render target.

use ash::vk::{self, BlendFactor};
use reducer_passes::reflect::{DescriptorKind, Interface, Slot};

use super::fault::Faults;
use super::formats::{check_number, number_name, numeric_type};
use crate::case::data::{Role, describe};
use crate::case::{Case, ColorAttachment, GraphicsState, RenderTarget};

const ALPHA: u32 = 3;

/// The slots of the first or second source of blending at a location.
fn slots_at(
    fragment: &Interface,
    location: u32,
    index: u32,
) -> impl Iterator<Item = (&Slot, bool)> {
    let outputs = fragment.outputs.iter().filter(move |output| output.index == index);
    outputs
        .flat_map(|output| output.slots.iter().map(|slot| (slot, output.is_written)))
        .filter(move |(slot, _)| slot.location == location)
}

fn covers(slot: &Slot, channel: u32) -> bool {
    channel.checked_sub(slot.component).is_some_and(|place| place < slot.vector.count)
}

pub fn check_outputs(fragment: &Interface, state: &GraphicsState, faults: &mut Faults) {
    for (&location, color) in &state.target.colors {
        let format = color.image.format;
        let Some(held) = numeric_type(format).filter(|_| !color.write_mask.is_empty()) else {
            continue;
        };

        for (slot, _) in slots_at(fragment, location, 0) {
            if slot.vector.number != held {
                let written = number_name(slot.vector.number);
                faults.undefined(format!(
                    "the fragment output at location {location} is {written}, and its attachment is {format:?}"
                ));
            }
        }

        if has_second_source(color) && slots_at(fragment, location, 1).next().is_none() {
            faults.undefined(format!("blending at location {location} lacks its second source"));
        }
    }

    let has_alpha = slots_at(fragment, 0, 0).any(|(slot, _)| covers(slot, ALPHA));
    if state.multisample.has_alpha_to_coverage && !has_alpha {
        faults.invalid("coverage comes from an alpha that the fragment stage does not put out");
    }
}

fn has_second_source(color: &ColorAttachment) -> bool {
    let second = BlendFactor::SRC1_COLOR..=BlendFactor::ONE_MINUS_SRC1_ALPHA;
    let mut equations = color.blend.iter().flatten();

    equations.any(|one| second.contains(&one.source) || second.contains(&one.destination))
}

/// For a pipeline that draws. A channel that is in the write mask and gets no value is undefined.
pub fn check_written(fragment: Option<&Interface>, target: &RenderTarget, faults: &mut Faults) {
    for (&location, color) in &target.colors {
        let channels = describe(color.image.format).into_iter().flat_map(|format| &format.channels);

        for channel in channels {
            let Role::Color(place) = channel.role else { continue };
            let is_masked_in =
                color.write_mask.contains(vk::ColorComponentFlags::from_raw(1 << place));
            let is_written = fragment.is_some_and(|fragment| {
                slots_at(fragment, location, 0)
                    .any(|(slot, is_written)| is_written && covers(slot, place as u32))
            });

            if is_masked_in && !is_written {
                let name = ["red", "green", "blue", "alpha"][place];
                faults.undefined(format!("nothing writes the {name} of attachment {location}"));
            }
        }
    }
}

pub fn check_inputs(fragment: &Interface, target: &RenderTarget, faults: &mut Faults) {
    for descriptor in fragment.descriptors.iter().filter(|one| one.is_accessed) {
        let DescriptorKind::InputAttachment { index, number, .. } = descriptor.kind else {
            continue;
        };

        match target.inputs.get(&index) {
            Some(input) => {
                check_number(&format!("input attachment {index}"), number, input.format, faults)
            }
            None => faults.invalid(format!("the subpass has no input attachment {index}")),
        }
    }
}

/// For a pipeline that draws or is cleared.
pub fn check_buffers(case: &Case, target: &RenderTarget, faults: &mut Faults) {
    let colors = target.colors.values().flat_map(|color| [Some(color.image), color.resolve]);
    let mut all =
        colors.chain([target.depth_stencil]).flatten().chain(target.inputs.values().copied());

    if all.any(|attachment| attachment.buffer.is_none_or(|id| !case.buffers.contains_key(&id))) {
        faults.invalid("an attachment has no buffer");
    }
}
