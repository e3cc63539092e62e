//! What all kinds of pipeline share, and ray-tracing state.

use std::collections::{BTreeMap, BTreeSet};

use ash::vk::{self, GraphicsPipelineLibraryFlagsEXT as Parts, StructureType};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use super::super::container::Tag;
use super::super::fields::structure_type;
use super::super::rules::{GROUP_SHADERS, hashed_parts};
use super::entries::{Entries, Handle};
use super::graphics::{add_dynamic_states, add_fixed_functions};
use super::json::{link, with_extras};
use super::{layout, target};
use crate::case::complete::layout_of;
use crate::case::variant::{Variant, variants_run};
use crate::case::{
    Case, GraphicsState, Origin, Pipeline, PipelineId, PipelineKind, RayTracingState, ShaderGroup,
    Stage, SubgroupSize, VertexAttribute, VertexBinding,
};
use crate::formats::script::Inexpressible;

pub fn add_all(case: &Case, entries: &mut Entries) -> Result<(), Inexpressible> {
    let mut writer = Writer { case, entries, drawn: variants_run(case), handles: BTreeMap::new() };
    for (&id, pipeline) in &case.pipelines {
        let named = |error| Inexpressible(format!("{}: {error}", pipeline.name));
        let handle = writer.add(id, pipeline).map_err(named)?;
        writer.handles.insert(id, handle);
    }
    Ok(())
}

struct Writer<'a> {
    case: &'a Case,
    entries: &'a mut Entries,
    drawn: BTreeSet<(PipelineId, Variant)>,
    handles: BTreeMap<PipelineId, Handle>,
}

impl Writer<'_> {
    fn add(&mut self, id: PipelineId, pipeline: &Pipeline) -> Result<Handle, Inexpressible> {
        let mut info = self.common(pipeline)?;
        let libraries = pipeline.libraries.iter().map(|library| self.handles.get(library));
        let libraries: Option<Vec<_>> = libraries.collect();
        let libraries = libraries.ok_or(Inexpressible("a library must come before it".into()))?;
        let libraries = (!libraries.is_empty()).then(|| json!({"libraries": libraries}));

        match &pipeline.kind {
            PipelineKind::Compute => {
                let [stage] = &pipeline.stages[..] else {
                    return Err(Inexpressible("a compute pipeline has one stage".into()));
                };
                info["layout"] = json!(self.layout(pipeline)?);
                info["stage"] = self.stage(stage)?;
                self.entries.add(Tag::Compute, info)
            }
            PipelineKind::RayTracing(state) => {
                if let Some(libraries) = libraries {
                    info["libraryInfo"] = libraries;
                }
                info["layout"] = json!(self.layout(pipeline)?);
                info["stages"] = self.stages(pipeline)?;
                add_ray_tracing_state(&mut info, state, &pipeline.stages);
                self.entries.add(Tag::RayTracing, info)
            }
            PipelineKind::Graphics(state) => {
                if let Some(libraries) = libraries {
                    link(&mut info, StructureType::PIPELINE_LIBRARY_CREATE_INFO_KHR, libraries);
                }
                let mut handle = Handle::default();
                for variant in self.variants(id, pipeline) {
                    handle =
                        self.graphics(pipeline, &with_variant(state, variant), info.clone())?;
                }
                Ok(handle)
            }
        }
    }

    /// What a script's draws bring with them is part of the pipeline in an archive.
    fn variants(&self, id: PipelineId, pipeline: &Pipeline) -> Vec<Variant> {
        let drawn = self.drawn.iter().filter(|(drawn, _)| *drawn == id);
        let variants: Vec<_> = drawn.map(|&(_, variant)| variant).collect();
        if variants.is_empty() { vec![Variant::of_state(pipeline)] } else { variants }
    }

    fn common(&self, pipeline: &Pipeline) -> Result<Value, Inexpressible> {
        let base = pipeline.base.and_then(|base| self.handles.get(&base));
        let derivative =
            if base.is_some() { vk::PipelineCreateFlags::DERIVATIVE.as_raw() } else { 0 };
        let info = json!({
            "flags": pipeline.flags.as_raw() | derivative,
            "basePipelineHandle": base.copied().unwrap_or_default(),
            "basePipelineIndex": -1,
            "layout": Handle::default(),
        });

        // The 64-bit flags override the others, so they repeat them.
        let mut info = with_extras(info, &pipeline.extras)?;
        for structure in info.get_mut("pNext").and_then(Value::as_array_mut).into_iter().flatten() {
            if structure_type(structure)
                == Some(StructureType::PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR)
            {
                let high = structure["flags"].as_u64().unwrap_or(0) >> 32 << 32;
                structure["flags"] =
                    (high | u64::from(pipeline.flags.as_raw() | derivative)).into();
            }
        }
        Ok(info)
    }

    fn graphics(
        &mut self,
        pipeline: &Pipeline,
        state: &GraphicsState,
        mut info: Value,
    ) -> Result<Handle, Inexpressible> {
        let parts = hashed_parts(&info);
        if parts.intersects(Parts::PRE_RASTERIZATION_SHADERS | Parts::FRAGMENT_SHADER) {
            info["layout"] = json!(self.layout(pipeline)?);
            info["stages"] = self.stages(pipeline)?;
        }

        info["renderPass"] = json!(Handle::default());
        info["subpass"] = 0.into();
        if !Parts::VERTEX_INPUT_INTERFACE.contains(parts) {
            target::add(&mut info, &state.target, self.entries)?;
        }

        add_fixed_functions(&mut info, pipeline, state)?;
        self.entries.add(Tag::Graphics, info)
    }

    fn layout(&mut self, pipeline: &Pipeline) -> Result<Handle, Inexpressible> {
        if pipeline.layout.is_none() && self.case.origin == Origin::Archive {
            return Ok(Handle::default());
        }

        let layout =
            layout_of(self.case, pipeline).map_err(|why| Inexpressible(why.to_string()))?;
        layout::add(self.case, &layout, self.entries)
    }

    fn stages(&mut self, pipeline: &Pipeline) -> Result<Value, Inexpressible> {
        pipeline.stages.iter().map(|stage| self.stage(stage)).collect()
    }

    fn stage(&mut self, stage: &Stage) -> Result<Value, Inexpressible> {
        let mut info = json!({
            "flags": stage.flags.as_raw(),
            "stage": stage.kind.as_raw(),
            "name": stage.entry_point,
            "module": self.entries.add_module(&self.case.shaders[&stage.shader].module)?,
        });
        if !stage.specialization.is_empty() {
            info["specializationInfo"] = specialization(&stage.specialization);
        }

        match stage.subgroup_size {
            None => {}
            Some(SubgroupSize::Exactly(size)) => {
                let kind = StructureType::PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO;
                link(&mut info, kind, json!({"requiredSubgroupSize": size}));
            }
            Some(SubgroupSize::Smallest | SubgroupSize::Largest) => {
                let what = "an archive cannot hold a subgroup size that depends on the device";
                return Err(Inexpressible(what.into()));
            }
        }
        with_extras(info, &stage.extras)
    }
}

fn with_variant(state: &GraphicsState, variant: Variant) -> GraphicsState {
    let mut state = state.clone();
    state.assembly.topology = variant.topology;
    if variant.draws_rect {
        let corner = VertexAttribute { binding: 0, format: vk::Format::R32G32_SFLOAT, offset: 0 };
        let corners = VertexBinding { stride: 8, ..VertexBinding::default() };
        state.vertex_input.attributes = [(0, corner)].into();
        state.vertex_input.bindings = [(0, corners)].into();
    }
    state
}

fn specialization(values: &BTreeMap<u32, Vec<u8>>) -> Value {
    let mut data = Vec::new();
    let mut entries = Vec::new();
    for (id, bytes) in values {
        // Drivers read a value in place.
        let offset = data.len().next_multiple_of(bytes.len().next_power_of_two().min(8));
        entries.push(json!({"constantID": id, "offset": offset, "size": bytes.len()}));
        data.resize(offset, 0);
        data.extend(bytes);
    }
    json!({"dataSize": data.len(), "data": BASE64_STANDARD.encode(&data), "mapEntries": entries})
}

fn add_ray_tracing_state(info: &mut Value, state: &RayTracingState, stages: &[Stage]) {
    info["maxPipelineRayRecursionDepth"] = state.max_recursion_depth.into();
    info["groups"] = state.groups.iter().map(|one| group(one, stages)).collect();
    add_dynamic_states(info, &state.dynamic_states);

    if let Some([payload, attribute]) = state.library_interface {
        info["libraryInterface"] = json!({"maxPipelineRayPayloadSize": payload, "maxPipelineRayHitAttributeSize": attribute});
    }
}

fn group(group: &ShaderGroup, stages: &[Stage]) -> Value {
    let mut info = json!({});
    for (field, kinds) in GROUP_SHADERS {
        let index = group.stages.iter().find(|&&index| kinds.contains(stages[index].kind));
        info[field] = index.map_or(vk::SHADER_UNUSED_KHR, |&index| index as u32).into();
    }

    let has = |field: &str| info[field] != vk::SHADER_UNUSED_KHR;
    let kind = match (has("generalShader"), has("intersectionShader")) {
        (true, _) => vk::RayTracingShaderGroupTypeKHR::GENERAL,
        (_, true) => vk::RayTracingShaderGroupTypeKHR::PROCEDURAL_HIT_GROUP,
        _ => vk::RayTracingShaderGroupTypeKHR::TRIANGLES_HIT_GROUP,
    };
    info["type"] = kind.as_raw().into();
    info
}
