//! Samplers, set layouts and pipeline layouts.

use std::collections::BTreeMap;

use ash::vk::{self, StructureType};

use super::super::fields::{Fields, as_handle, as_int, as_uint};
use super::known::Known;
use crate::case::{
    LayoutBinding, PipelineLayout, PushConstantRange, Sampler, SamplerId, SetLayout,
};

/// Each set is a copy of its layout. Devices bind 32 at most.
const MAX_SETS: usize = 64;

pub fn sampler(name: String, mut info: Fields) -> Result<Sampler, String> {
    let mut address_mode = |axis| info.int(axis).map(vk::SamplerAddressMode::from_raw);
    let address_modes = [
        address_mode("addressModeU")?,
        address_mode("addressModeV")?,
        address_mode("addressModeW")?,
    ];
    let compare = vk::CompareOp::from_raw(info.int("compareOp")?);

    Ok(Sampler {
        name,
        mag_filter: vk::Filter::from_raw(info.int("magFilter")?),
        min_filter: vk::Filter::from_raw(info.int("minFilter")?),
        mipmap_mode: vk::SamplerMipmapMode::from_raw(info.int("mipmapMode")?),
        address_modes,
        border_color: vk::BorderColor::from_raw(info.int("borderColor")?),
        lod_bias: info.float("mipLodBias")?,
        lod_range: info.floats(["minLod", "maxLod"])?,
        max_anisotropy: info.is_set("anisotropyEnable")?.then_some(info.float("maxAnisotropy")?),
        compare: info.is_set("compareEnable")?.then_some(compare),
        has_unnormalized_coordinates: info.is_set("unnormalizedCoordinates")?,
        extras: info.into_extras()?,
    })
}

pub fn set_layout(mut info: Fields, known: &Known) -> Result<SetLayout, String> {
    // Both lists run parallel to the bindings.
    let flags = info.structure(StructureType::DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO);
    let mut flags = flags.unwrap_or_default().list("bindingFlags", as_uint)?.into_iter();
    let mutable = info.structure(StructureType::MUTABLE_DESCRIPTOR_TYPE_CREATE_INFO_EXT);
    let mutable = mutable.unwrap_or_default().list("mutableDescriptorTypeLists", |list| {
        list.as_array()?.iter().map(|kind| as_int(kind).map(vk::DescriptorType::from_raw)).collect()
    });
    let mut mutable = mutable?.into_iter();

    let mut bindings = BTreeMap::new();
    for mut binding in info.objects("bindings")? {
        let number = binding.uint("binding")?;
        let kind = vk::DescriptorType::from_raw(binding.int("descriptorType")?);
        let count = binding.uint("descriptorCount")?;
        let has_samplers = matches!(
            kind,
            vk::DescriptorType::SAMPLER | vk::DescriptorType::COMBINED_IMAGE_SAMPLER
        );

        let binding = LayoutBinding {
            kind,
            count,
            stages: vk::ShaderStageFlags::from_raw(binding.uint("stageFlags")?),
            flags: vk::DescriptorBindingFlags::from_raw(flags.next().unwrap_or(0)),
            immutable_samplers: match has_samplers {
                true => immutable_samplers(&mut binding, count, known)?,
                false => Vec::new(),
            },
            mutable_kinds: mutable.next().unwrap_or_default(),
        };
        if bindings.insert(number, binding).is_some() {
            return Err(format!("it has binding {number} twice"));
        }
    }

    let flags = vk::DescriptorSetLayoutCreateFlags::from_raw(info.uint("flags")?);
    Ok(SetLayout { flags, bindings, extras: info.into_extras()? })
}

fn immutable_samplers(
    binding: &mut Fields,
    count: u32,
    known: &Known,
) -> Result<Vec<SamplerId>, String> {
    let hashes = binding.list("immutableSamplers", |handle| as_handle(handle)?)?;
    if !hashes.is_empty() && hashes.len() != count as usize {
        return Err(format!("{count} descriptors have {} immutable samplers", hashes.len()));
    }
    hashes.into_iter().map(|hash| known.samplers.get(hash).copied()).collect()
}

pub fn pipeline_layout(mut info: Fields, known: &Known) -> Result<PipelineLayout, String> {
    let handles = info.list("setLayouts", as_handle)?;
    if handles.len() > MAX_SETS {
        return Err(format!("it has {} sets, and the limit is {MAX_SETS}", handles.len()));
    }

    let flags = vk::PipelineLayoutCreateFlags::from_raw(info.uint("flags")?);
    let mut layout = PipelineLayout { flags, ..PipelineLayout::default() };
    for handle in handles {
        layout.sets.push(known.set_layouts.resolve(handle)?.cloned());
    }
    for mut range in info.objects("pushConstantRanges")? {
        layout.push_constant_ranges.push(PushConstantRange {
            stages: vk::ShaderStageFlags::from_raw(range.uint("stageFlags")?),
            offset: range.uint("offset")?,
            size: range.uint("size")?,
        });
    }
    Ok(layout)
}
