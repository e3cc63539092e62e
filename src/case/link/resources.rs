//! Descriptors and push constants, against an archive's layout or a script's bindings.

use ash::vk::{self, DescriptorType as Type};
use reducer_passes::reflect::{Descriptor, DescriptorKind as Kind, ImageType};

use super::chain::{Chain, Link};
use super::fault::Faults;
use super::formats::{check_number, declared_format, element_format, view_type};
use super::stages::descriptor_type;
use crate::case::data::texel_size;
use crate::case::{BindingPoint, BoundDescriptor, Buffer, Case, Pipeline, PipelineLayout, Sampler};

fn serves(given: Type, kind: Kind) -> bool {
    given == descriptor_type(kind)
        || match kind {
            Kind::Sampler | Kind::SampledImage => given == Type::COMBINED_IMAGE_SAMPLER,
            Kind::UniformBuffer => {
                matches!(given, Type::UNIFORM_BUFFER_DYNAMIC | Type::INLINE_UNIFORM_BLOCK)
            }
            Kind::StorageBuffer => given == Type::STORAGE_BUFFER_DYNAMIC,
            Kind::AccelerationStructure => given == Type::ACCELERATION_STRUCTURE_NV,
            _ => false,
        }
}

/// Each descriptor that the code of a stage uses, with the words for its binding.
fn used<'a>(link: &'a Link<'_>) -> impl Iterator<Item = (&'a Descriptor, String)> {
    let accessed = link.interface.descriptors.iter().filter(|one| one.is_accessed);
    accessed.map(|one| (one, format!("set {}, binding {}", one.set, one.binding)))
}

/// Whether the kind is right.
fn check_kind_and_count(
    descriptor: &Descriptor,
    subject: &str,
    kinds: &[Type],
    count: u32,
    faults: &mut Faults,
) -> bool {
    if !kinds.iter().any(|&given| serves(given, descriptor.kind)) {
        let wanted = descriptor_type(descriptor.kind);
        faults.invalid(format!("{subject} is used as {wanted:?}, and is {:?}", kinds[0]));
        return false;
    }

    if count < descriptor.least_count {
        faults.invalid(format!("{subject} is used as a longer array than its {count} descriptors"));
    }
    true
}

pub fn check_layout(chain: &Chain<'_>, layout: &PipelineLayout, faults: &mut Faults) {
    for link in &chain.links {
        let (kind, name) = (link.stage.kind, link.name());

        for (descriptor, subject) in used(link) {
            let set = layout.sets.get(descriptor.set as usize).and_then(Option::as_ref);
            let Some(binding) = set.and_then(|set| set.bindings.get(&descriptor.binding)) else {
                faults.invalid(format!("{subject} is not in the layout"));
                continue;
            };

            let kinds = [&[binding.kind], &binding.mutable_kinds[..]].concat();
            check_kind_and_count(descriptor, &subject, &kinds, binding.count, faults);
            if !binding.stages.contains(kind) {
                faults.invalid(format!("the layout hides {subject} from the {name} stage"));
            }
        }

        let Some(block) = link.interface.push_constants.filter(|block| block.is_accessed) else {
            continue;
        };
        let is_covered = layout.push_constant_ranges.iter().any(|range| {
            let (start, size) = (u64::from(range.offset), u64::from(range.size));
            range.stages.contains(kind) && start <= block.offset && block.end <= start + size
        });
        if !is_covered {
            faults.invalid(format!("no range covers the push constants of the {name} stage"));
        }
    }
}

pub fn check_bindings(case: &Case, chain: &Chain<'_>, pipeline: &Pipeline, faults: &mut Faults) {
    for link in &chain.links {
        for (descriptor, subject) in used(link) {
            let point = BindingPoint { set: descriptor.set, binding: descriptor.binding };
            let Some(binding) = pipeline.bindings.get(&point) else {
                faults.invalid(format!("nothing is bound to {subject}"));
                continue;
            };

            let count = binding.descriptors.len() as u32;
            if check_kind_and_count(descriptor, &subject, &[binding.kind], count, faults) {
                for bound in &binding.descriptors {
                    check_bound(case, descriptor, &subject, bound, faults);
                }
            }
        }

        if let Some(block) = link.interface.push_constants.filter(|block| block.is_accessed) {
            let buffer = pipeline.push_constants.and_then(|id| case.buffers.get(&id));
            let bytes = buffer.map_or(0, |buffer| buffer.contents.len().next_multiple_of(4));
            if (bytes as u64) < block.end {
                let name = link.name();
                faults.invalid(format!(
                    "the {name} stage has more push constants than the {bytes} bytes given"
                ));
            }
        }
    }

    for (BindingPoint { set, binding }, bound) in &pipeline.bindings {
        if !bound.descriptors.iter().all(|one| is_whole(case, bound.kind, one)) {
            faults.invalid(format!("set {set}, binding {binding} is bound to nothing that exists"));
        }

        let mut samplers =
            bound.descriptors.iter().filter_map(|one| case.samplers.get(&one.sampler?));
        if !samplers.all(|sampler| is_consistent(sampler)) {
            faults.invalid(format!(
                "the sampler at set {set}, binding {binding} has settings that do not go together"
            ));
        }
    }
}

/// Coordinates in texels allow one filter and one level, and no wrapping.
fn is_consistent(sampler: &Sampler) -> bool {
    use vk::SamplerAddressMode as Mode;

    let [least, greatest] = sampler.lod_range.map(|end| end.0);
    let clamps = |mode: &Mode| matches!(*mode, Mode::CLAMP_TO_EDGE | Mode::CLAMP_TO_BORDER);
    let suits_texels = sampler.min_filter == sampler.mag_filter
        && sampler.mipmap_mode == vk::SamplerMipmapMode::NEAREST
        && [least, greatest] == [0.0; 2]
        && sampler.address_modes[..2].iter().all(clamps)
        && sampler.compare.is_none();

    least <= greatest && (suits_texels || !sampler.has_unnormalized_coordinates)
}

/// It has all that its kind needs, and its range lies within its buffer.
fn is_whole(case: &Case, kind: Type, bound: &BoundDescriptor) -> bool {
    let buffer = bound.buffer.and_then(|id| case.buffers.get(&id));
    let has_sampler = bound.sampler.is_some_and(|id| case.samplers.contains_key(&id));

    match kind {
        Type::SAMPLER => has_sampler,
        Type::COMBINED_IMAGE_SAMPLER => has_sampler && buffer.is_some(),
        Type::SAMPLED_IMAGE | Type::STORAGE_IMAGE | Type::INPUT_ATTACHMENT => buffer.is_some(),
        Type::ACCELERATION_STRUCTURE_KHR => bound
            .acceleration_structure
            .is_some_and(|id| case.acceleration_structures.contains_key(&id)),
        _ => buffer.is_some_and(|buffer| bound_bytes(buffer, bound).is_some_and(|bytes| bytes > 0)),
    }
}

fn bound_bytes(buffer: &Buffer, bound: &BoundDescriptor) -> Option<u64> {
    let start = bound.offset.saturating_add(bound.dynamic_offset.into());
    let rest = (buffer.contents.len() as u64).checked_sub(start)?;

    Some(bound.range.unwrap_or(rest)).filter(|&range| range <= rest)
}

fn check_bound(
    case: &Case,
    descriptor: &Descriptor,
    subject: &str,
    bound: &BoundDescriptor,
    faults: &mut Faults,
) {
    let sampler = bound.sampler.and_then(|id| case.samplers.get(&id));
    if descriptor.is_depth_compared && sampler.is_some_and(|sampler| sampler.compare.is_none()) {
        faults.undefined(format!("{subject} is used to compare depths, and its sampler does not"));
    }

    let Some(buffer) = bound.buffer.and_then(|id| case.buffers.get(&id)) else { return };
    if let Some(image) = descriptor.image {
        check_image(descriptor.kind, image, subject, buffer, faults);
    } else if let Some(bytes) = bound_bytes(buffer, bound)
        && bytes < descriptor.reached_bytes
    {
        faults.undefined(format!("the block at {subject} is larger than its {bytes} bytes"));
    }
}

fn check_image(kind: Kind, image: ImageType, subject: &str, buffer: &Buffer, faults: &mut Faults) {
    let format = element_format(buffer);
    check_number(subject, image.number, format, faults);

    let is_storage = matches!(kind, Kind::StorageImage | Kind::StorageTexelBuffer);
    if is_storage && declared_format(image.format).is_some_and(|declared| declared != format) {
        faults.undefined(format!("{subject} is declared with another format than {format:?}"));
    }

    let Some(wanted) = view_type(image) else { return };
    let given = buffer.image.map_or(vk::ImageViewType::TYPE_2D, |shape| shape.view_type);
    if wanted != given {
        faults.invalid(format!("{subject} is used as an image of {wanted:?}, and is of {given:?}"));
    }
    if image.is_multisampled == (buffer.samples == vk::SampleCountFlags::TYPE_1) {
        faults.invalid(format!("only one of {subject} and its image is multisampled"));
    }

    if let Some((shape, size)) = buffer.image.zip(texel_size(format)) {
        let sides = shape.extent.into_iter().chain([shape.layers]).map(u64::from);
        let bytes = buffer.contents.len() as u64;
        if bytes > 0 && bytes < sides.fold(size as u64, u64::saturating_mul) {
            faults.undefined(format!("the image at {subject} is larger than its {bytes} bytes"));
        }
    }
}
