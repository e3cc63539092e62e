//! Descriptor sets that hold what a pipeline binds, and its push constants.

use std::collections::{BTreeMap, BTreeSet};

use ash::vk::{self, DescriptorType};

use super::image::{LAYOUT, known_texel_size};
use super::resources::{Resources, ViewKind};
use crate::case::link::element_format;
use crate::case::part;
use crate::case::usage::ImageCopy;
use crate::case::{BindingPoint, BoundDescriptor, BufferId, Case, Pipeline, PipelineLayout};
use crate::vulkan::build::{BuiltLayout, create_sampler};
use crate::vulkan::error::Error;
use crate::vulkan::objects::Objects;
use crate::vulkan::ray_tracing::Scenes;

pub struct DescriptorSets {
    pub handles: Vec<vk::DescriptorSet>,
    pub dynamic_offsets: Vec<u32>,
}

impl DescriptorSets {
    pub fn create(
        objects: &Objects<'_>,
        case: &Case,
        pipeline: &Pipeline,
        layout: &BuiltLayout,
        resources: &mut Resources<'_>,
        scenes: &Scenes,
    ) -> Result<Self, Error> {
        let handles = allocate(objects, layout)?;
        let mut writer = Writer { objects, case, pipeline, resources, scenes };
        let mut dynamic_offsets = Vec::new();
        for (&point, binding) in &pipeline.bindings {
            let set = layout.description.sets.get(point.set as usize).and_then(Option::as_ref);
            let entry = set.and_then(|set| set.bindings.get(&point.binding));
            if entry.is_none_or(|entry| (entry.count as usize) < binding.descriptors.len()) {
                return Err(refusal(point, "is not in the layout"));
            }

            for (element, descriptor) in (0..).zip(&binding.descriptors) {
                let write = vk::WriteDescriptorSet::default()
                    .dst_set(handles[point.set as usize])
                    .dst_binding(point.binding)
                    .dst_array_element(element)
                    .descriptor_type(binding.kind);
                writer.write(write, point, descriptor)?;
                dynamic_offsets
                    .extend(is_dynamic(binding.kind).then_some(descriptor.dynamic_offset));
            }
        }
        Ok(Self { handles, dynamic_offsets })
    }
}

fn allocate(objects: &Objects<'_>, layout: &BuiltLayout) -> Result<Vec<vk::DescriptorSet>, Error> {
    if layout.sets.is_empty() {
        return Ok(Vec::new());
    }

    // A pool cannot be empty.
    let mut counts = BTreeMap::from([(DescriptorType::UNIFORM_BUFFER, 1_u32)]);
    for entry in layout.description.sets.iter().flatten().flat_map(|set| set.bindings.values()) {
        let count = counts.entry(entry.kind).or_default();
        *count = count.saturating_add(entry.count.max(1));
    }
    let size = |(ty, descriptor_count)| vk::DescriptorPoolSize { ty, descriptor_count };
    let sizes: Vec<_> = counts.into_iter().map(size).collect();
    let info = vk::DescriptorPoolCreateInfo::default()
        .max_sets(layout.sets.len() as u32)
        .pool_sizes(&sizes);
    let made = unsafe { objects.api().create_descriptor_pool(&info, None) };
    let pool = objects.own("vkCreateDescriptorPool", made, ash::Device::destroy_descriptor_pool)?;

    let info =
        vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layout.sets);
    unsafe { objects.api().allocate_descriptor_sets(&info) }
        .map_err(Error::from_call("vkAllocateDescriptorSets"))
}

struct Writer<'a, 'r> {
    objects: &'a Objects<'a>,
    case: &'a Case,
    pipeline: &'a Pipeline,
    resources: &'a mut Resources<'r>,
    scenes: &'a Scenes,
}

impl Writer<'_, '_> {
    fn write(
        &mut self,
        write: vk::WriteDescriptorSet<'_>,
        point: BindingPoint,
        descriptor: &BoundDescriptor,
    ) -> Result<(), Error> {
        let api = self.objects.api();
        let update = |write| unsafe { api.update_descriptor_sets(&[write], &[]) };
        let buffer = || descriptor.buffer.ok_or_else(|| refusal(point, "has no buffer"));
        match write.descriptor_type {
            kind @ (DescriptorType::UNIFORM_BUFFER
            | DescriptorType::UNIFORM_BUFFER_DYNAMIC
            | DescriptorType::STORAGE_BUFFER
            | DescriptorType::STORAGE_BUFFER_DYNAMIC) => {
                update(write.buffer_info(&[self.range(kind, buffer()?, point, descriptor)?]));
            }
            DescriptorType::UNIFORM_TEXEL_BUFFER | DescriptorType::STORAGE_TEXEL_BUFFER => {
                update(write.texel_buffer_view(&[self.texels(buffer()?, point, descriptor)?]));
            }
            DescriptorType::SAMPLER => {
                let sampler = self.sampler(point, descriptor)?;
                update(write.image_info(&[vk::DescriptorImageInfo::default().sampler(sampler)]));
            }
            kind @ (DescriptorType::SAMPLED_IMAGE
            | DescriptorType::STORAGE_IMAGE
            | DescriptorType::INPUT_ATTACHMENT) => {
                update(write.image_info(&[self.image(kind, buffer()?, descriptor)?]));
            }
            kind @ DescriptorType::COMBINED_IMAGE_SAMPLER => {
                let image = self.image(kind, buffer()?, descriptor)?;
                update(write.image_info(&[image.sampler(self.sampler(point, descriptor)?)]));
            }
            DescriptorType::ACCELERATION_STRUCTURE_KHR => {
                let scene = descriptor.acceleration_structure.and_then(|id| self.scenes.get(id));
                let scenes = [scene.ok_or_else(|| refusal(point, "has no top-level scene"))?];
                let mut extension = vk::WriteDescriptorSetAccelerationStructureKHR::default()
                    .acceleration_structures(&scenes);
                let write = write.descriptor_count(1).push_next(&mut extension);
                unsafe { api.update_descriptor_sets(&[write], &[]) };
            }
            kind => return Err(refusal(point, &format!("is a {kind:?}, which cannot be bound"))),
        }
        Ok(())
    }

    fn range(
        &self,
        kind: DescriptorType,
        id: BufferId,
        point: BindingPoint,
        descriptor: &BoundDescriptor,
    ) -> Result<vk::DescriptorBufferInfo, Error> {
        let dynamic_offset = if is_dynamic(kind) { descriptor.dynamic_offset.into() } else { 0 };
        let buffer = self.resources.buffer(id);
        let start = descriptor.offset.saturating_add(dynamic_offset);
        let rest = (buffer.bytes().len() as u64).saturating_sub(start);
        let range = descriptor.range.unwrap_or(rest);
        if range == 0 || range > rest {
            return Err(refusal(point, "has a range that is not within its buffer"));
        }
        Ok(vk::DescriptorBufferInfo { buffer: buffer.handle, offset: descriptor.offset, range })
    }

    fn texels(
        &self,
        id: BufferId,
        point: BindingPoint,
        descriptor: &BoundDescriptor,
    ) -> Result<vk::BufferView, Error> {
        let format = element_format(part(&self.case.buffers, Some(id), "buffer")?);
        let texel_size = known_texel_size(format)? as u64;
        let buffer = self.resources.buffer(id);
        let rest = (buffer.bytes().len() as u64).saturating_sub(descriptor.offset);
        let count = descriptor.range.unwrap_or(rest).min(rest) / texel_size;

        let most = self.objects.device.adapter.limits.max_texel_buffer_elements;
        if count == 0 || count > most.into() {
            return Err(refusal(point, &format!("needs between 1 and {most} texels")));
        }

        let info = vk::BufferViewCreateInfo::default()
            .buffer(buffer.handle)
            .format(format)
            .offset(descriptor.offset)
            .range(count * texel_size);
        let made = unsafe { self.objects.api().create_buffer_view(&info, None) };
        self.objects.own("vkCreateBufferView", made, ash::Device::destroy_buffer_view)
    }

    fn image(
        &mut self,
        kind: DescriptorType,
        id: BufferId,
        descriptor: &BoundDescriptor,
    ) -> Result<vk::DescriptorImageInfo, Error> {
        let is_input = kind == DescriptorType::INPUT_ATTACHMENT;
        let view_kind = if is_input { ViewKind::InputAttachment } else { ViewKind::Shader };
        let copy = ImageCopy::read_by(self.pipeline, id);
        let view = self.resources.view(id, copy, view_kind, descriptor.base_mip_level)?;
        Ok(vk::DescriptorImageInfo::default().image_view(view).image_layout(LAYOUT))
    }

    fn sampler(
        &self,
        point: BindingPoint,
        descriptor: &BoundDescriptor,
    ) -> Result<vk::Sampler, Error> {
        let id = descriptor.sampler.ok_or_else(|| refusal(point, "has no sampler"))?;
        create_sampler(self.objects, self.case, id)
    }
}

fn is_dynamic(kind: DescriptorType) -> bool {
    matches!(kind, DescriptorType::UNIFORM_BUFFER_DYNAMIC | DescriptorType::STORAGE_BUFFER_DYNAMIC)
}

fn refusal(BindingPoint { set, binding }: BindingPoint, problem: &str) -> Error {
    Error::Refused(format!("set {set}, binding {binding} {problem}"))
}

/// The stages, offset and bytes of each push. A push must name just the stages that see its bytes,
/// so ranges that overlap are cut at each other's ends.
pub fn pushes(layout: &PipelineLayout, bytes: &[u8]) -> Vec<(vk::ShaderStageFlags, u32, Vec<u8>)> {
    let ranges = layout.push_constant_ranges.iter();
    let ranges: Vec<_> =
        ranges.map(|one| (one.stages, one.offset..one.offset.saturating_add(one.size))).collect();
    let cuts: BTreeSet<_> = ranges.iter().flat_map(|(_, range)| [range.start, range.end]).collect();

    let push = |(&start, &end): (&u32, &u32)| {
        let seeing = ranges.iter().filter(|(_, range)| range.contains(&start));
        let stages = seeing.map(|&(stages, _)| stages).reduce(|all, more| all | more)?;
        let byte = |offset: u32| bytes.get(offset as usize).copied().unwrap_or(0);
        Some((stages, start, (start..end).map(byte).collect()))
    };
    cuts.iter().zip(cuts.iter().skip(1)).filter_map(push).collect()
}
