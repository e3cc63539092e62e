//! What the flags, the stages and the layout of a pipeline need.

use ash::vk::{
    DescriptorBindingFlags as BindingFlags, DescriptorSetLayoutCreateFlags as SetFlags,
    DescriptorType, PipelineCreateFlags as Flags, PipelineLayoutCreateFlags,
    PipelineShaderStageCreateFlags as StageFlags, ShaderStageFlags as Stages,
};

use super::demands::Demands;
use crate::case::{LayoutBinding, Pipeline, PipelineKind, PipelineLayout, Stage};

#[rustfmt::skip]
const PIPELINE_FLAGS: &[(u32, &str)] = &[
    (Flags::FAIL_ON_PIPELINE_COMPILE_REQUIRED.as_raw(), "pipelineCreationCacheControl"),
    (Flags::EARLY_RETURN_ON_FAILURE.as_raw(), "pipelineCreationCacheControl"),
    (Flags::CAPTURE_STATISTICS_KHR.as_raw(), "pipelineExecutableInfo"),
    (Flags::CAPTURE_INTERNAL_REPRESENTATIONS_KHR.as_raw(), "pipelineExecutableInfo"),
    (Flags::LIBRARY_KHR.as_raw(), "VK_KHR_pipeline_library"),
    (Flags::LINK_TIME_OPTIMIZATION_EXT.as_raw(), "graphicsPipelineLibrary"),
    (Flags::RETAIN_LINK_TIME_OPTIMIZATION_INFO_EXT.as_raw(), "graphicsPipelineLibrary"),
    (Flags::RAY_TRACING_SKIP_TRIANGLES_KHR.as_raw(), "rayTraversalPrimitiveCulling"),
    (Flags::RAY_TRACING_SKIP_AABBS_KHR.as_raw(), "rayTraversalPrimitiveCulling"),
    (Flags::RAY_TRACING_SHADER_GROUP_HANDLE_CAPTURE_REPLAY_KHR.as_raw(), "rayTracingPipelineShaderGroupHandleCaptureReplay"),
    (Flags::RAY_TRACING_ALLOW_MOTION_NV.as_raw(), "rayTracingMotionBlur"),
    (Flags::RAY_TRACING_OPACITY_MICROMAP_EXT.as_raw(), "micromap"),
    (Flags::INDIRECT_BINDABLE_NV.as_raw(), "deviceGeneratedCommandsNV"),
    (Flags::DESCRIPTOR_BUFFER_EXT.as_raw(), "descriptorBuffer"),
    (Flags::RENDERING_FRAGMENT_SHADING_RATE_ATTACHMENT_KHR.as_raw(), "attachmentFragmentShadingRate"),
    (Flags::RENDERING_FRAGMENT_DENSITY_MAP_ATTACHMENT_EXT.as_raw(), "fragmentDensityMap"),
    (Flags::COLOR_ATTACHMENT_FEEDBACK_LOOP_EXT.as_raw(), "attachmentFeedbackLoopLayout"),
    (Flags::DEPTH_STENCIL_ATTACHMENT_FEEDBACK_LOOP_EXT.as_raw(), "attachmentFeedbackLoopLayout"),
    (Flags::NO_PROTECTED_ACCESS_EXT.as_raw(), "pipelineProtectedAccess"),
    (Flags::PROTECTED_ACCESS_ONLY_EXT.as_raw(), "pipelineProtectedAccess"),
];

const STAGE_FLAGS: &[(u32, &str)] = &[
    (StageFlags::ALLOW_VARYING_SUBGROUP_SIZE.as_raw(), "subgroupSizeControl"),
    (StageFlags::REQUIRE_FULL_SUBGROUPS.as_raw(), "computeFullSubgroups"),
];

const SET_FLAGS: &[(u32, &str)] = &[
    (SetFlags::PUSH_DESCRIPTOR_KHR.as_raw(), "VK_KHR_push_descriptor"),
    (SetFlags::DESCRIPTOR_BUFFER_EXT.as_raw(), "descriptorBuffer"),
    (SetFlags::EMBEDDED_IMMUTABLE_SAMPLERS_EXT.as_raw(), "descriptorBuffer"),
    (SetFlags::HOST_ONLY_POOL_EXT.as_raw(), "mutableDescriptorType"),
    (SetFlags::INDIRECT_BINDABLE_NV.as_raw(), "deviceGeneratedCompute"),
    (SetFlags::PER_STAGE_NV.as_raw(), "perStageDescriptorSet"),
];

#[rustfmt::skip]
const BINDING_FLAGS: &[(u32, &str)] = &[
    (BindingFlags::UPDATE_UNUSED_WHILE_PENDING.as_raw(), "descriptorBindingUpdateUnusedWhilePending"),
    (BindingFlags::PARTIALLY_BOUND.as_raw(), "descriptorBindingPartiallyBound"),
    (BindingFlags::VARIABLE_DESCRIPTOR_COUNT.as_raw(), "descriptorBindingVariableDescriptorCount"),
];

pub(super) fn add_pipeline(demands: &mut Demands, pipeline: &Pipeline) {
    demands.for_flags(pipeline.flags.as_raw(), PIPELINE_FLAGS, "a pipeline's flag");
    pipeline.stages.iter().for_each(|stage| add_stage(demands, stage));

    if !pipeline.libraries.is_empty() {
        demands.extension("VK_KHR_pipeline_library", "a pipeline library");
    }

    match pipeline.kind {
        PipelineKind::Compute => {}
        PipelineKind::Graphics(_) => {
            let has_library =
                pipeline.flags.contains(Flags::LIBRARY_KHR) || !pipeline.libraries.is_empty();
            demands.feature_if(has_library, "graphicsPipelineLibrary", "a pipeline library");
        }
        PipelineKind::RayTracing(_) => {
            demands.feature("rayTracingPipeline", "a ray-tracing pipeline");
        }
    }
}

fn add_stage(demands: &mut Demands, stage: &Stage) {
    demands.for_flags(stage.flags.as_raw(), STAGE_FLAGS, "a stage's flag");

    let has_subgroup_size = stage.subgroup_size.is_some();
    demands.feature_if(has_subgroup_size, "subgroupSizeControl", "a required subgroup size");

    match stage.kind {
        Stages::TESSELLATION_CONTROL | Stages::TESSELLATION_EVALUATION => {
            demands.feature("tessellationShader", "a tessellation stage");
        }
        Stages::GEOMETRY => demands.feature("geometryShader", "a geometry stage"),
        _ => {}
    }
}

pub(super) fn add_layout(demands: &mut Demands, layout: &PipelineLayout) {
    let is_partial = layout.flags.contains(PipelineLayoutCreateFlags::INDEPENDENT_SETS_EXT)
        || layout.sets.contains(&None);
    demands.feature_if(is_partial, "graphicsPipelineLibrary", "a layout with independent sets");

    for set in layout.sets.iter().flatten() {
        demands.for_flags(set.flags.as_raw(), SET_FLAGS, "a set layout's flag");

        let is_pushed_to_buffer =
            set.flags.contains(SetFlags::PUSH_DESCRIPTOR_KHR | SetFlags::DESCRIPTOR_BUFFER_EXT);
        demands.feature_if(
            is_pushed_to_buffer,
            "descriptorBufferPushDescriptors",
            "a set layout's flag",
        );

        set.bindings.values().for_each(|binding| add_binding(demands, binding));
    }
}

fn add_binding(demands: &mut Demands, binding: &LayoutBinding) {
    demands.for_flags(binding.flags.as_raw(), BINDING_FLAGS, "a binding's flag");

    for &kind in binding.mutable_kinds.iter().chain([&binding.kind]) {
        if let Some(name) = needed_for_kind(kind) {
            demands.named(name, &format!("a descriptor of type {kind:?}"));
        }
        if binding.flags.contains(BindingFlags::UPDATE_AFTER_BIND)
            && let Some(stem) = update_after_bind_stem(kind)
        {
            demands.feature(&format!("descriptorBinding{stem}UpdateAfterBind"), "a binding's flag");
        }
    }
}

fn needed_for_kind(kind: DescriptorType) -> Option<&'static str> {
    Some(match kind {
        DescriptorType::INLINE_UNIFORM_BLOCK => "inlineUniformBlock",
        DescriptorType::ACCELERATION_STRUCTURE_KHR => "accelerationStructure",
        DescriptorType::ACCELERATION_STRUCTURE_NV => "VK_NV_ray_tracing",
        DescriptorType::MUTABLE_EXT => "mutableDescriptorType",
        DescriptorType::SAMPLE_WEIGHT_IMAGE_QCOM => "textureSampleWeighted",
        DescriptorType::BLOCK_MATCH_IMAGE_QCOM => "textureBlockMatch",
        _ => return None,
    })
}

fn update_after_bind_stem(kind: DescriptorType) -> Option<&'static str> {
    Some(match kind {
        DescriptorType::SAMPLER
        | DescriptorType::COMBINED_IMAGE_SAMPLER
        | DescriptorType::SAMPLED_IMAGE => "SampledImage",
        DescriptorType::STORAGE_IMAGE => "StorageImage",
        DescriptorType::UNIFORM_TEXEL_BUFFER => "UniformTexelBuffer",
        DescriptorType::STORAGE_TEXEL_BUFFER => "StorageTexelBuffer",
        DescriptorType::UNIFORM_BUFFER => "UniformBuffer",
        DescriptorType::STORAGE_BUFFER => "StorageBuffer",
        DescriptorType::INLINE_UNIFORM_BLOCK => "InlineUniformBlock",
        DescriptorType::ACCELERATION_STRUCTURE_KHR => "AccelerationStructure",
        _ => return None,
    })
}
