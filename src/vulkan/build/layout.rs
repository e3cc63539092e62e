//! A pipeline layout and its set layouts.

use ash::vk;

use super::sampler::create_sampler;
use crate::case::complete::layout_of;
use crate::case::{Case, Pipeline, PipelineLayout, PushConstantRange, SetLayout};
use crate::vulkan::error::Error;
use crate::vulkan::objects::Objects;
use crate::vulkan::recorded::Chain;

/// Drivers size tables by the highest number, so even `--force` stops here.
const MAX_BINDING: u32 = 65_535;

pub struct BuiltLayout {
    pub handle: vk::PipelineLayout,
    /// By set number.
    pub sets: Vec<vk::DescriptorSetLayout>,
    pub description: PipelineLayout,
}

impl BuiltLayout {
    pub fn create(objects: &Objects<'_>, case: &Case, pipeline: &Pipeline) -> Result<Self, Error> {
        let description = layout_of(case, pipeline)?;
        let may_lack_sets =
            description.flags.contains(vk::PipelineLayoutCreateFlags::INDEPENDENT_SETS_EXT);
        let create = |(number, set): (u32, &Option<SetLayout>)| match set {
            Some(set) => create_set(objects, case, number, set),
            None if may_lack_sets => Ok(vk::DescriptorSetLayout::null()),
            None => create_set(objects, case, number, &SetLayout::default()),
        };
        let sets = (0..).zip(&description.sets).map(create).collect::<Result<Vec<_>, _>>()?;

        let range = |&PushConstantRange { stages, offset, size }| vk::PushConstantRange {
            stage_flags: stages,
            offset,
            size,
        };
        let ranges: Vec<_> = description.push_constant_ranges.iter().map(range).collect();
        let info = vk::PipelineLayoutCreateInfo::default()
            .flags(description.flags)
            .set_layouts(&sets)
            .push_constant_ranges(&ranges);

        let made = unsafe { objects.api().create_pipeline_layout(&info, None) };
        let destroy = ash::Device::destroy_pipeline_layout;
        let handle = objects.own("vkCreatePipelineLayout", made, destroy)?;
        Ok(Self { handle, sets, description })
    }
}

fn create_set(
    objects: &Objects<'_>,
    case: &Case,
    number: u32,
    set: &SetLayout,
) -> Result<vk::DescriptorSetLayout, Error> {
    let mut samplers = Vec::new();
    for (&binding, entry) in &set.bindings {
        if binding > MAX_BINDING {
            return Err(Error::Refused(format!("set {number}, binding {binding} is out of range")));
        } else if ![0, entry.count as usize].contains(&entry.immutable_samplers.len()) {
            return Err(Error::Refused(format!(
                "set {number}, binding {binding} has the wrong number of immutable samplers"
            )));
        }
        let made = entry.immutable_samplers.iter().map(|&id| create_sampler(objects, case, id));
        samplers.push(made.collect::<Result<Vec<_>, _>>()?);
    }

    let mut bindings = Vec::new();
    for ((&binding, entry), samplers) in set.bindings.iter().zip(&samplers) {
        let plain = vk::DescriptorSetLayoutBinding::default()
            .binding(binding)
            .descriptor_type(entry.kind)
            .descriptor_count(entry.count)
            .stage_flags(entry.stages);
        bindings.push(if samplers.is_empty() { plain } else { plain.immutable_samplers(samplers) });
    }
    let mut info =
        vk::DescriptorSetLayoutCreateInfo::default().flags(set.flags).bindings(&bindings);

    let flags: Vec<_> = set.bindings.values().map(|entry| entry.flags).collect();
    let mut flagged =
        vk::DescriptorSetLayoutBindingFlagsCreateInfo::default().binding_flags(&flags);
    if flags.iter().any(|flags| !flags.is_empty()) {
        info = info.push_next(&mut flagged);
    }

    let kinds = set.bindings.values().map(|entry| &entry.mutable_kinds);
    let lists: Vec<_> = kinds
        .map(|kinds| vk::MutableDescriptorTypeListEXT::default().descriptor_types(kinds))
        .collect();
    let mut mutable =
        vk::MutableDescriptorTypeCreateInfoEXT::default().mutable_descriptor_type_lists(&lists);
    if lists.iter().any(|list| list.descriptor_type_count > 0) {
        info = info.push_next(&mut mutable);
    }

    let mut chain = Chain::of(&set.extras).map_err(Error::Refused)?;
    info.p_next = chain.before(info.p_next);
    let made = unsafe { objects.api().create_descriptor_set_layout(&info, None) };
    objects.own("vkCreateDescriptorSetLayout", made, ash::Device::destroy_descriptor_set_layout)
}
