//! The extensions and features that recorded state needs.

use ash::vk::{self, ImageLayout as L, PipelineStageFlags as P, StructureType as S};
use serde_json::Value;

use super::chain::structures;
use super::memory::structure_type;
use super::render_pass::{is_second_version, members};
use super::structures::{
    CLUSTER_ACCELERATION, CUSTOM_RESOLVE, DEPTH_CLAMP_CONTROL, LAYERED_DENSITY_MAP,
};
use crate::case::Extras;

use When::*;

enum When {
    Always,
    /// A field, at any depth, has this value.
    Is(&'static str, u64),
    /// It has another value.
    IsNot(&'static str, u64),
    /// The line is stippled, in this mode.
    Stippled(u64),
}

/// A name is an extension's if it starts with `VK_`, and else a feature's.
#[rustfmt::skip]
const BY_STRUCTURE: &[(S, &[(When, &str)])] = &[
    (S::GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT, &[(Always, "graphicsPipelineLibrary")]),
    (S::PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR, &[(Always, "maintenance5")]),
    (S::PIPELINE_ROBUSTNESS_CREATE_INFO_EXT, &[(Always, "pipelineRobustness")]),
    (S::PIPELINE_DISCARD_RECTANGLE_STATE_CREATE_INFO_EXT, &[(Always, "VK_EXT_discard_rectangles")]),
    (S::PIPELINE_FRAGMENT_SHADING_RATE_STATE_CREATE_INFO_KHR, &[
        (Always, "pipelineFragmentShadingRate")]),
    (S::RENDERING_ATTACHMENT_LOCATION_INFO_KHR, &[(Always, "dynamicRenderingLocalRead")]),
    (S::RENDERING_INPUT_ATTACHMENT_INDEX_INFO_KHR, &[(Always, "dynamicRenderingLocalRead")]),
    (CUSTOM_RESOLVE, &[(Always, "customResolve")]),
    (CLUSTER_ACCELERATION, &[(Always, "clusterAccelerationStructure")]),
    (LAYERED_DENSITY_MAP, &[(Always, "fragmentDensityMapLayered")]),

    (S::PIPELINE_VERTEX_INPUT_DIVISOR_STATE_CREATE_INFO_KHR, &[
        (Always, "vertexAttributeInstanceRateDivisor"),
        (Is("divisor", 0), "vertexAttributeInstanceRateZeroDivisor")]),
    (S::PIPELINE_VIEWPORT_DEPTH_CLIP_CONTROL_CREATE_INFO_EXT, &[(Always, "depthClipControl")]),
    (DEPTH_CLAMP_CONTROL, &[(Always, "depthClampControl")]),
    (S::PIPELINE_RASTERIZATION_DEPTH_CLIP_STATE_CREATE_INFO_EXT, &[(Always, "depthClipEnable")]),
    (S::PIPELINE_RASTERIZATION_STATE_STREAM_CREATE_INFO_EXT, &[(Always, "geometryStreams")]),
    (S::PIPELINE_RASTERIZATION_CONSERVATIVE_STATE_CREATE_INFO_EXT, &[
        (Always, "VK_EXT_conservative_rasterization")]),
    (S::PIPELINE_RASTERIZATION_LINE_STATE_CREATE_INFO_KHR, &[
        (Always, "VK_EXT_line_rasterization"),
        (Is("lineRasterizationMode", 1), "rectangularLines"),
        (Is("lineRasterizationMode", 2), "bresenhamLines"),
        (Is("lineRasterizationMode", 3), "smoothLines"),
        (Stippled(0), "stippledRectangularLines"),
        (Stippled(1), "stippledRectangularLines"),
        (Stippled(2), "stippledBresenhamLines"),
        (Stippled(3), "stippledSmoothLines")]),
    (S::PIPELINE_RASTERIZATION_PROVOKING_VERTEX_STATE_CREATE_INFO_EXT, &[
        (Always, "VK_EXT_provoking_vertex"),
        (Is("provokingVertexMode", 1), "provokingVertexLast")]),
    (S::DEPTH_BIAS_REPRESENTATION_INFO_EXT, &[
        (Always, "depthBiasControl"),
        (Is("depthBiasRepresentation", 1), "leastRepresentableValueForceUnormRepresentation"),
        (Is("depthBiasRepresentation", 2), "floatRepresentation"),
        (IsNot("depthBiasExact", 0), "depthBiasExact")]),
    (S::PIPELINE_SAMPLE_LOCATIONS_STATE_CREATE_INFO_EXT, &[(Always, "VK_EXT_sample_locations")]),
    (S::PIPELINE_COLOR_BLEND_ADVANCED_STATE_CREATE_INFO_EXT, &[
        (Always, "VK_EXT_blend_operation_advanced")]),
    (S::PIPELINE_COLOR_WRITE_CREATE_INFO_EXT, &[(Always, "colorWriteEnable")]),

    (S::SAMPLER_CUSTOM_BORDER_COLOR_CREATE_INFO_EXT, &[
        (Always, "customBorderColors"),
        (Is("format", 0), "customBorderColorWithoutFormat")]),
    (S::SAMPLER_BORDER_COLOR_COMPONENT_MAPPING_CREATE_INFO_EXT, &[(Always, "borderColorSwizzle")]),
    (S::SAMPLER_REDUCTION_MODE_CREATE_INFO, &[(IsNot("reductionMode", 0), "samplerFilterMinmax")]),
    (S::SAMPLER_YCBCR_CONVERSION_CREATE_INFO, &[(Always, "samplerYcbcrConversion")]),

    (S::RENDER_PASS_FRAGMENT_DENSITY_MAP_CREATE_INFO_EXT, &[(Always, "fragmentDensityMap")]),
    (S::RENDER_PASS_CREATION_CONTROL_EXT, &[(Always, "subpassMergeFeedback")]),
    (S::ATTACHMENT_DESCRIPTION_STENCIL_LAYOUT, &[(Always, "separateDepthStencilLayouts")]),
    (S::ATTACHMENT_REFERENCE_STENCIL_LAYOUT, &[(Always, "separateDepthStencilLayouts")]),
    (S::SUBPASS_DESCRIPTION_DEPTH_STENCIL_RESOLVE, &[(Always, "VK_KHR_depth_stencil_resolve")]),
    (S::FRAGMENT_SHADING_RATE_ATTACHMENT_INFO_KHR, &[(Always, "attachmentFragmentShadingRate")]),
    (S::MULTISAMPLED_RENDER_TO_SINGLE_SAMPLED_INFO_EXT, &[
        (Always, "multisampledRenderToSingleSampled")]),
    (S::SAMPLE_LOCATIONS_INFO_EXT, &[(Always, "VK_EXT_sample_locations")]),
    (S::MEMORY_BARRIER_2, &[(Always, "synchronization2")]),
];

const BY_LAYOUT: &[(L, &str)] = &[
    (L::DEPTH_ATTACHMENT_OPTIMAL, "separateDepthStencilLayouts"),
    (L::DEPTH_READ_ONLY_OPTIMAL, "separateDepthStencilLayouts"),
    (L::STENCIL_ATTACHMENT_OPTIMAL, "separateDepthStencilLayouts"),
    (L::STENCIL_READ_ONLY_OPTIMAL, "separateDepthStencilLayouts"),
    (L::ATTACHMENT_OPTIMAL, "synchronization2"),
    (L::READ_ONLY_OPTIMAL, "synchronization2"),
    (L::ATTACHMENT_FEEDBACK_LOOP_OPTIMAL_EXT, "attachmentFeedbackLoopLayout"),
    (L::RENDERING_LOCAL_READ_KHR, "dynamicRenderingLocalRead"),
];

/// A dependency may name a stage only if it is enabled.
const BY_STAGE: &[(P, &str)] = &[
    (P::TESSELLATION_CONTROL_SHADER, "tessellationShader"),
    (P::TESSELLATION_EVALUATION_SHADER, "tessellationShader"),
    (P::GEOMETRY_SHADER, "geometryShader"),
    (P::TASK_SHADER_EXT, "taskShader"),
    (P::MESH_SHADER_EXT, "meshShader"),
    (P::TRANSFORM_FEEDBACK_EXT, "transformFeedback"),
    (P::CONDITIONAL_RENDERING_EXT, "conditionalRendering"),
    (P::FRAGMENT_DENSITY_PROCESS_EXT, "fragmentDensityMap"),
    (P::FRAGMENT_SHADING_RATE_ATTACHMENT_KHR, "attachmentFragmentShadingRate"),
    (P::RAY_TRACING_SHADER_KHR, "rayTracingPipeline"),
];

/// The device extensions and features, by name, that recorded state needs.
#[derive(Default)]
pub struct RecordedNeeds {
    pub extensions: Vec<&'static str>,
    pub features: Vec<&'static str>,
}

impl RecordedNeeds {
    pub fn of_extras(extras: &Extras) -> Self {
        let mut needs = Self::default();
        structures(extras).for_each(|link| needs.add_structure(&link));
        needs
    }

    /// JSON that is malformed needs nothing: it is refused when the pass is made.
    pub fn of_render_pass(json: &str) -> Self {
        let info = serde_json::from_str(json).unwrap_or(Value::Null);
        let mut needs = Self::default();
        if is_second_version(&info) {
            needs.add("VK_KHR_create_renderpass2");
        }

        members(&info).into_iter().for_each(|(name, value)| needs.add_member(name, value));
        needs
    }

    fn add(&mut self, name: &'static str) {
        let names = if name.starts_with("VK_") { &mut self.extensions } else { &mut self.features };
        names.push(name);
    }

    fn add_structure(&mut self, link: &Value) {
        let rows = BY_STRUCTURE.iter().filter(|(kind, _)| Some(*kind) == structure_type(link));
        let members = members(link);
        let values =
            |field| members.iter().filter(move |(name, _)| *name == field).map(|one| one.1);

        for &(ref when, name) in rows.flat_map(|(_, needs)| *needs) {
            let applies = match *when {
                Always => true,
                Is(field, wanted) => values(field).any(|value| *value == wanted),
                IsNot(field, usual) => values(field).any(|value| *value != usual),
                Stippled(mode) => {
                    link["stippledLineEnable"] == vk::TRUE && link["lineRasterizationMode"] == mode
                }
            };
            if applies {
                self.add(name);
            }
        }
    }

    /// Of a render pass or any part of it.
    fn add_member(&mut self, name: &str, value: &Value) {
        let elements = || value.as_array().into_iter().flatten();
        match name {
            "pNext" => elements().for_each(|link| self.add_structure(link)),
            "viewMask" if *value != 0 => self.add("multiview"),
            "viewMasks" if elements().any(|mask| *mask != 0) => self.add("multiview"),
            "layout" | "initialLayout" | "finalLayout" => {
                let rows = BY_LAYOUT.iter().filter(|(layout, _)| *value == layout.as_raw());
                rows.for_each(|(_, name)| self.add(name));
            }
            "loadOp" | "stencilLoadOp" if *value == vk::AttachmentLoadOp::NONE_KHR.as_raw() => {
                self.add("VK_EXT_load_store_op_none");
            }
            "srcStageMask" | "dstStageMask" if *value == 0 => self.add("synchronization2"),
            "srcStageMask" | "dstStageMask" => {
                let stages = P::from_raw(value.as_u64().unwrap_or(0) as u32);
                let rows = BY_STAGE.iter().filter(|(stage, _)| stages.contains(*stage));
                rows.for_each(|(_, name)| self.add(name));
            }
            _ => {}
        }
    }
}
