//! Where a pipeline goes beyond a device's limits.

use ash::vk::{PhysicalDeviceLimits, ShaderStageFlags as Stages};
use reducer_passes::reflect::{DescriptorKind, Interface, Slot, Varying};

use super::adapter::Adapter;
use super::graphics;
use super::plan::Pipeline;

/// The name of a limit, what is needed, and what is allowed.
type Demand = (&'static str, u64, u32);

/// A clause for each limit that is exceeded.
pub fn exceeded(adapter: &Adapter, pipeline: &Pipeline) -> Vec<String> {
    let limits = &adapter.limits;
    let mut demands = of_layout(pipeline, limits);
    let mut clauses = Vec::new();
    for shader in &pipeline.shaders {
        demands.extend(of_stage(shader.stage, &shader.interface, limits));
        if shader.stage == Stages::VERTEX {
            let attributes = graphics::attributes(&shader.interface);
            let missing = attributes.iter().find(|attribute| !adapter.can_fetch(attribute.format));
            clauses.extend(missing.map(|attribute| {
                format!("the device lacks VK_FORMAT_{:?} for vertex inputs", attribute.format)
            }));
        }
    }
    let beyond = demands.into_iter().filter(|&(_, needed, allowed)| needed > allowed.into());
    clauses.extend(beyond.map(|(name, needed, allowed)| {
        format!("it needs {name} of {needed}, and the device has {allowed}")
    }));
    clauses
}

#[rustfmt::skip]
fn of_layout(pipeline: &Pipeline, limits: &PhysicalDeviceLimits) -> Vec<Demand> {
    use DescriptorKind::*;
    let count = |wanted: fn(DescriptorKind) -> bool| {
        let matching = pipeline.descriptors.iter().filter(|descriptor| wanted(descriptor.kind));
        matching.map(|descriptor| u64::from(descriptor.count)).sum()
    };
    let sets = pipeline.descriptors.last().map_or(0, |last| u64::from(last.set) + 1);
    vec![
        ("maxBoundDescriptorSets", sets, limits.max_bound_descriptor_sets),
        ("maxPushConstantsSize", pipeline.push_constant_bytes(), limits.max_push_constants_size),
        ("maxPerStageResources", count(|kind| kind != Sampler), limits.max_per_stage_resources),
        ("maxPerStageDescriptorUniformBuffers", count(|kind| kind == UniformBuffer),
            limits.max_per_stage_descriptor_uniform_buffers),
        ("maxPerStageDescriptorStorageBuffers", count(|kind| kind == StorageBuffer),
            limits.max_per_stage_descriptor_storage_buffers),
        ("maxPerStageDescriptorSamplers",
            count(|kind| matches!(kind, Sampler | CombinedImageSampler)),
            limits.max_per_stage_descriptor_samplers),
        ("maxPerStageDescriptorSampledImages",
            count(|kind| matches!(kind, SampledImage | CombinedImageSampler | UniformTexelBuffer)),
            limits.max_per_stage_descriptor_sampled_images),
        ("maxPerStageDescriptorStorageImages",
            count(|kind| matches!(kind, StorageImage | StorageTexelBuffer)),
            limits.max_per_stage_descriptor_storage_images),
        ("maxPerStageDescriptorInputAttachments",
            count(|kind| matches!(kind, InputAttachment { .. })),
            limits.max_per_stage_descriptor_input_attachments),
    ]
}

fn of_stage(stage: Stages, interface: &Interface, limits: &PhysicalDeviceLimits) -> Vec<Demand> {
    let (inputs, outputs) = (locations(&interface.inputs), locations(&interface.outputs));
    match stage {
        Stages::VERTEX => vec![
            ("maxVertexInputAttributes", inputs, limits.max_vertex_input_attributes),
            ("maxVertexOutputComponents", outputs * 4, limits.max_vertex_output_components),
        ],
        Stages::FRAGMENT => vec![
            ("maxFragmentInputComponents", inputs * 4, limits.max_fragment_input_components),
            ("maxColorAttachments", outputs, limits.max_color_attachments),
        ],
        _ => of_workgroup(interface, limits),
    }
}

fn of_workgroup(interface: &Interface, limits: &PhysicalDeviceLimits) -> Vec<Demand> {
    let size = interface.workgroup_size.unwrap_or([1; 3]).map(u64::from);
    let invocations = size.into_iter().fold(1, u64::saturating_mul);
    let shared = interface.workgroup_bytes;
    vec![
        ("maxComputeWorkGroupSize[0]", size[0], limits.max_compute_work_group_size[0]),
        ("maxComputeWorkGroupSize[1]", size[1], limits.max_compute_work_group_size[1]),
        ("maxComputeWorkGroupSize[2]", size[2], limits.max_compute_work_group_size[2]),
        ("maxComputeWorkGroupInvocations", invocations, limits.max_compute_work_group_invocations),
        ("maxComputeSharedMemorySize", shared, limits.max_compute_shared_memory_size),
    ]
}

fn locations(varyings: &[Varying]) -> u64 {
    varyings.iter().flat_map(|varying| &varying.slots).map(Slot::end).max().unwrap_or(0).into()
}
