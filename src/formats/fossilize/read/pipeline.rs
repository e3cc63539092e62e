//! What all kinds of pipeline share, and ray-tracing state.

use std::collections::BTreeMap;

use ash::vk::{self, StructureType};
use serde_json::json;

use super::super::code::decode_base64;
use super::super::container::{Key, Tag};
use super::super::fields::{Fields, as_handle};
use super::super::rules::{GROUP_SHADERS, meaningful_flags};
use super::graphics::{dynamic_states, graphics_state};
use super::known::Known;
use crate::case::{
    Extras, Pipeline, PipelineKind, RayTracingState, ShaderGroup, Stage, SubgroupSize,
};

/// Map entries may overlap, so their sum is not bounded by the size of the data.
const MAX_SPECIALIZATION_BYTES: usize = 1 << 20;

pub fn read(key: Key, mut info: Fields, known: &Known) -> Result<Pipeline, String> {
    let pipeline = |hash| {
        let key = Key { hash, ..key };
        known.pipelines.get(&key).copied().ok_or_else(|| format!("{key} is not in the archive"))
    };

    let stages = match key.tag {
        Tag::Compute => vec![info.required_object("stage")?],
        _ => info.objects("stages")?,
    };
    let stages = stages.into_iter().map(|one| stage(one, known)).collect::<Result<Vec<_>, _>>()?;

    let kind = match key.tag {
        Tag::Graphics => PipelineKind::Graphics(graphics_state(&mut info, &stages, known)?.into()),
        Tag::RayTracing => PipelineKind::RayTracing(ray_tracing_state(&mut info, &stages)?.into()),
        _ => PipelineKind::Compute,
    };

    let linked = info.structure(StructureType::PIPELINE_LIBRARY_CREATE_INFO_KHR);
    let mut linked = linked.or(info.object("libraryInfo")?).unwrap_or_default();
    let libraries = linked.list("libraries", |handle| as_handle(handle)?)?;

    // The recorder has turned an index into a handle.
    info.int("basePipelineIndex")?;
    let base = info.handle("basePipelineHandle")?.map(pipeline).transpose()?;
    let (flags, mut extras) = flags(&mut info)?;
    let layout = known.layouts.resolve(info.handle("layout")?)?.cloned();
    extras.extend(info.into_extras()?);

    Ok(Pipeline {
        name: key.to_string(),
        flags: flags & !vk::PipelineCreateFlags::DERIVATIVE,
        kind,
        stages,
        layout,
        libraries: libraries.into_iter().map(pipeline).collect::<Result<_, _>>()?,
        base: base.filter(|_| flags.contains(vk::PipelineCreateFlags::DERIVATIVE)),
        extras,
        ..Pipeline::default()
    })
}

/// The structure for 64-bit flags stays, as an extra, only if the flags need it.
fn flags(info: &mut Fields) -> Result<(vk::PipelineCreateFlags, Extras), String> {
    let kind = StructureType::PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR;
    let narrow = info.uint("flags")?.into();
    let wide = info.structure(kind).map(|mut structure| structure.uint64("flags")).transpose()?;
    let flags = meaningful_flags(wide.unwrap_or(narrow));

    let mut extras = Extras::new();
    if u32::try_from(flags).is_err() {
        let flags = flags & !vk::PipelineCreateFlags2KHR::DERIVATIVE.as_raw();
        let structure = json!({"sType": kind.as_raw(), "flags": flags});
        extras.insert(format!("{kind:?}"), structure.to_string().into());
    }
    Ok((vk::PipelineCreateFlags::from_raw(flags as u32), extras))
}

fn stage(mut info: Fields, known: &Known) -> Result<Stage, String> {
    let kind = info.uint("stage")?;
    if !kind.is_power_of_two() {
        return Err(format!("{kind} is not one shader stage"));
    }

    // The recorder gives a module that was chained to its stage an entry of its own, too.
    let module = info.handle("module")?.ok_or("a stage was recorded without its module")?;
    let size =
        info.structure(StructureType::PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO);
    let size = size.map(|mut size| size.uint("requiredSubgroupSize")).transpose()?;
    let values = info.object("specializationInfo")?.map(specialization).transpose()?;

    Ok(Stage {
        kind: vk::ShaderStageFlags::from_raw(kind),
        shader: *known.shaders.get(module)?,
        entry_point: info.text("name")?,
        specialization: values.unwrap_or_default(),
        flags: vk::PipelineShaderStageCreateFlags::from_raw(info.uint("flags")?),
        subgroup_size: size.map(SubgroupSize::Exactly),
        extras: info.into_extras()?,
    })
}

fn specialization(mut info: Fields) -> Result<BTreeMap<u32, Vec<u8>>, String> {
    let data = decode_base64(&info.text("data")?)?;
    let mut values = BTreeMap::new();
    let mut total = 0;
    for mut entry in info.objects("mapEntries")? {
        let id = entry.uint("constantID")?;
        let (offset, size) = (entry.uint("offset")? as usize, entry.uint("size")? as usize);
        let bytes = data.get(offset..).and_then(|rest| rest.get(..size));
        let bytes =
            bytes.ok_or_else(|| format!("constant {id} lies outside the specialisation data"))?;

        total += size;
        if total > MAX_SPECIALIZATION_BYTES {
            let limit = MAX_SPECIALIZATION_BYTES >> 20;
            return Err(format!("a stage's specialisation values pass the limit of {limit} MiB"));
        }
        values.entry(id).or_insert_with(|| bytes.to_vec());
    }
    Ok(values)
}

fn ray_tracing_state(info: &mut Fields, stages: &[Stage]) -> Result<RayTracingState, String> {
    let mut state = RayTracingState {
        max_recursion_depth: info.uint("maxPipelineRayRecursionDepth")?,
        dynamic_states: dynamic_states(info)?,
        ..RayTracingState::default()
    };

    if let Some(mut interface) = info.object("libraryInterface")? {
        let payload = interface.uint("maxPipelineRayPayloadSize")?;
        state.library_interface =
            Some([payload, interface.uint("maxPipelineRayHitAttributeSize")?]);
    }

    for (number, mut recorded) in info.objects("groups")?.into_iter().enumerate() {
        let mut group = ShaderGroup { name: format!("group_{number}"), stages: Vec::new() };
        for (field, kinds) in GROUP_SHADERS {
            let index = recorded.uint(field)?;
            if index == vk::SHADER_UNUSED_KHR {
                continue;
            }
            if !stages.get(index as usize).is_some_and(|stage| kinds.contains(stage.kind)) {
                return Err(format!("`{field}` of group {number} is not a stage of that kind"));
            }
            group.stages.push(index as usize);
        }
        state.groups.push(group);
    }
    Ok(state)
}
