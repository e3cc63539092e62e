//! The dispatch or draw that sets a bound pipeline going.

use ash::vk;
use reducer_passes::reflect::entry_points;
use reducer_passes::spirv::ExecutionModel;

use super::resources::Resources;
use crate::case::link::{element_format, index_size};
use crate::case::part;
use crate::case::{Case, ClipRect, Pipeline, PipelineKind, Span, VertexInput, Work};
use crate::vulkan::error::Error;
use crate::vulkan::memory::MappedBuffer;
use crate::vulkan::objects::Objects;
use crate::vulkan::ray_tracing::Trace;

/// The corners of more would take over 200 MB.
const MAX_CELLS: u64 = 1 << 22;

/// Records the work, with all that it needs ready.
pub type Launch<'a> = Box<dyn FnOnce(vk::CommandBuffer) + 'a>;

/// `objects` must last until the work is done.
pub fn prepare<'a>(
    objects: &Objects<'a>,
    case: &Case,
    pipeline: &Pipeline,
    built: vk::Pipeline,
    work: &Work,
    resources: &Resources<'_>,
) -> Result<Launch<'a>, Error> {
    let api = objects.api();
    match (&pipeline.kind, work) {
        (PipelineKind::Compute, &Work::Dispatch([x, y, z])) => {
            Ok(Box::new(move |commands| unsafe { api.cmd_dispatch(commands, x, y, z) }))
        }
        (PipelineKind::Graphics(_), &Work::Dispatch(counts)) => {
            draw_meshes(objects, case, pipeline, counts)
        }
        (PipelineKind::Graphics(_), &Work::DrawRect { rect, cells, .. }) => {
            draw_rect(objects, rect, cells)
        }
        (PipelineKind::Graphics(state), &Work::Draw { is_indexed, vertices, instances, .. }) => {
            let input = &state.vertex_input;
            let indices = is_indexed.then(|| index_buffer(case, input, resources)).transpose()?;
            draw(api, input, resources, indices, vertices, instances)
        }
        (PipelineKind::RayTracing(_), Work::TraceRays { tables, size }) => {
            let trace = Trace::prepare(objects, case, pipeline, built, tables, *size)?;
            Ok(Box::new(move |commands| trace.record(commands)))
        }
        _ => Err(unfit(pipeline)),
    }
}

fn unfit(pipeline: &Pipeline) -> Error {
    Error::Refused(format!("a command does not fit the stages of pipeline {}", pipeline.name))
}

fn draw_meshes<'a>(
    objects: &Objects<'a>,
    case: &Case,
    pipeline: &Pipeline,
    [x, y, z]: [u32; 3],
) -> Result<Launch<'a>, Error> {
    let mesh = pipeline.stages.iter().find(|stage| stage.kind == vk::ShaderStageFlags::MESH_EXT);
    let shader = part(&case.shaders, Some(mesh.ok_or_else(|| unfit(pipeline))?.shader), "shader")?;
    let entries = entry_points(&shader.module);

    let (instance, api) = (&objects.device.adapter.instance.api, objects.api());
    if entries.iter().any(|entry| entry.stage == Some(ExecutionModel::MeshNV)) {
        let meshes = ash::nv::mesh_shader::Device::new(instance, api);
        return Ok(Box::new(move |commands| unsafe { meshes.cmd_draw_mesh_tasks(commands, x, 0) }));
    }
    let meshes = ash::ext::mesh_shader::Device::new(instance, api);
    Ok(Box::new(move |commands| unsafe { meshes.cmd_draw_mesh_tasks(commands, x, y, z) }))
}

fn draw_rect<'a>(
    objects: &Objects<'a>,
    rect: ClipRect,
    cells: Option<[u32; 2]>,
) -> Result<Launch<'a>, Error> {
    if cells.is_some_and(|[columns, rows]| u64::from(columns) * u64::from(rows) > MAX_CELLS) {
        return Err(Error::Refused(format!("a grid has more than {MAX_CELLS} cells")));
    }

    let corners = rect.corners(cells);
    let bytes: Vec<_> = corners.as_flattened().iter().flat_map(|one| one.to_le_bytes()).collect();
    let buffer = MappedBuffer::holding(objects, &bytes, vk::BufferUsageFlags::VERTEX_BUFFER)?;
    let api = objects.api();
    Ok(Box::new(move |commands| unsafe {
        api.cmd_bind_vertex_buffers(commands, 0, &[buffer.handle], &[0]);
        api.cmd_draw(commands, corners.len() as u32, 1, 0, 0);
    }))
}

fn index_buffer(
    case: &Case,
    input: &VertexInput,
    resources: &Resources<'_>,
) -> Result<(vk::Buffer, vk::IndexType), Error> {
    let buffer = part(&case.buffers, input.index_buffer, "index buffer")?;
    let kind = match index_size(element_format(buffer)) {
        1 => vk::IndexType::UINT8_EXT,
        2 => vk::IndexType::UINT16,
        _ => vk::IndexType::UINT32,
    };
    Ok((resources.buffer(input.index_buffer.unwrap_or_default()).handle, kind))
}

fn draw<'a>(
    api: &'a ash::Device,
    input: &VertexInput,
    resources: &Resources<'_>,
    indices: Option<(vk::Buffer, vk::IndexType)>,
    vertices: Span,
    instances: Span,
) -> Result<Launch<'a>, Error> {
    let mut buffers = Vec::new();
    for (&number, binding) in &input.bindings {
        let lacking = || Error::Refused(format!("vertex binding {number} has no buffer"));
        buffers.push((number, resources.buffer(binding.buffer.ok_or_else(lacking)?).handle));
    }

    Ok(Box::new(move |commands| unsafe {
        for (number, buffer) in buffers {
            api.cmd_bind_vertex_buffers(commands, number, &[buffer], &[0]);
        }

        let Span { first, count } = vertices;
        let Some((buffer, kind)) = indices else {
            return api.cmd_draw(commands, count, instances.count, first, instances.first);
        };
        // Amber and VkRunner add the first vertex to each index.
        api.cmd_bind_index_buffer(commands, buffer, 0, kind);
        api.cmd_draw_indexed(commands, count, instances.count, 0, first as i32, instances.first);
    }))
}
