//! Binds a resource to everything that a pipeline's stages use.

use ash::vk::{DescriptorType, ShaderStageFlags as Stages};
use reducer_passes::reflect::{Descriptor, DescriptorKind, Interface, Unsupported};

use super::blocks::{BlockFiller, Declared};
use super::pipelines::{descriptors_of, push_constant_bytes};
use super::store::Store;
use super::{images, rays};
use crate::case::link::{all_kinds, descriptor_type};
use crate::case::{Binding, BindingPoint, BoundDescriptor, BufferId, Pipeline, PipelineKind};

/// No device allows more in an array that is not updated after it is bound.
const MAX_DESCRIPTORS: u32 = 1 << 20;

/// Input attachments must have their buffers already.
pub fn bind_all(
    store: &mut Store<'_>,
    filler: &mut BlockFiller<'_>,
    pipeline: &mut Pipeline,
    interfaces: &[Interface],
) -> Result<(), Unsupported> {
    for descriptor in descriptors_of(interfaces)? {
        let point = BindingPoint { set: descriptor.set, binding: descriptor.binding };
        let descriptors = resources(store, filler, pipeline, interfaces, &descriptor)?;

        let kind = kind_in_layout(pipeline, point).unwrap_or(descriptor_type(descriptor.kind));
        pipeline.bindings.insert(point, Binding { kind, descriptors });
    }

    let bytes = push_constant_bytes(interfaces);
    if bytes > 0 {
        pipeline.push_constants = Some(filler.add_push_constants(store, bytes)?);
    }
    Ok(())
}

/// No shader says that a buffer is dynamic, and drivers compile other code for one.
fn kind_in_layout(pipeline: &Pipeline, point: BindingPoint) -> Option<DescriptorType> {
    let set = pipeline.layout.as_ref()?.sets.get(point.set as usize)?.as_ref()?;
    let dynamic = [DescriptorType::UNIFORM_BUFFER_DYNAMIC, DescriptorType::STORAGE_BUFFER_DYNAMIC];

    Some(set.bindings.get(&point.binding)?.kind).filter(|kind| dynamic.contains(kind))
}

fn resources(
    store: &mut Store<'_>,
    filler: &mut BlockFiller<'_>,
    pipeline: &Pipeline,
    interfaces: &[Interface],
    descriptor: &Descriptor,
) -> Result<Vec<BoundDescriptor>, Unsupported> {
    use DescriptorKind::*;

    let &Descriptor { set, binding, kind, count, .. } = descriptor;
    let compares = descriptor.is_depth_compared
        || kind == CombinedImageSampler && descriptor.image.is_some_and(|image| image.is_depth);
    let is_procedural = all_kinds(&pipeline.stages).contains(Stages::INTERSECTION_KHR);
    let blocks = declarations(interfaces, descriptor);

    let shared = BoundDescriptor {
        sampler: matches!(kind, Sampler | CombinedImageSampler)
            .then(|| store.add_sampler(compares)),
        acceleration_structure: (kind == AccelerationStructure)
            .then(|| rays::add_scene(store.case, is_procedural)),
        ..BoundDescriptor::default()
    };
    let problem = |what| Unsupported(format!("set {set}, binding {binding} {what}"));

    let resource = |element: u32| {
        let suffix = if count > 1 { format!("_{element}") } else { String::new() };
        let name = format!("set{set}_binding{binding}{suffix}");

        let buffer = match kind {
            _ if element >= MAX_DESCRIPTORS => return Err(problem("has too many descriptors")),
            Sampler | AccelerationStructure => None,
            UniformBuffer | StorageBuffer => {
                Some(filler.add_buffer(store, name, descriptor.reached_bytes, &blocks)?)
            }
            InputAttachment { index, .. } => {
                let attached = input_attachment(pipeline, index.saturating_add(element));
                Some(attached.ok_or_else(|| problem("has no input attachment"))?)
            }
            _ => {
                let image =
                    descriptor.image.ok_or_else(|| problem("is an unknown kind of image"))?;
                Some(images::add_image(store, name, image, compares)?)
            }
        };
        Ok(BoundDescriptor { buffer, ..shared.clone() })
    };
    (0..count).map(resource).collect()
}

/// Each block that a stage declares at the binding.
fn declarations(interfaces: &[Interface], wanted: &Descriptor) -> Vec<Declared> {
    let mut blocks = Vec::new();

    for (place, interface) in interfaces.iter().enumerate() {
        let aliases = interface
            .descriptors
            .iter()
            .filter(|one| (one.set, one.binding) == (wanted.set, wanted.binding));
        blocks.extend(aliases.map(|one| (place, one.type_id)));
    }
    blocks
}

fn input_attachment(pipeline: &Pipeline, index: u32) -> Option<BufferId> {
    let PipelineKind::Graphics(state) = &pipeline.kind else { return None };
    state.target.inputs.get(&index)?.buffer
}
