//! The limits on a pipeline's layout.

use ash::vk::{
    DescriptorSetLayoutCreateFlags as SetFlags, DescriptorType as Kind, ShaderStageFlags as Stages,
};

use super::ledger::{Limit, Limits, limit};
use crate::case::{LayoutBinding, Pipeline, PipelineKind, PipelineLayout, SetLayout};

/// Kinds of descriptor that are counted together. Of each pair of limits, the first is for the
/// ordinary sets, and the second for all sets, if any may be updated after it is bound.
struct Class {
    kinds: &'static [Kind],
    of_stage: Option<[Limit; 2]>,
    of_layout: [Limit; 2],
}

#[rustfmt::skip]
const CLASSES: &[Class] = &[
    Class {
        kinds: &[Kind::SAMPLER, Kind::COMBINED_IMAGE_SAMPLER],
        of_stage: Some([limit!(max_per_stage_descriptor_samplers), limit!(vulkan_1_2.max_per_stage_descriptor_update_after_bind_samplers)]),
        of_layout: [limit!(max_descriptor_set_samplers), limit!(vulkan_1_2.max_descriptor_set_update_after_bind_samplers)],
    },
    Class {
        kinds: &[Kind::UNIFORM_BUFFER, Kind::UNIFORM_BUFFER_DYNAMIC],
        of_stage: Some([limit!(max_per_stage_descriptor_uniform_buffers), limit!(vulkan_1_2.max_per_stage_descriptor_update_after_bind_uniform_buffers)]),
        of_layout: [limit!(max_descriptor_set_uniform_buffers), limit!(vulkan_1_2.max_descriptor_set_update_after_bind_uniform_buffers)],
    },
    Class {
        kinds: &[Kind::UNIFORM_BUFFER_DYNAMIC],
        of_stage: None,
        of_layout: [limit!(max_descriptor_set_uniform_buffers_dynamic), limit!(vulkan_1_2.max_descriptor_set_update_after_bind_uniform_buffers_dynamic)],
    },
    Class {
        kinds: &[Kind::STORAGE_BUFFER, Kind::STORAGE_BUFFER_DYNAMIC],
        of_stage: Some([limit!(max_per_stage_descriptor_storage_buffers), limit!(vulkan_1_2.max_per_stage_descriptor_update_after_bind_storage_buffers)]),
        of_layout: [limit!(max_descriptor_set_storage_buffers), limit!(vulkan_1_2.max_descriptor_set_update_after_bind_storage_buffers)],
    },
    Class {
        kinds: &[Kind::STORAGE_BUFFER_DYNAMIC],
        of_stage: None,
        of_layout: [limit!(max_descriptor_set_storage_buffers_dynamic), limit!(vulkan_1_2.max_descriptor_set_update_after_bind_storage_buffers_dynamic)],
    },
    Class {
        kinds: &[Kind::COMBINED_IMAGE_SAMPLER, Kind::SAMPLED_IMAGE, Kind::UNIFORM_TEXEL_BUFFER],
        of_stage: Some([limit!(max_per_stage_descriptor_sampled_images), limit!(vulkan_1_2.max_per_stage_descriptor_update_after_bind_sampled_images)]),
        of_layout: [limit!(max_descriptor_set_sampled_images), limit!(vulkan_1_2.max_descriptor_set_update_after_bind_sampled_images)],
    },
    Class {
        kinds: &[Kind::STORAGE_IMAGE, Kind::STORAGE_TEXEL_BUFFER],
        of_stage: Some([limit!(max_per_stage_descriptor_storage_images), limit!(vulkan_1_2.max_per_stage_descriptor_update_after_bind_storage_images)]),
        of_layout: [limit!(max_descriptor_set_storage_images), limit!(vulkan_1_2.max_descriptor_set_update_after_bind_storage_images)],
    },
    Class {
        kinds: &[Kind::INPUT_ATTACHMENT],
        of_stage: Some([limit!(max_per_stage_descriptor_input_attachments), limit!(vulkan_1_2.max_per_stage_descriptor_update_after_bind_input_attachments)]),
        of_layout: [limit!(max_descriptor_set_input_attachments), limit!(vulkan_1_2.max_descriptor_set_update_after_bind_input_attachments)],
    },
    Class {
        kinds: &[Kind::INLINE_UNIFORM_BLOCK],
        of_stage: Some([limit!(inline_blocks.max_per_stage_descriptor_inline_uniform_blocks), limit!(inline_blocks.max_per_stage_descriptor_update_after_bind_inline_uniform_blocks)]),
        of_layout: [limit!(inline_blocks.max_descriptor_set_inline_uniform_blocks), limit!(inline_blocks.max_descriptor_set_update_after_bind_inline_uniform_blocks)],
    },
    Class {
        kinds: &[Kind::ACCELERATION_STRUCTURE_KHR],
        of_stage: Some([limit!(acceleration.max_per_stage_descriptor_acceleration_structures), limit!(acceleration.max_per_stage_descriptor_update_after_bind_acceleration_structures)]),
        of_layout: [limit!(acceleration.max_descriptor_set_acceleration_structures), limit!(acceleration.max_descriptor_set_update_after_bind_acceleration_structures)],
    },
];

/// What counts as a resource of a stage, besides colour attachments.
const RESOURCES: &[Kind] = &[
    Kind::COMBINED_IMAGE_SAMPLER,
    Kind::SAMPLED_IMAGE,
    Kind::STORAGE_IMAGE,
    Kind::UNIFORM_TEXEL_BUFFER,
    Kind::STORAGE_TEXEL_BUFFER,
    Kind::UNIFORM_BUFFER,
    Kind::STORAGE_BUFFER,
    Kind::UNIFORM_BUFFER_DYNAMIC,
    Kind::STORAGE_BUFFER_DYNAMIC,
    Kind::INPUT_ATTACHMENT,
];

const RESOURCE_LIMITS: [Limit; 2] =
    [limit!(max_per_stage_resources), limit!(vulkan_1_2.max_per_stage_update_after_bind_resources)];

pub fn add(limits: &mut Limits, pipeline: &Pipeline, layout: &PipelineLayout) {
    limits.at_most(limit!(max_bound_descriptor_sets), layout.sets.len() as u64);
    for range in &layout.push_constant_ranges {
        let end = u64::from(range.offset) + u64::from(range.size);
        limits.at_most(limit!(max_push_constants_size), end);
    }

    let all: Vec<_> = layout.sets.iter().flatten().collect();
    all.iter().for_each(|set| add_set(limits, set));

    let is_ordinary = |set: &&SetLayout| !set.flags.contains(SetFlags::UPDATE_AFTER_BIND_POOL);
    let ordinary: Vec<_> = all.iter().copied().filter(is_ordinary).collect();
    add_counts(limits, pipeline, &ordinary, |[ordinary, _]| ordinary);
    if ordinary.len() < all.len() {
        add_counts(limits, pipeline, &all, |[_, after_bind]| after_bind);
    }
}

fn add_set(limits: &mut Limits, set: &SetLayout) {
    if set.flags.contains(SetFlags::PUSH_DESCRIPTOR_KHR) {
        let count: u64 = set.bindings.values().map(descriptor_count).sum();
        limits.at_most(limit!(push_descriptors.max_push_descriptors), count);
    }

    for block in set.bindings.values().filter(|one| one.kind == Kind::INLINE_UNIFORM_BLOCK) {
        limits.at_most(limit!(inline_blocks.max_inline_uniform_block_size), block.count);
    }
}

fn add_counts(
    limits: &mut Limits,
    pipeline: &Pipeline,
    sets: &[&SetLayout],
    pick: fn([Limit; 2]) -> Limit,
) {
    let bindings = || sets.iter().flat_map(|set| set.bindings.values());
    let count = |kinds: &[Kind], stage: Stages| -> u64 {
        bindings()
            .filter(|binding| kinds.contains(&binding.kind) && binding.stages.contains(stage))
            .map(descriptor_count)
            .sum()
    };

    for class in CLASSES {
        limits.at_most(pick(class.of_layout), count(class.kinds, Stages::empty()));

        // The limit holds for each stage that the layout names, whether the pipeline has it or not.
        let Some(of_stage) = class.of_stage.map(pick) else { continue };
        let stages = (0..=Stages::CALLABLE_KHR.as_raw().ilog2()).map(|bit| 1 << bit);
        let most = stages.map(|stage| count(class.kinds, Stages::from_raw(stage))).max();
        limits.at_most(of_stage, most.unwrap_or(0));
    }

    for stage in &pipeline.stages {
        let attachments = match &pipeline.kind {
            PipelineKind::Graphics(state) if stage.kind == Stages::FRAGMENT => {
                state.target.colors.keys().last().map_or(0, |&last| u64::from(last) + 1)
            }
            _ => 0,
        };
        limits.at_most(pick(RESOURCE_LIMITS), count(RESOURCES, stage.kind) + attachments);
    }
}

/// The count of an inline block is its size.
fn descriptor_count(binding: &LayoutBinding) -> u64 {
    match binding.kind {
        Kind::INLINE_UNIFORM_BLOCK => 1,
        _ => binding.count.into(),
    }
}
