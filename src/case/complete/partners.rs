//! Finds or writes the stages that a pipeline lacks.

use std::sync::Arc;

use ash::vk::ShaderStageFlags as Stages;
use reducer_passes::ir::Module;
use reducer_passes::reflect::{self, Interface, Neighbours, Rate, Unsupported};
use reducer_passes::spirv::ExecutionModel as Model;

use crate::case::link::{
    MESH_SHADING, RAY_TRACING, TESSELLATION, VERTEX_PROCESSING, all_kinds, interfaces_of,
    place_in_order, stage_name, stages_of_module,
};
use crate::case::{Author, Case, Shader, ShaderId, Stage};

/// The stages of the modules that the user gave as partners.
pub fn given(case: &Case) -> Result<Vec<Stage>, Unsupported> {
    let mut stages = Vec::new();

    for (&id, shader) in &case.shaders {
        if shader.author == Author::Partner {
            stages.extend(stages_of_module(case, id, shader, "the partner", &|_| {})?);
        }
    }
    Ok(stages)
}

/// In order. The modules that it writes are added to the case.
pub fn with_partners(
    case: &mut Case,
    mut stages: Vec<Stage>,
    given: &[Stage],
) -> Result<Vec<Stage>, Unsupported> {
    let missing = missing_kinds(all_kinds(&stages), &interfaces_of(case, &stages)?);

    let offered = |&kind: &Stages| given.iter().find(|stage| stage.kind == kind).cloned();
    let (taken, to_write): (Vec<_>, Vec<_>) =
        missing.into_iter().partition(|kind| offered(kind).is_some());
    if let ([], [kind, ..], [_, ..]) = (&taken[..], &to_write[..], given) {
        return Err(Unsupported(format!("the partner has no {} entry point", stage_name(*kind))));
    }
    stages.extend(taken.iter().filter_map(offered));
    stages.sort_by_key(|stage| place_in_order(stage.kind));

    for kind in to_write {
        let place =
            stages.partition_point(|other| place_in_order(other.kind) < place_in_order(kind));
        let module = write(kind, place, &interfaces_of(case, &stages)?)?;
        stages.insert(place, add_stage(case, kind, module));
    }
    Ok(stages)
}

/// In the order in which to write them, so that each finds the neighbours that it depends on.
fn missing_kinds(present: Stages, interfaces: &[Interface]) -> Vec<Stages> {
    let mut inputs = interfaces.iter().flat_map(|interface| &interface.inputs);
    let needs_mesh = present.intersects(MESH_SHADING)
        || !present.intersects(VERTEX_PROCESSING) && inputs.any(|one| one.rate == Rate::Primitive);

    let mut needed = Vec::new();
    if present.intersects(RAY_TRACING) {
        needed.push(Stages::RAYGEN_KHR);
    } else if needs_mesh {
        let takes_payload = interfaces.iter().any(|interface| interface.payload.is_some());
        needed.extend(takes_payload.then_some(Stages::TASK_EXT));
        needed.extend([Stages::MESH_EXT, Stages::FRAGMENT]);
    } else if present != Stages::COMPUTE {
        if present.intersects(TESSELLATION) {
            needed.extend([Stages::TESSELLATION_CONTROL, Stages::TESSELLATION_EVALUATION]);
        }
        needed.extend([Stages::VERTEX, Stages::FRAGMENT]);
    }

    needed.retain(|&kind| !present.contains(kind));
    needed
}

/// `place` is where it will stand among `others`.
fn write(kind: Stages, place: usize, others: &[Interface]) -> Result<Module, Unsupported> {
    let (before, after) = others.split_at(place);
    let neighbours = Neighbours { before: before.last(), after: after.first() };
    let is_nvidia = |stage: &Interface| matches!(stage.stage, Some(Model::TaskNV | Model::MeshNV));

    let model = match kind {
        Stages::RAYGEN_KHR => return Ok(reflect::ray_generation_partner(others)),
        Stages::VERTEX => Some(Model::Vertex),
        Stages::TESSELLATION_CONTROL => Some(Model::TessellationControl),
        Stages::TESSELLATION_EVALUATION => Some(Model::TessellationEvaluation),
        Stages::FRAGMENT => Some(Model::Fragment),
        _ if others.iter().any(is_nvidia) => None,
        Stages::TASK_EXT => Some(Model::TaskEXT),
        _ => Some(Model::MeshEXT),
    };

    model.and_then(|model| reflect::partner(model, neighbours)).ok_or_else(|| {
        let name = stage_name(kind);
        Unsupported(format!("it needs a {name} stage for SPV_NV_mesh_shader; give that module too"))
    })
}

fn add_stage(case: &mut Case, kind: Stages, module: Module) -> Stage {
    let id = case.shaders.last_key_value().map_or(0, |(last, _)| last.0 + 1);
    let name = format!("{}_partner_{id}", stage_name(kind).replace(' ', "_"));

    let shader = Shader { name, module: Arc::new(module), author: Author::Partner };
    case.shaders.insert(ShaderId(id), Arc::new(shader));
    Stage { kind, shader: ShaderId(id), entry_point: "main".into(), ..Stage::default() }
}
