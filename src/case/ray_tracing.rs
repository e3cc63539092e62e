//! The state of a ray-tracing pipeline, and the scenes that it traces.

use std::collections::{BTreeMap, BTreeSet};

use ash::vk;

use super::value::{AccelerationStructureId, Float};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct RayTracingState {
    pub groups: Vec<ShaderGroup>,
    /// The names of the groups in each table. A group may be a library's.
    pub binding_tables: BTreeMap<String, Vec<String>>,
    pub max_recursion_depth: u32,
    /// The largest payload and hit attribute, for a pipeline that is or links a library.
    pub library_interface: Option<[u32; 2]>,
    pub dynamic_states: BTreeSet<vk::DynamicState>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ShaderGroup {
    pub name: String,
    /// Places in the pipeline's `stages`: one general stage, or those of a hit group.
    pub stages: Vec<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AccelerationStructure {
    pub name: String,
    pub contents: AccelerationContents,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum AccelerationContents {
    Geometries(Vec<Geometry>),
    Instances(Vec<GeometryInstance>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Geometry {
    /// Triangles of nine coordinates each, or boxes of six.
    pub kind: vk::GeometryTypeKHR,
    pub flags: vk::GeometryFlagsKHR,
    pub coordinates: Vec<Float>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct GeometryInstance {
    pub bottom_level: AccelerationStructureId,
    /// Three rows of four.
    pub transform: [Float; 12],
    pub custom_index: u32,
    pub mask: u8,
    pub hit_group_offset: u32,
    pub flags: vk::GeometryInstanceFlagsKHR,
}
