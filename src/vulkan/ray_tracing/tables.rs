//! Shader binding tables, and the command that traces rays with them.

use ash::khr::ray_tracing_pipeline;
use ash::vk;
use reducer_passes::ir::views::OpTypePointer;
use reducer_passes::spirv::StorageClass;

use super::addressed::place;
use crate::case::part;
use crate::case::{Case, Pipeline, PipelineKind, RayTracingState};
use crate::vulkan::error::Error;
use crate::vulkan::objects::Objects;

/// A record is a group's handle and then zeros, for a shader that reads data from its record.
const RECORD_BYTES: u32 = 1024;

/// Each table ends in this many null records, so an index past its end calls no shader.
const SPARE_RECORDS: usize = 256;

/// Libraries that each link one twice would otherwise double the list at every level.
const MAX_GROUPS: usize = 1 << 16;

/// A command that traces rays, with its tables ready.
pub struct Trace {
    api: ray_tracing_pipeline::Device,
    /// For ray generation, misses, hits and calls.
    regions: [vk::StridedDeviceAddressRegionKHR; 4],
    size: [u32; 3],
}

impl Trace {
    /// `built` is the pipeline on the device. `objects` must last until the rays are traced.
    pub fn prepare(
        objects: &Objects<'_>,
        case: &Case,
        pipeline: &Pipeline,
        built: vk::Pipeline,
        tables: &[Option<String>; 4],
        size: [u32; 3],
    ) -> Result<Self, Error> {
        let device = objects.device;
        let api = ray_tracing_pipeline::Device::new(&device.adapter.instance.api, &device.api);
        check_records(case, pipeline)?;

        let mut groups = Vec::new();
        list_groups(case, pipeline, &mut groups)?;
        let handle_bytes = device.adapter.properties.ray_tracing.shader_group_handle_size as usize;
        let (count, bytes) = (groups.len() as u32, groups.len() * handle_bytes);
        let handles = unsafe { api.get_ray_tracing_shader_group_handles(built, 0, count, bytes) }
            .map_err(Error::from_call("vkGetRayTracingShaderGroupHandlesKHR"))?;

        let handle_of = |name: &String| {
            let index = groups.iter().position(|group| group == name);
            let handle = index.and_then(|index| handles.chunks(handle_bytes).nth(index));
            handle.ok_or_else(|| refusal(pipeline, &format!("has no shader group {name}")))
        };

        let mut regions = [vk::StridedDeviceAddressRegionKHR::default(); 4];
        for (region, table) in regions.iter_mut().zip(tables) {
            let records = groups_in(pipeline, table.as_deref())?.iter().map(handle_of);
            *region = create_table(objects, &records.collect::<Result<Vec<_>, _>>()?)?;
        }

        if groups_in(pipeline, tables[0].as_deref())?.is_empty() {
            return Err(refusal(pipeline, "is run with no ray generation shader"));
        }
        // Only the first record generates rays.
        regions[0].size = regions[0].stride;

        Ok(Self { api, regions, size })
    }

    pub fn record(&self, commands: vk::CommandBuffer) {
        let [generation, misses, hits, calls] = &self.regions;
        let [width, height, depth] = self.size;
        unsafe {
            self.api.cmd_trace_rays(commands, generation, misses, hits, calls, width, height, depth)
        };
    }
}

fn refusal(pipeline: &Pipeline, problem: &str) -> Error {
    Error::Refused(format!("pipeline {} {problem}", pipeline.name))
}

fn state_of(pipeline: &Pipeline) -> Result<&RayTracingState, Error> {
    match &pipeline.kind {
        PipelineKind::RayTracing(state) => Ok(state),
        _ => Err(refusal(pipeline, "does not trace rays")),
    }
}

/// A shader that takes a pointer from its record would follow a null one.
fn check_records(case: &Case, pipeline: &Pipeline) -> Result<(), Error> {
    for stage in &pipeline.stages {
        let module = &part(&case.shaders, Some(stage.shader), "shader")?.module;
        let is_pointer_in_record = |pointer: OpTypePointer<'_>| {
            pointer.storage_class() == Some(StorageClass::ShaderRecordBufferKHR)
                && module.defined_by::<OpTypePointer>(pointer.pointee()).is_some()
        };

        if module.every().any(is_pointer_in_record) {
            return Err(refusal(pipeline, "reads an address from a shader record, which is empty"));
        }
    }
    Ok(())
}

/// In Vulkan's order: the pipeline's own, and then those of each library. It has been built, so
/// its libraries form no circle.
fn list_groups<'a>(
    case: &'a Case,
    pipeline: &'a Pipeline,
    names: &mut Vec<&'a str>,
) -> Result<(), Error> {
    names.extend(state_of(pipeline)?.groups.iter().map(|group| group.name.as_str()));
    if names.len() > MAX_GROUPS {
        return Err(refusal(pipeline, &format!("makes more than {MAX_GROUPS} shader groups")));
    }

    pipeline.libraries.iter().try_for_each(|&library| {
        list_groups(case, part(&case.pipelines, Some(library), "library")?, names)
    })
}

fn groups_in<'a>(pipeline: &'a Pipeline, table: Option<&str>) -> Result<&'a [String], Error> {
    let Some(name) = table else { return Ok(&[]) };
    let groups = state_of(pipeline)?.binding_tables.get(name).map(Vec::as_slice);
    groups.ok_or_else(|| refusal(pipeline, &format!("has no binding table {name}")))
}

fn create_table(
    objects: &Objects<'_>,
    handles: &[&[u8]],
) -> Result<vk::StridedDeviceAddressRegionKHR, Error> {
    let stride = RECORD_BYTES as usize;
    let mut bytes = vec![0; (handles.len() + SPARE_RECORDS) * stride];
    for (record, handle) in bytes.chunks_mut(stride).zip(handles) {
        record[..handle.len()].copy_from_slice(handle);
    }

    let alignment = objects.device.adapter.properties.ray_tracing.shader_group_base_alignment;
    let usage = vk::BufferUsageFlags::SHADER_BINDING_TABLE_KHR;
    Ok(vk::StridedDeviceAddressRegionKHR {
        device_address: place(objects, &bytes, alignment, usage)?,
        stride: RECORD_BYTES.into(),
        size: bytes.len() as u64,
    })
}
