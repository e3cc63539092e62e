//! Gives pipelines that could only be built their resources and commands.

use std::mem::take;
use std::sync::Arc;

use ash::vk::ShaderStageFlags as Stages;
use reducer_passes::ir::views::OpCapability;
use reducer_passes::reflect::{Blocks, Interface, Unsupported};
use reducer_passes::spirv::Capability;

use super::blocks::{BlockFiller, Reader};
use super::state::SMALL_TARGET;
use super::store::{Store, WORDS};
use super::{bindings, draw, rays, recorded};
use crate::case::given::Slot;
use crate::case::link::{all_kinds, interfaces_of};
use crate::case::{
    Action, Case, Command, CommandId, Float, Origin, Pipeline, PipelineId, PipelineKind, Shader,
    Stage, Work,
};

/// With the size of a picture, the commands are a real run.
pub fn turn_into_script(
    case: &mut Case,
    picture: Option<[u32; 2]>,
    note: &dyn Fn(&str),
) -> Result<(), Unsupported> {
    if !case.unread_pipelines.is_empty() {
        return Err(Unsupported("it has pipelines that have not been read".into()));
    }

    // An archive's samplers belong to its layouts, and its extras to its application.
    case.samplers.clear();
    for name in take(&mut case.extras).into_keys() {
        note(&format!("left out: {name}"));
    }

    for (id, pipeline) in take(&mut case.pipelines) {
        let mut pipeline = Arc::unwrap_or_clone(pipeline);
        if case.origin == Origin::Archive {
            let left_out = recorded::strip(&mut pipeline)?;
            if !left_out.is_empty() {
                note(&format!("left out of {}: {}", pipeline.name, left_out.join("; ")));
            }
        }

        let work = supply(case, &mut pipeline, picture, note)?;
        if picture.is_some() && matches!(pipeline.kind, PipelineKind::Graphics(_)) {
            add_command(case, clear(id));
        }
        add_command(case, Action::Run { pipeline: id, work });
        case.pipelines.insert(id, Arc::new(Pipeline { layout: None, ..pipeline }));
    }

    case.specialization.clear();
    case.data.clear();
    case.subgroup_size = None;
    case.origin = Origin::Script;
    Ok(())
}

/// Adds the pipeline's resources, and returns the work to do with them.
fn supply(
    case: &mut Case,
    pipeline: &mut Pipeline,
    picture: Option<[u32; 2]>,
    note: &dyn Fn(&str),
) -> Result<Work, Unsupported> {
    let interfaces = interfaces_of(case, &pipeline.stages)?;
    let shaders: Vec<_> =
        pipeline.stages.iter().map(|stage| case.shaders[&stage.shader].clone()).collect();
    let readers: Vec<_> = (pipeline.stages.iter().zip(&shaders).zip(&interfaces))
        .map(|((stage, shader), interface)| reader(stage, shader, interface))
        .collect();

    let store = &mut Store::new(case, picture.is_some());
    let filler = &mut BlockFiller::new(&readers);
    let work = add_work(store, pipeline, &interfaces, picture)?;
    bindings::bind_all(store, filler, pipeline, &interfaces)?;
    put_in_given_data(store.case, pipeline);

    if filler.has_guessed {
        note(
            "it turns integers into pointers, so each 64-bit integer in its buffers is an address",
        );
    } else if store.is_run && interfaces.iter().any(|interface| interface.computes_addresses) {
        let has_addresses = case.buffers.values().any(|buffer| !buffer.addresses.is_empty());
        if !has_addresses {
            let reason =
                "it has physical pointers that come from no buffer, so --run cannot set them";
            return Err(Unsupported(reason.into()));
        }
    }
    Ok(work)
}

fn reader<'a>(stage: &Stage, shader: &'a Shader, interface: &'a Interface) -> Reader<'a> {
    let is_for_addresses = |declared: OpCapability<'_>| {
        declared.capability() == Some(Capability::PhysicalStorageBufferAddresses)
    };

    Reader {
        interface,
        types: Blocks::of(&shader.module, &stage.specialization),
        has_addresses: shader.module.every().any(is_for_addresses),
    }
}

/// The addresses that the harness has put there stay.
fn put_in_given_data(case: &mut Case, pipeline: &Pipeline) {
    for (slot, given) in &case.data {
        let ids = match slot {
            Slot::PushConstants => Vec::from_iter(pipeline.push_constants),
            Slot::Binding(point) => {
                let descriptors =
                    pipeline.bindings.get(point).into_iter().flat_map(|one| &one.descriptors);
                descriptors.filter_map(|descriptor| descriptor.buffer).collect()
            }
        };

        for (_, buffer) in
            case.buffers.iter_mut().filter(|(id, one)| ids.contains(id) && one.element == WORDS)
        {
            let buffer = Arc::make_mut(buffer);
            let mut bytes = given.bytes.to_vec();
            bytes.resize(bytes.len().next_multiple_of(4).max(4), 0);

            buffer.addresses.retain(|&offset, _| offset + 8 <= bytes.len() as u64);
            buffer.contents = bytes.into();
        }
    }
}

fn add_work(
    store: &mut Store<'_>,
    pipeline: &mut Pipeline,
    interfaces: &[Interface],
    picture: Option<[u32; 2]>,
) -> Result<Work, Unsupported> {
    let groups = [u32::from(store.is_run); 3];

    match &mut pipeline.kind {
        PipelineKind::Compute => Ok(Work::Dispatch(groups)),
        PipelineKind::RayTracing(state) => {
            Ok(Work::TraceRays { tables: rays::add_tables(state, &pipeline.stages), size: groups })
        }
        PipelineKind::Graphics(state) => {
            state.target.size = picture.unwrap_or(SMALL_TARGET);
            state.viewport.viewports.clear();
            state.viewport.scissors.clear();
            draw::add_attachments(store, &mut state.target, interfaces)?;

            if all_kinds(&pipeline.stages).contains(Stages::MESH_EXT) {
                return Ok(Work::Dispatch(groups));
            }
            draw::add_draw(store, state)
        }
    }
}

fn clear(pipeline: PipelineId) -> Action {
    Action::Clear { pipeline, color: [Float(0.0); 4], depth: Float(1.0), stencil: 0 }
}

fn add_command(case: &mut Case, action: Action) {
    let id = CommandId(case.commands.len() as u32);
    case.commands.insert(id, Arc::new(Command { action, line: 0 }));
}
