//! The hash of a `pNext` chain.

use ash::vk::{
    self, DynamicState as D, GraphicsPipelineLibraryFlagsEXT as Parts, StructureType as S,
};
use serde_json::Value;

use super::super::fields::{as_uint, items, structure_type};
use super::super::rules::meaningful_flags;
use super::hasher::{Hasher, is_set};

/// A structure that is newer than this code.
#[derive(Debug)]
pub struct Unknown(pub S);

// These are newer than `ash`.
const BINDING_MAPPINGS: S = S::from_raw(1_000_135_006);
const CLUSTER_ACCELERATION: S = S::from_raw(1_000_569_007);
const MAINTENANCE_8_FEATURES: S = S::from_raw(1_000_574_000);
const DEPTH_CLAMP_CONTROL: S = S::from_raw(1_000_582_001);
const LAYERED_DENSITY_MAP: S = S::from_raw(1_000_611_002);
const CUSTOM_RESOLVE: S = S::from_raw(1_000_628_002);
const DEPTH_CLAMP_RANGE: D = D::from_raw(1_000_582_000);

/// Structures that are hashed as a row of integers.
#[rustfmt::skip]
const PLAIN: &[(S, &str)] = &[
    (S::ATTACHMENT_DESCRIPTION_STENCIL_LAYOUT, "stencilInitialLayout stencilFinalLayout"),
    (S::ATTACHMENT_REFERENCE_STENCIL_LAYOUT, "stencilLayout"),
    (S::GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT, "flags"),
    (S::MULTISAMPLED_RENDER_TO_SINGLE_SAMPLED_INFO_EXT,
        "multisampledRenderToSingleSampledEnable rasterizationSamples"),
    (S::PIPELINE_ROBUSTNESS_CREATE_INFO_EXT, "images vertexInputs uniformBuffers storageBuffers"),
    (S::PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO, "requiredSubgroupSize"),
    (S::RENDER_PASS_CREATION_CONTROL_EXT, "disallowMerging"),
    (S::SAMPLER_REDUCTION_MODE_CREATE_INFO, "reductionMode"),
    (CLUSTER_ACCELERATION, "allowClusterAccelerationStructure"),
    (LAYERED_DENSITY_MAP, "maxFragmentDensityMapLayers"),

    (S::PHYSICAL_DEVICE_DESCRIPTOR_BUFFER_FEATURES_EXT,
        "descriptorBuffer descriptorBufferCaptureReplay descriptorBufferImageLayoutIgnored \
         descriptorBufferPushDescriptors"),
    (S::PHYSICAL_DEVICE_FRAGMENT_SHADING_RATE_ENUMS_FEATURES_NV,
        "noInvocationFragmentShadingRates fragmentShadingRateEnums \
         supersampleFragmentShadingRates"),
    (S::PHYSICAL_DEVICE_FRAGMENT_SHADING_RATE_FEATURES_KHR,
        "pipelineFragmentShadingRate primitiveFragmentShadingRate attachmentFragmentShadingRate"),
    (S::PHYSICAL_DEVICE_IMAGE_2D_VIEW_OF_3D_FEATURES_EXT, "image2DViewOf3D sampler2DViewOf3D"),
    (S::PHYSICAL_DEVICE_IMAGE_ROBUSTNESS_FEATURES, "robustImageAccess"),
    (S::PHYSICAL_DEVICE_MESH_SHADER_FEATURES_EXT,
        "taskShader meshShader multiviewMeshShader primitiveFragmentShadingRateMeshShader \
         meshShaderQueries"),
    (S::PHYSICAL_DEVICE_MESH_SHADER_FEATURES_NV, "taskShader meshShader"),
    (S::PHYSICAL_DEVICE_PIPELINE_ROBUSTNESS_FEATURES_EXT, "pipelineRobustness"),
    (S::PHYSICAL_DEVICE_PRIMITIVES_GENERATED_QUERY_FEATURES_EXT,
        "primitivesGeneratedQuery primitivesGeneratedQueryWithNonZeroStreams \
         primitivesGeneratedQueryWithRasterizerDiscard"),
    (S::PHYSICAL_DEVICE_ROBUSTNESS_2_FEATURES_EXT,
        "robustBufferAccess2 robustImageAccess2 nullDescriptor"),
    (S::PHYSICAL_DEVICE_SHADER_OBJECT_FEATURES_EXT, "shaderObject"),
    (MAINTENANCE_8_FEATURES, "maintenance8"),
];

pub fn chain(h: &mut Hasher, info: &Value) -> Result<(), Unknown> {
    for link in items(&info["pNext"]) {
        let kind = structure_type(link).unwrap_or_default();
        h.uints(link, "sType");
        if let Some((_, names)) = PLAIN.iter().find(|(plain, _)| *plain == kind) {
            h.uints(link, names);
        } else if !(of_state(h, kind, link)
            || of_pipeline(h, kind, link)?
            || of_object(h, kind, link)?)
        {
            return Err(Unknown(kind));
        }
    }
    Ok(())
}

/// A structure may hold a sampler.
pub fn sampler(h: &mut Hasher, info: &Value) -> Result<(), Unknown> {
    let ignored = vk::SamplerCreateFlags::DESCRIPTOR_BUFFER_CAPTURE_REPLAY_EXT;
    h.word(as_uint(&info["flags"]).unwrap_or(0) & !ignored.as_raw());
    h.floats(info, "maxAnisotropy mipLodBias minLod maxLod");
    h.uints(info, "minFilter magFilter mipmapMode compareEnable compareOp anisotropyEnable");
    h.uints(info, "addressModeU addressModeV addressModeW borderColor unnormalizedCoordinates");
    chain(h, info)
}

/// Whether the structure extends a piece of fixed-function state, and was hashed.
fn of_state(h: &mut Hasher, kind: S, link: &Value) -> bool {
    match kind {
        S::PIPELINE_TESSELLATION_DOMAIN_ORIGIN_STATE_CREATE_INFO => {
            h.unless(D::TESSELLATION_DOMAIN_ORIGIN_EXT, link, "domainOrigin");
        }
        S::PIPELINE_VERTEX_INPUT_DIVISOR_STATE_CREATE_INFO_KHR => {
            h.uints(link, "vertexBindingDivisorCount");
            h.each_with(&link["vertexBindingDivisors"], "binding divisor");
        }
        S::PIPELINE_RASTERIZATION_DEPTH_CLIP_STATE_CREATE_INFO_EXT => {
            h.uints(link, "flags");
            h.unless(D::DEPTH_CLIP_ENABLE_EXT, link, "depthClipEnable");
        }
        S::PIPELINE_RASTERIZATION_STATE_STREAM_CREATE_INFO_EXT => {
            h.uints(link, "flags");
            h.unless(D::RASTERIZATION_STREAM_EXT, link, "rasterizationStream");
        }
        S::PIPELINE_RASTERIZATION_CONSERVATIVE_STATE_CREATE_INFO_EXT => {
            h.uints(link, "flags");
            h.unless(D::CONSERVATIVE_RASTERIZATION_MODE_EXT, link, "conservativeRasterizationMode");
            match h.is_dynamic(D::EXTRA_PRIMITIVE_OVERESTIMATION_SIZE_EXT) {
                true => h.word(0),
                false => h.floats(link, "extraPrimitiveOverestimationSize"),
            }
        }
        S::PIPELINE_RASTERIZATION_LINE_STATE_CREATE_INFO_KHR => {
            h.unless(D::LINE_RASTERIZATION_MODE_EXT, link, "lineRasterizationMode");
            h.unless(D::LINE_STIPPLE_ENABLE_EXT, link, "stippledLineEnable");
            let is_stippled = h.may_be_on(&link["stippledLineEnable"], D::LINE_STIPPLE_ENABLE_EXT);
            let stipple = if is_stippled { link } else { &Value::Null };
            h.unless(D::LINE_STIPPLE_KHR, stipple, "lineStippleFactor lineStipplePattern");
        }
        S::PIPELINE_RASTERIZATION_PROVOKING_VERTEX_STATE_CREATE_INFO_EXT => {
            h.unless(D::PROVOKING_VERTEX_MODE_EXT, link, "provokingVertexMode");
        }
        S::DEPTH_BIAS_REPRESENTATION_INFO_EXT if h.is_dynamic(D::DEPTH_BIAS) => h.word(0),
        S::DEPTH_BIAS_REPRESENTATION_INFO_EXT => {
            h.uints(link, "depthBiasExact depthBiasRepresentation")
        }
        S::PIPELINE_COLOR_BLEND_ADVANCED_STATE_CREATE_INFO_EXT => {
            match h.is_dynamic(D::COLOR_BLEND_ADVANCED_EXT) {
                true => h.word(0),
                false => h.uints(link, "srcPremultiplied dstPremultiplied blendOverlap"),
            }
        }
        S::PIPELINE_COLOR_WRITE_CREATE_INFO_EXT => {
            h.uints(link, "attachmentCount");
            if !h.is_dynamic(D::COLOR_WRITE_ENABLE_EXT) {
                h.each(&link["colorWriteEnables"]);
            }
        }
        S::PIPELINE_SAMPLE_LOCATIONS_STATE_CREATE_INFO_EXT => {
            h.unless(D::SAMPLE_LOCATIONS_ENABLE_EXT, link, "sampleLocationsEnable");
            let is_on = h.may_be_on(&link["sampleLocationsEnable"], D::SAMPLE_LOCATIONS_ENABLE_EXT);
            if is_on && !h.is_dynamic(D::SAMPLE_LOCATIONS_EXT) {
                let info = &link["sampleLocationsInfo"];
                h.uints(&info["sampleLocationGridSize"], "width height");
                h.uints(info, "sampleLocationsPerPixel");
                h.counts(info, "sampleLocations");
                items(&info["sampleLocations"]).iter().for_each(|point| h.floats(point, "x y"));
            } else {
                h.word(0);
            }
        }
        S::PIPELINE_VIEWPORT_DEPTH_CLIP_CONTROL_CREATE_INFO_EXT => {
            h.unless(D::DEPTH_CLIP_NEGATIVE_ONE_TO_ONE_EXT, link, "negativeOneToOne");
        }
        DEPTH_CLAMP_CONTROL if h.is_dynamic(DEPTH_CLAMP_RANGE) => {}
        DEPTH_CLAMP_CONTROL => {
            h.uints(link, "depthClampMode");
            match link.get("depthClampRange").filter(|_| is_set(&link["depthClampMode"])) {
                Some(range) => h.floats(range, "minDepthClamp maxDepthClamp"),
                None => h.word(0),
            }
        }
        _ => return false,
    }
    true
}

/// Whether the structure extends a pipeline or a stage, and was hashed.
fn of_pipeline(h: &mut Hasher, kind: S, link: &Value) -> Result<bool, Unknown> {
    let has_output = h.parts.contains(Parts::FRAGMENT_OUTPUT_INTERFACE);
    match kind {
        S::PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR => {
            h.wide(meaningful_flags(link["flags"].as_u64().unwrap_or(0)));
        }
        S::PIPELINE_LIBRARY_CREATE_INFO_KHR => {
            h.counts(link, "libraries");
            items(&link["libraries"]).iter().for_each(|library| h.handle(library));
        }
        S::PIPELINE_RENDERING_CREATE_INFO if has_output => {
            h.counts(link, "colorAttachmentFormats");
            h.uints(link, "viewMask");
            h.each(&link["colorAttachmentFormats"]);
            h.uints(link, "depthAttachmentFormat stencilAttachmentFormat");
        }
        S::PIPELINE_RENDERING_CREATE_INFO if Parts::VERTEX_INPUT_INTERFACE.contains(h.parts) => {}
        S::PIPELINE_RENDERING_CREATE_INFO => h.uints(link, "viewMask"),
        CUSTOM_RESOLVE if has_output && !h.has_render_pass => {
            h.uints(link, "customResolve");
            h.counts(link, "colorAttachmentFormats");
            h.uints(link, "depthAttachmentFormat stencilAttachmentFormat");
            h.each(&link["colorAttachmentFormats"]);
        }
        CUSTOM_RESOLVE => {
            h.uints(link, "customResolve");
            h.word(0);
        }
        S::RENDERING_ATTACHMENT_LOCATION_INFO_KHR => remapping(h, link, "colorAttachmentLocations"),
        S::RENDERING_INPUT_ATTACHMENT_INDEX_INFO_KHR => {
            remapping(h, link, "colorAttachmentInputIndices");
            for name in ["depthInputAttachmentIndex", "stencilInputAttachmentIndex"] {
                h.word(as_uint(&link[name]).unwrap_or(0xffff));
            }
        }
        S::PIPELINE_DISCARD_RECTANGLE_STATE_CREATE_INFO_EXT => {
            h.uints(link, "flags");
            h.unless(D::DISCARD_RECTANGLE_MODE_EXT, link, "discardRectangleMode");
            h.uints(link, "discardRectangleCount");
            if !h.is_dynamic(D::DISCARD_RECTANGLE_EXT) {
                h.each_with(&link["discardRectangles"], "x y width height");
            }
        }
        S::PIPELINE_FRAGMENT_SHADING_RATE_STATE_CREATE_INFO_KHR => {
            if !h.is_dynamic(D::FRAGMENT_SHADING_RATE_KHR) {
                h.uints(&link["fragmentSize"], "width height");
                h.each(&link["combinerOps"]);
            }
        }
        BINDING_MAPPINGS => binding_mappings(h, link)?,
        _ => return Ok(false),
    }
    Ok(true)
}

fn remapping(h: &mut Hasher, link: &Value, list: &str) {
    h.uints(link, "colorAttachmentCount");
    match link.get(list) {
        Some(list) => h.each(list),
        None => h.word(0),
    }
}

fn binding_mappings(h: &mut Hasher, link: &Value) -> Result<(), Unknown> {
    const ARRAY: &str = "heapArrayStride samplerHeapArrayStride";
    const INDEX: &str = "heapIndexStride samplerHeapIndexStride useCombinedImageSamplerIndex";
    const PUSH: &str = "pushOffset samplerPushOffset";
    const ADDRESS: &str = "addressOffset samplerAddressOffset";

    h.counts(link, "mappings");
    h.each_with(&link["mappings"], "source");
    for mapping in items(&link["mappings"]) {
        h.uints(mapping, "resourceMask descriptorSet firstBinding bindingCount");

        // A union, of which one member is recorded.
        let member = mapping["sourceData"].as_object().and_then(|union| union.iter().next());
        let Some((name, data)) = member else { continue };
        let rows: &[&str] = match name.as_str() {
            "constantOffset" => &[ARRAY],
            "pushIndex" => &[ARRAY, INDEX, PUSH],
            "indirectIndex" => &[ARRAY, INDEX, PUSH, ADDRESS],
            "indirectIndexArray" => &[INDEX, PUSH, "useCombinedImageSamplerIndex", ADDRESS],
            "shaderRecordIndex" => &[ARRAY, INDEX, "shaderRecordOffset samplerShaderRecordOffset"],
            "heapData" => &["heapOffset pushOffset"],
            "indirectAddress" => &["pushOffset addressOffset"],
            _ => &[],
        };

        if data.is_number() {
            h.uint(data);
        } else if data.get("samplerHeapOffset").is_some() {
            h.uints(data, "heapOffset samplerHeapOffset");
            let mut embedded = Hasher::new();
            let hashed = data.get("embeddedSampler").map(|info| sampler(&mut embedded, info));
            h.wide(hashed.transpose()?.map_or(0, |()| embedded.finish()));
        }
        rows.iter().for_each(|names| h.uints(data, names));
    }
    Ok(())
}

/// Whether the structure extends a sampler, a set layout or a render pass, and was hashed.
fn of_object(h: &mut Hasher, kind: S, link: &Value) -> Result<bool, Unknown> {
    match kind {
        S::SAMPLER_CUSTOM_BORDER_COLOR_CREATE_INFO_EXT => {
            h.each(&link["customBorderColor"]);
            h.uints(link, "format");
        }
        S::SAMPLER_BORDER_COLOR_COMPONENT_MAPPING_CREATE_INFO_EXT => {
            h.uints(link, "srgb");
            h.uints(&link["components"], "r g b a");
        }
        S::SAMPLER_YCBCR_CONVERSION_CREATE_INFO => {
            h.uints(link, "format ycbcrModel ycbcrRange");
            h.each(&link["components"]);
            h.uints(link, "xChromaOffset yChromaOffset chromaFilter forceExplicitReconstruction");
        }
        S::DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO => h.counted(&link["bindingFlags"]),
        S::MUTABLE_DESCRIPTOR_TYPE_CREATE_INFO_EXT => {
            h.counts(link, "mutableDescriptorTypeLists");
            items(&link["mutableDescriptorTypeLists"]).iter().for_each(|list| h.counted(list));
        }
        S::RENDER_PASS_MULTIVIEW_CREATE_INFO => {
            for list in ["viewMasks", "viewOffsets", "correlationMasks"] {
                h.counted(&link[list]);
            }
        }
        S::RENDER_PASS_INPUT_ATTACHMENT_ASPECT_CREATE_INFO => {
            h.counts(link, "aspectReferences");
            h.each_with(&link["aspectReferences"], "subpass inputAttachmentIndex aspectMask");
        }
        S::RENDER_PASS_FRAGMENT_DENSITY_MAP_CREATE_INFO_EXT => {
            h.uints(&link["fragmentDensityMapAttachment"], "attachment layout");
        }
        S::FRAGMENT_SHADING_RATE_ATTACHMENT_INFO_KHR => {
            if let Some(reference) = link.get("fragmentShadingRateAttachment") {
                h.uints(reference, "attachment layout aspectMask");
                h.uints(&link["shadingRateAttachmentTexelSize"], "width height");
            } else {
                h.word(0);
            }
        }
        S::SUBPASS_DESCRIPTION_DEPTH_STENCIL_RESOLVE => {
            if let Some(reference) = link.get("depthStencilResolveAttachment") {
                h.uints(link, "depthResolveMode stencilResolveMode");
                h.uints(reference, "attachment layout aspectMask");
                chain(h, reference)?;
            } else {
                h.word(0);
            }
        }
        S::SAMPLE_LOCATIONS_INFO_EXT => {
            h.counts(link, "sampleLocations");
            h.uints(&link["sampleLocationGridSize"], "width height");
            h.uints(link, "sampleLocationsPerPixel");
            items(&link["sampleLocations"]).iter().for_each(|point| h.floats(point, "x y"));
        }
        S::MEMORY_BARRIER_2 => {
            for mask in ["srcStageMask", "srcAccessMask", "dstStageMask", "dstAccessMask"] {
                h.wide(link[mask].as_u64().unwrap_or(0));
            }
        }
        _ => return Ok(false),
    }
    Ok(true)
}
