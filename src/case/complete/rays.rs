//! The groups and tables of a ray-tracing pipeline, and a scene for its rays to hit.

use std::sync::Arc;

use ash::vk::{self, ShaderStageFlags as Stages};
use reducer_passes::reflect::Interface;

use crate::case::link::HIT_GROUP;
use crate::case::{
    AccelerationContents, AccelerationStructure, AccelerationStructureId, Case, Float, Geometry,
    GeometryInstance, RayTracingState, ShaderGroup, Stage,
};

/// In the order in which a command names them.
const TABLES: [(&str, Stages); 4] = [
    ("ray_generation_table", Stages::RAYGEN_KHR),
    ("miss_table", Stages::MISS_KHR),
    ("hit_table", HIT_GROUP),
    ("callable_table", Stages::CALLABLE_KHR),
];

/// The first hit group has the first stage of each kind, the second group the second, and so on.
pub fn state(stages: &[Stage], interfaces: &[Interface]) -> RayTracingState {
    let (mut general, mut hits) = (Vec::new(), Vec::<Vec<usize>>::new());

    for (place, stage) in stages.iter().enumerate() {
        let rank = stages[..place].iter().filter(|earlier| earlier.kind == stage.kind).count();
        if !HIT_GROUP.contains(stage.kind) {
            general.push(vec![place]);
        } else if let Some(group) = hits.get_mut(rank) {
            group.push(place);
        } else {
            hits.push(vec![place]);
        }
    }

    let groups = general.into_iter().chain(hits).enumerate();
    let traces_again = |(stage, interface): (&Stage, &Interface)| {
        stage.kind != Stages::RAYGEN_KHR && interface.traces_rays
    };
    RayTracingState {
        groups: groups
            .map(|(place, stages)| ShaderGroup { name: group_name(place), stages })
            .collect(),
        max_recursion_depth: if stages.iter().zip(interfaces).any(traces_again) { 2 } else { 1 },
        ..RayTracingState::default()
    }
}

fn group_name(place: usize) -> String {
    format!("group_{place}")
}

/// Puts each group in the table for its kind, and returns the names of the tables that have any.
pub fn add_tables(state: &mut RayTracingState, stages: &[Stage]) -> [Option<String>; 4] {
    for (place, group) in state.groups.iter_mut().enumerate() {
        group.name = group_name(place);
    }

    TABLES.map(|(table, kinds)| {
        let belongs = |group: &&ShaderGroup| {
            let first = group.stages.first().and_then(|&place| stages.get(place));
            first.map_or(kinds == HIT_GROUP, |stage| kinds.contains(stage.kind))
        };
        let names: Vec<_> =
            state.groups.iter().filter(belongs).map(|group| group.name.clone()).collect();

        (!names.is_empty()).then(|| {
            state.binding_tables.insert(table.into(), names);
            table.into()
        })
    })
}

/// A large triangle across the z axis, or a box around the origin for an intersection shader.
pub fn add_scene(case: &mut Case, is_procedural: bool) -> AccelerationStructureId {
    let (kind, coordinates): (_, &[f32]) = if is_procedural {
        (vk::GeometryTypeKHR::AABBS, &[-2.0, -2.0, -0.5, 2.0, 2.0, 0.5])
    } else {
        (vk::GeometryTypeKHR::TRIANGLES, &[-2.0, -2.0, 0.5, 8.0, -2.0, 0.5, -2.0, 8.0, 0.5])
    };
    let coordinates = coordinates.iter().copied().map(Float).collect();
    let geometry = Geometry { kind, flags: vk::GeometryFlagsKHR::empty(), coordinates };

    let instance = GeometryInstance {
        bottom_level: add(case, "geometry", AccelerationContents::Geometries(vec![geometry])),
        transform: std::array::from_fn(|place| Float(f32::from(place / 4 == place % 4))),
        custom_index: 0,
        mask: 0xff,
        hit_group_offset: 0,
        flags: vk::GeometryInstanceFlagsKHR::empty(),
    };
    add(case, "scene", AccelerationContents::Instances(vec![instance]))
}

fn add(case: &mut Case, role: &str, contents: AccelerationContents) -> AccelerationStructureId {
    let id = AccelerationStructureId(case.acceleration_structures.len() as u32);
    let structure = AccelerationStructure { name: format!("{role}_{}", id.0), contents };

    case.acceleration_structures.insert(id, Arc::new(structure));
    id
}
