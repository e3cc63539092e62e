//! Samplers, set layouts and pipeline layouts.

use ash::vk::StructureType;
use serde_json::{Value, json};

use super::super::container::Tag;
use super::entries::{Entries, Handle};
use super::json::{bit, link, with_extras};
use crate::case::{Case, LayoutBinding, PipelineLayout, Sampler, SetLayout};
use crate::formats::script::Inexpressible;

pub fn add(
    case: &Case,
    layout: &PipelineLayout,
    entries: &mut Entries,
) -> Result<Handle, Inexpressible> {
    let mut sets = Vec::new();
    for set in &layout.sets {
        let handle = set.as_ref().map(|set| add_set(case, set, entries)).transpose()?;
        sets.push(handle.unwrap_or_default());
    }

    let ranges = layout.push_constant_ranges.iter().map(|range| {
        json!({"stageFlags": range.stages.as_raw(), "size": range.size, "offset": range.offset})
    });
    let info = json!({
        "flags": layout.flags.as_raw(),
        "pushConstantRanges": Value::from_iter(ranges),
        "setLayouts": sets,
    });
    entries.add(Tag::PipelineLayout, info)
}

fn add_set(case: &Case, set: &SetLayout, entries: &mut Entries) -> Result<Handle, Inexpressible> {
    let bindings = set.bindings.iter().map(|(&number, one)| binding(case, number, one, entries));
    let bindings = bindings.collect::<Result<Value, _>>()?;
    let mut info = json!({"flags": set.flags.as_raw(), "bindings": bindings});

    let bindings = set.bindings.values();
    if bindings.clone().any(|one| !one.flags.is_empty()) {
        let flags = Value::from_iter(bindings.clone().map(|one| one.flags.as_raw()));
        let kind = StructureType::DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO;
        link(&mut info, kind, json!({"bindingFlags": flags}));
    }
    if bindings.clone().any(|one| !one.mutable_kinds.is_empty()) {
        let lists =
            bindings.map(|one| Value::from_iter(one.mutable_kinds.iter().map(|k| k.as_raw())));
        let kind = StructureType::MUTABLE_DESCRIPTOR_TYPE_CREATE_INFO_EXT;
        link(&mut info, kind, json!({"mutableDescriptorTypeLists": Value::from_iter(lists)}));
    }
    entries.add(Tag::SetLayout, with_extras(info, &set.extras)?)
}

fn binding(
    case: &Case,
    number: u32,
    binding: &LayoutBinding,
    entries: &mut Entries,
) -> Result<Value, Inexpressible> {
    let mut info = json!({
        "binding": number,
        "descriptorType": binding.kind.as_raw(),
        "descriptorCount": binding.count,
        "stageFlags": binding.stages.as_raw(),
    });

    let mut samplers = Vec::new();
    for id in binding.immutable_samplers.iter().take(binding.count as usize) {
        samplers.push(entries.add(Tag::Sampler, sampler(&case.samplers[id])?)?);
    }
    if !samplers.is_empty() {
        info["immutableSamplers"] = json!(samplers);
    }
    Ok(info)
}

fn sampler(sampler: &Sampler) -> Result<Value, Inexpressible> {
    let [u, v, w] = sampler.address_modes.map(|mode| mode.as_raw());
    let info = json!({
        "flags": 0,
        "minFilter": sampler.min_filter.as_raw(),
        "magFilter": sampler.mag_filter.as_raw(),
        "mipmapMode": sampler.mipmap_mode.as_raw(),
        "addressModeU": u,
        "addressModeV": v,
        "addressModeW": w,
        "borderColor": sampler.border_color.as_raw(),
        "mipLodBias": sampler.lod_bias.0,
        "minLod": sampler.lod_range[0].0,
        "maxLod": sampler.lod_range[1].0,
        "anisotropyEnable": bit(sampler.max_anisotropy.is_some()),
        "maxAnisotropy": sampler.max_anisotropy.unwrap_or_default().0,
        "compareEnable": bit(sampler.compare.is_some()),
        "compareOp": sampler.compare.unwrap_or_default().as_raw(),
        "unnormalizedCoordinates": bit(sampler.has_unnormalized_coordinates),
    });
    with_extras(info, &sampler.extras)
}
