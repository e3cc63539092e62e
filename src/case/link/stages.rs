//! The kinds of stage, their order, and the interface of each.

use ash::vk::{DescriptorType, ShaderStageFlags as Stages};
use reducer_passes::ir::Module;
use reducer_passes::reflect::{self, DescriptorKind, EntryPoint, Interface, Unsupported};
use reducer_passes::spirv::ExecutionModel as Model;

use crate::case::{Case, Stage};

/// In the order in which they run.
const KINDS: [(Stages, &[Model], &str); 14] = [
    (Stages::COMPUTE, &[Model::GLCompute], "compute"),
    (Stages::VERTEX, &[Model::Vertex], "vertex"),
    (Stages::TESSELLATION_CONTROL, &[Model::TessellationControl], "tessellation control"),
    (Stages::TESSELLATION_EVALUATION, &[Model::TessellationEvaluation], "tessellation evaluation"),
    (Stages::GEOMETRY, &[Model::Geometry], "geometry"),
    (Stages::TASK_EXT, &[Model::TaskEXT, Model::TaskNV], "task"),
    (Stages::MESH_EXT, &[Model::MeshEXT, Model::MeshNV], "mesh"),
    (Stages::FRAGMENT, &[Model::Fragment], "fragment"),
    (Stages::RAYGEN_KHR, &[Model::RayGenerationKHR], "ray generation"),
    (Stages::MISS_KHR, &[Model::MissKHR], "miss"),
    (Stages::INTERSECTION_KHR, &[Model::IntersectionKHR], "intersection"),
    (Stages::ANY_HIT_KHR, &[Model::AnyHitKHR], "any-hit"),
    (Stages::CLOSEST_HIT_KHR, &[Model::ClosestHitKHR], "closest-hit"),
    (Stages::CALLABLE_KHR, &[Model::CallableKHR], "callable"),
];

const fn either(one: Stages, other: Stages) -> Stages {
    Stages::from_raw(one.as_raw() | other.as_raw())
}

pub const TESSELLATION: Stages =
    either(Stages::TESSELLATION_CONTROL, Stages::TESSELLATION_EVALUATION);
pub const VERTEX_PROCESSING: Stages =
    either(Stages::VERTEX, either(TESSELLATION, Stages::GEOMETRY));
pub const MESH_SHADING: Stages = either(Stages::TASK_EXT, Stages::MESH_EXT);
pub const HIT_GROUP: Stages =
    either(Stages::INTERSECTION_KHR, either(Stages::ANY_HIT_KHR, Stages::CLOSEST_HIT_KHR));
pub const RAY_TRACING: Stages =
    either(either(Stages::RAYGEN_KHR, Stages::CALLABLE_KHR), either(Stages::MISS_KHR, HIT_GROUP));

/// `None` for a stage that Vulkan does not have.
pub fn stage_kind(entry: &EntryPoint) -> Option<Stages> {
    let model = entry.stage?;
    KINDS.iter().find(|(_, models, _)| models.contains(&model)).map(|&(kind, ..)| kind)
}

pub fn stage_name(kind: Stages) -> &'static str {
    KINDS.get(place_in_order(kind)).map_or("unknown", |&(.., name)| name)
}

pub fn place_in_order(kind: Stages) -> usize {
    KINDS.iter().position(|&(known, ..)| known == kind).unwrap_or(KINDS.len())
}

pub fn all_kinds(stages: &[Stage]) -> Stages {
    stages.iter().fold(Stages::empty(), |all, stage| all | stage.kind)
}

/// Why these stages can be no part of one pipeline, if they cannot.
pub fn clash(stages: &[Stage]) -> Option<String> {
    let families = [
        Stages::COMPUTE,
        VERTEX_PROCESSING | Stages::FRAGMENT,
        MESH_SHADING | Stages::FRAGMENT,
        RAY_TRACING,
    ];

    for (place, one) in stages.iter().enumerate() {
        let name = stage_name(one.kind);
        for other in &stages[place + 1..] {
            if one.kind == other.kind && !RAY_TRACING.contains(one.kind) {
                return Some(format!("one pipeline cannot have two {name} stages"));
            } else if !families.iter().any(|family| family.contains(one.kind | other.kind)) {
                let other = stage_name(other.kind);
                return Some(format!("one pipeline cannot have both {name} and {other} stages"));
            }
        }
    }
    None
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

pub fn find_entry_point<'a>(case: &'a Case, stage: &Stage) -> Option<(&'a Module, EntryPoint)> {
    let module = &*case.shaders.get(&stage.shader)?.module;
    let is_named = |entry: &EntryPoint| {
        stage_kind(entry) == Some(stage.kind) && entry.name == stage.entry_point.as_bytes()
    };

    Some((module, reflect::entry_points(module).into_iter().find(is_named)?))
}

pub fn lacks_entry_point(stage: &Stage) -> String {
    format!("the {} stage has no entry point {:?}", stage_name(stage.kind), stage.entry_point)
}

/// With the stage's specialisation values.
pub fn interface_of(case: &Case, stage: &Stage) -> Result<Interface, Unsupported> {
    let (module, entry) =
        find_entry_point(case, stage).ok_or_else(|| Unsupported(lacks_entry_point(stage)))?;
    Interface::specialized(module, &entry, &stage.specialization)
}

pub fn interfaces_of(case: &Case, stages: &[Stage]) -> Result<Vec<Interface>, Unsupported> {
    stages.iter().map(|stage| interface_of(case, stage)).collect()
}
