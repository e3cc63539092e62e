//! The pipeline layout that fits a pipeline's shaders.

use ash::vk::{self, DescriptorType};
use reducer_passes::reflect::{Descriptor, DescriptorKind};

use super::device::Device;
use super::error::Error;
use super::plan::Pipeline;

/// Drivers size tables by the highest number, so even `--force` stops here.
const MAX_SET: u32 = 255;
const MAX_BINDING: u32 = 65_535;

pub struct BuiltLayout {
    pub handle: vk::PipelineLayout,
    /// By set number; an unused number has an empty set.
    pub sets: Vec<vk::DescriptorSetLayout>,
}

impl BuiltLayout {
    pub fn create(device: &Device<'_>, pipeline: &Pipeline) -> Result<Self, Error> {
        let is_far = |one: &&Descriptor| one.set > MAX_SET || one.binding > MAX_BINDING;
        if let Some(Descriptor { set, binding, .. }) = pipeline.descriptors.iter().find(is_far) {
            return Err(Error::Refused(format!("set {set}, binding {binding} is out of range")));
        }
        let count = pipeline.descriptors.last().map_or(0, |last| last.set + 1);
        let sets = (0..count).map(|set| create_set(device, pipeline, set));
        let sets = sets.collect::<Result<Vec<_>, _>>()?;
        let size = u32::try_from(pipeline.push_constant_bytes()).unwrap_or(u32::MAX);
        let range = vk::PushConstantRange { stage_flags: pipeline.stages(), offset: 0, size };
        let range = (size > 0).then_some(range);
        let info = vk::PipelineLayoutCreateInfo::default()
            .set_layouts(&sets)
            .push_constant_ranges(range.as_slice());
        let made = unsafe { device.api.create_pipeline_layout(&info, None) };
        let destroy = ash::Device::destroy_pipeline_layout;
        Ok(Self { handle: device.own("vkCreatePipelineLayout", made, destroy)?, sets })
    }
}

fn create_set(
    device: &Device<'_>,
    pipeline: &Pipeline,
    set: u32,
) -> Result<vk::DescriptorSetLayout, Error> {
    let binding = |descriptor: &Descriptor| {
        let stages = match descriptor.kind {
            DescriptorKind::InputAttachment { .. } => vk::ShaderStageFlags::FRAGMENT,
            _ => pipeline.stages(),
        };
        vk::DescriptorSetLayoutBinding::default()
            .binding(descriptor.binding)
            .descriptor_type(descriptor_type(descriptor.kind))
            .descriptor_count(descriptor.count)
            .stage_flags(stages)
    };
    let members = pipeline.descriptors.iter().filter(|descriptor| descriptor.set == set);
    let bindings: Vec<_> = members.map(binding).collect();
    let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
    let made = unsafe { device.api.create_descriptor_set_layout(&info, None) };
    device.own("vkCreateDescriptorSetLayout", made, ash::Device::destroy_descriptor_set_layout)
}

pub fn descriptor_type(kind: DescriptorKind) -> DescriptorType {
    match kind {
        DescriptorKind::UniformBuffer => DescriptorType::UNIFORM_BUFFER,
        DescriptorKind::StorageBuffer => DescriptorType::STORAGE_BUFFER,
        DescriptorKind::Sampler => DescriptorType::SAMPLER,
        DescriptorKind::SampledImage => DescriptorType::SAMPLED_IMAGE,
        DescriptorKind::CombinedImageSampler => DescriptorType::COMBINED_IMAGE_SAMPLER,
        DescriptorKind::StorageImage => DescriptorType::STORAGE_IMAGE,
        DescriptorKind::UniformTexelBuffer => DescriptorType::UNIFORM_TEXEL_BUFFER,
        DescriptorKind::StorageTexelBuffer => DescriptorType::STORAGE_TEXEL_BUFFER,
        DescriptorKind::InputAttachment { .. } => DescriptorType::INPUT_ATTACHMENT,
        DescriptorKind::AccelerationStructure => DescriptorType::ACCELERATION_STRUCTURE_KHR,
    }
}
