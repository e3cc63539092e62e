//! A pipeline: its stages, its layout, and what is bound to it.

use std::collections::BTreeMap;

use ash::vk;

use super::graphics::GraphicsState;
use super::ray_tracing::RayTracingState;
use super::value::{AccelerationStructureId, BufferId, Extras, PipelineId, SamplerId, ShaderId};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Pipeline {
    pub name: String,
    pub flags: vk::PipelineCreateFlags,
    pub kind: PipelineKind,
    pub stages: Vec<Stage>,
    /// An archive's. Without one, the layout follows from `bindings` and `push_constants`.
    pub layout: Option<PipelineLayout>,
    pub bindings: BTreeMap<BindingPoint, Binding>,
    pub push_constants: Option<BufferId>,
    /// The pipeline libraries that it links.
    pub libraries: Vec<PipelineId>,
    /// The earlier pipeline that it derives from. Once that is gone from the case it is an ordinary
    /// pipeline, so `flags` never has `DERIVATIVE`.
    pub base: Option<PipelineId>,
    pub extras: Extras,
}

impl Pipeline {
    /// The key of the extra that says which parts of a graphics pipeline a library is. Unlike other
    /// extras it cannot be dropped.
    pub const LIBRARY_PARTS: &str = "GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT";

    /// The parts of the graphics state that are its own. Vulkan ignores the rest.
    pub fn own_parts(&self) -> vk::GraphicsPipelineLibraryFlagsEXT {
        let is_whole =
            self.libraries.is_empty() && !self.flags.contains(vk::PipelineCreateFlags::LIBRARY_KHR);
        let stated = self.extras.get(Self::LIBRARY_PARTS).and_then(|json| {
            serde_json::from_str::<serde_json::Value>(json).ok()?["flags"].as_u64()
        });
        let all_four = 0b1111;
        let parts = stated.unwrap_or(if is_whole { all_four } else { 0 });
        vk::GraphicsPipelineLibraryFlagsEXT::from_raw(parts as u32)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum PipelineKind {
    #[default]
    Compute,
    Graphics(Box<GraphicsState>),
    RayTracing(Box<RayTracingState>),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Stage {
    /// One bit.
    pub kind: vk::ShaderStageFlags,
    pub shader: ShaderId,
    pub entry_point: String,
    /// Each constant's bytes, by its `SpecId`.
    pub specialization: BTreeMap<u32, Vec<u8>>,
    pub flags: vk::PipelineShaderStageCreateFlags,
    pub subgroup_size: Option<SubgroupSize>,
    pub extras: Extras,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SubgroupSize {
    Exactly(u32),
    /// The device's.
    Smallest,
    Largest,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BindingPoint {
    pub set: u32,
    pub binding: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Binding {
    pub kind: vk::DescriptorType,
    /// More than one for an array.
    pub descriptors: Vec<BoundDescriptor>,
}

/// What the kind of descriptor does not use is left at its default.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct BoundDescriptor {
    pub buffer: Option<BufferId>,
    pub sampler: Option<SamplerId>,
    pub acceleration_structure: Option<AccelerationStructureId>,
    pub offset: u64,
    /// `None` is the rest of the buffer.
    pub range: Option<u64>,
    pub dynamic_offset: u32,
    pub base_mip_level: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct PipelineLayout {
    pub flags: vk::PipelineLayoutCreateFlags,
    /// A library may leave a set out.
    pub sets: Vec<Option<SetLayout>>,
    pub push_constant_ranges: Vec<PushConstantRange>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct SetLayout {
    pub flags: vk::DescriptorSetLayoutCreateFlags,
    pub bindings: BTreeMap<u32, LayoutBinding>,
    pub extras: Extras,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct LayoutBinding {
    pub kind: vk::DescriptorType,
    pub count: u32,
    pub stages: vk::ShaderStageFlags,
    pub flags: vk::DescriptorBindingFlags,
    pub immutable_samplers: Vec<SamplerId>,
    /// What a mutable descriptor may be.
    pub mutable_kinds: Vec<vk::DescriptorType>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct PushConstantRange {
    pub stages: vk::ShaderStageFlags,
    pub offset: u32,
    pub size: u32,
}
