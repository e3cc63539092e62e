//! The members of each structure, in the order of its C declaration, by their names in the JSON.

use ash::vk::StructureType as S;

use Member::*;

/// A name may be a path such as `size.width` or `list.0`. The empty name is the value itself.
pub enum Member {
    /// `sType`, and `pNext` to the chain in the JSON.
    Header(S),
    /// Members of 32 bits, with spaces between their names. One that is missing is 0.
    Ints(&'static str),
    Floats(&'static str),
    Wides(&'static str),
    Short(&'static str),
    /// An object within the structure.
    Inline(&'static str, Layout),
    /// To an object, or null.
    Pointer(&'static str, Layout),
    /// The length of a list.
    Count(&'static str),
    /// To the elements of a list, or null if there are none.
    List(&'static str, Layout),
    /// A list that is either missing or as long as a count or another list says.
    Parallel {
        name: &'static str,
        to: &'static str,
        element: Layout,
    },
    /// Likewise, but zeros take the place of one that is missing, as it is for dynamic state.
    Filled {
        name: &'static str,
        to: &'static str,
        element: Layout,
    },
}

pub type Layout = &'static [Member];

const INT: Layout = &[Ints("")];
const REFERENCE: Layout = &[Ints("attachment layout")];
const REFERENCE_2: Layout =
    &[Header(S::ATTACHMENT_REFERENCE_2), Ints("attachment layout aspectMask")];
const ATTACHMENT: Member = Ints(
    "flags format samples loadOp storeOp stencilLoadOp stencilStoreOp initialLayout finalLayout",
);
const DEPENDENCY: Member = Ints(
    "srcSubpass dstSubpass srcStageMask dstStageMask srcAccessMask dstAccessMask dependencyFlags",
);

#[rustfmt::skip]
const fn subpass_lists(reference: Layout) -> [Member; 8] {
    [
        Count("inputAttachments"), List("inputAttachments", reference),
        Count("colorAttachments"), List("colorAttachments", reference),
        Parallel { name: "resolveAttachments", to: "colorAttachments", element: reference },
        Pointer("depthStencilAttachment", reference),
        Count("preserveAttachments"), List("preserveAttachments", INT),
    ]
}

#[rustfmt::skip]
pub const RENDER_PASS: Layout = &[
    Header(S::RENDER_PASS_CREATE_INFO), Ints("flags"),
    Count("attachments"), List("attachments", &[ATTACHMENT]),
    Count("subpasses"), List("subpasses", &[
        Ints("flags pipelineBindPoint"), Inline("", &subpass_lists(REFERENCE))]),
    Count("dependencies"), List("dependencies", &[DEPENDENCY]),
];

#[rustfmt::skip]
pub const RENDER_PASS_2: Layout = &[
    Header(S::RENDER_PASS_CREATE_INFO_2), Ints("flags"),
    Count("attachments"), List("attachments", &[Header(S::ATTACHMENT_DESCRIPTION_2), ATTACHMENT]),
    Count("subpasses"), List("subpasses", &[
        Header(S::SUBPASS_DESCRIPTION_2), Ints("flags pipelineBindPoint viewMask"),
        Inline("", &subpass_lists(REFERENCE_2))]),
    Count("dependencies"), List("dependencies", &[
        Header(S::SUBPASS_DEPENDENCY_2), DEPENDENCY, Ints("viewOffset")]),
    Count("correlatedViewMasks"), List("correlatedViewMasks", INT),
];

#[rustfmt::skip]
const SAMPLE_LOCATIONS: Layout = &[
    Ints("sampleLocationsPerPixel sampleLocationGridSize.width sampleLocationGridSize.height"),
    Count("sampleLocations"), List("sampleLocations", &[Floats("x y")]),
];

// These are newer than `ash`.
pub const CLUSTER_ACCELERATION: S = S::from_raw(1_000_569_007);
pub const DEPTH_CLAMP_CONTROL: S = S::from_raw(1_000_582_001);
pub const LAYERED_DENSITY_MAP: S = S::from_raw(1_000_611_002);
pub const CUSTOM_RESOLVE: S = S::from_raw(1_000_628_002);

/// What may stand in a `pNext` chain, each without its header.
#[rustfmt::skip]
pub const CHAINED: &[(S, Layout)] = &[
    // Pipelines and stages.
    (S::GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT, &[Ints("flags")]),
    (S::PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR, &[Wides("flags")]),
    (S::PIPELINE_ROBUSTNESS_CREATE_INFO_EXT,
        &[Ints("storageBuffers uniformBuffers vertexInputs images")]),
    (S::PIPELINE_DISCARD_RECTANGLE_STATE_CREATE_INFO_EXT, &[
        Ints("flags discardRectangleMode discardRectangleCount"),
        Filled {
            name: "discardRectangles", to: "discardRectangleCount",
            element: &[Ints("x y width height")],
        }]),
    (S::PIPELINE_FRAGMENT_SHADING_RATE_STATE_CREATE_INFO_KHR,
        &[Ints("fragmentSize.width fragmentSize.height combinerOps.0 combinerOps.1")]),
    (S::RENDERING_ATTACHMENT_LOCATION_INFO_KHR, &[
        Ints("colorAttachmentCount"),
        Parallel { name: "colorAttachmentLocations", to: "colorAttachmentCount", element: INT }]),
    (S::RENDERING_INPUT_ATTACHMENT_INDEX_INFO_KHR, &[
        Ints("colorAttachmentCount"),
        Parallel { name: "colorAttachmentInputIndices", to: "colorAttachmentCount", element: INT },
        Pointer("depthInputAttachmentIndex", INT), Pointer("stencilInputAttachmentIndex", INT)]),
    (CUSTOM_RESOLVE, &[
        Ints("customResolve"), Count("colorAttachmentFormats"), List("colorAttachmentFormats", INT),
        Ints("depthAttachmentFormat stencilAttachmentFormat")]),
    (CLUSTER_ACCELERATION, &[Ints("allowClusterAccelerationStructure")]),
    (LAYERED_DENSITY_MAP, &[Ints("maxFragmentDensityMapLayers")]),

    // Fixed-function state.
    (S::PIPELINE_VERTEX_INPUT_DIVISOR_STATE_CREATE_INFO_KHR, &[
        Count("vertexBindingDivisors"), List("vertexBindingDivisors", &[Ints("binding divisor")])]),
    (S::PIPELINE_TESSELLATION_DOMAIN_ORIGIN_STATE_CREATE_INFO, &[Ints("domainOrigin")]),
    (S::PIPELINE_VIEWPORT_DEPTH_CLIP_CONTROL_CREATE_INFO_EXT, &[Ints("negativeOneToOne")]),
    (DEPTH_CLAMP_CONTROL, &[
        Ints("depthClampMode"),
        Pointer("depthClampRange", &[Floats("minDepthClamp maxDepthClamp")])]),
    (S::PIPELINE_RASTERIZATION_DEPTH_CLIP_STATE_CREATE_INFO_EXT, &[Ints("flags depthClipEnable")]),
    (S::PIPELINE_RASTERIZATION_STATE_STREAM_CREATE_INFO_EXT, &[Ints("flags rasterizationStream")]),
    (S::PIPELINE_RASTERIZATION_CONSERVATIVE_STATE_CREATE_INFO_EXT, &[
        Ints("flags conservativeRasterizationMode"), Floats("extraPrimitiveOverestimationSize")]),
    (S::PIPELINE_RASTERIZATION_LINE_STATE_CREATE_INFO_KHR, &[
        Ints("lineRasterizationMode stippledLineEnable lineStippleFactor"),
        Short("lineStipplePattern")]),
    (S::PIPELINE_RASTERIZATION_PROVOKING_VERTEX_STATE_CREATE_INFO_EXT,
        &[Ints("provokingVertexMode")]),
    (S::DEPTH_BIAS_REPRESENTATION_INFO_EXT, &[Ints("depthBiasRepresentation depthBiasExact")]),
    (S::PIPELINE_SAMPLE_LOCATIONS_STATE_CREATE_INFO_EXT, &[
        Ints("sampleLocationsEnable"),
        Inline("sampleLocationsInfo",
            &[Header(S::SAMPLE_LOCATIONS_INFO_EXT), Inline("", SAMPLE_LOCATIONS)])]),
    (S::PIPELINE_COLOR_BLEND_ADVANCED_STATE_CREATE_INFO_EXT,
        &[Ints("srcPremultiplied dstPremultiplied blendOverlap")]),
    (S::PIPELINE_COLOR_WRITE_CREATE_INFO_EXT, &[
        Ints("attachmentCount"),
        Filled { name: "colorWriteEnables", to: "attachmentCount", element: INT }]),

    // Samplers.
    (S::SAMPLER_CUSTOM_BORDER_COLOR_CREATE_INFO_EXT, &[Ints(
        "customBorderColor.0 customBorderColor.1 customBorderColor.2 customBorderColor.3 format")]),
    (S::SAMPLER_BORDER_COLOR_COMPONENT_MAPPING_CREATE_INFO_EXT,
        &[Ints("components.r components.g components.b components.a srgb")]),
    (S::SAMPLER_REDUCTION_MODE_CREATE_INFO, &[Ints("reductionMode")]),
    (S::SAMPLER_YCBCR_CONVERSION_CREATE_INFO, &[
        Ints("format ycbcrModel ycbcrRange components.0 components.1 components.2 components.3"),
        Ints("xChromaOffset yChromaOffset chromaFilter forceExplicitReconstruction")]),

    // Render passes.
    (S::RENDER_PASS_MULTIVIEW_CREATE_INFO, &[
        Count("viewMasks"), List("viewMasks", INT),
        Count("viewOffsets"), List("viewOffsets", INT),
        Count("correlationMasks"), List("correlationMasks", INT)]),
    (S::RENDER_PASS_INPUT_ATTACHMENT_ASPECT_CREATE_INFO, &[
        Count("aspectReferences"),
        List("aspectReferences", &[Ints("subpass inputAttachmentIndex aspectMask")])]),
    (S::RENDER_PASS_FRAGMENT_DENSITY_MAP_CREATE_INFO_EXT,
        &[Inline("fragmentDensityMapAttachment", REFERENCE)]),
    (S::RENDER_PASS_CREATION_CONTROL_EXT, &[Ints("disallowMerging")]),
    (S::ATTACHMENT_DESCRIPTION_STENCIL_LAYOUT, &[Ints("stencilInitialLayout stencilFinalLayout")]),
    (S::ATTACHMENT_REFERENCE_STENCIL_LAYOUT, &[Ints("stencilLayout")]),
    (S::SUBPASS_DESCRIPTION_DEPTH_STENCIL_RESOLVE, &[
        Ints("depthResolveMode stencilResolveMode"),
        Pointer("depthStencilResolveAttachment", REFERENCE_2)]),
    (S::FRAGMENT_SHADING_RATE_ATTACHMENT_INFO_KHR, &[
        Pointer("fragmentShadingRateAttachment", REFERENCE_2),
        Ints("shadingRateAttachmentTexelSize.width shadingRateAttachmentTexelSize.height")]),
    (S::MULTISAMPLED_RENDER_TO_SINGLE_SAMPLED_INFO_EXT,
        &[Ints("multisampledRenderToSingleSampledEnable rasterizationSamples")]),
    (S::SAMPLE_LOCATIONS_INFO_EXT, SAMPLE_LOCATIONS),
    (S::MEMORY_BARRIER_2, &[Wides("srcStageMask srcAccessMask dstStageMask dstAccessMask")]),
];
