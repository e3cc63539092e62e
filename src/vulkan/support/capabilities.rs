//! What allows each SPIR-V capability, after the Vulkan specification's SPIR-V appendix.

use std::mem::offset_of;

use ash::vk::{self, SubgroupFeatureFlags as Operations, TaggedStructure};
use reducer_passes::spirv::Capability;

use super::means::Means::{self, Extension, Subgroup, Version};
use crate::vulkan::features::Feature;

type V10 = vk::PhysicalDeviceFeatures2<'static>;
type V11 = vk::PhysicalDeviceVulkan11Features<'static>;
type V12 = vk::PhysicalDeviceVulkan12Features<'static>;
type V13 = vk::PhysicalDeviceVulkan13Features<'static>;
type AtomicFloat = vk::PhysicalDeviceShaderAtomicFloatFeaturesEXT<'static>;
type AtomicFloat2 = vk::PhysicalDeviceShaderAtomicFloat2FeaturesEXT<'static>;
type Derivatives = vk::PhysicalDeviceComputeShaderDerivativesFeaturesNV<'static>;
type ImageAtomics = vk::PhysicalDeviceShaderImageAtomicInt64FeaturesEXT<'static>;
type Interlock = vk::PhysicalDeviceFragmentShaderInterlockFeaturesEXT<'static>;
type Feedback = vk::PhysicalDeviceTransformFeedbackFeaturesEXT<'static>;
type Workgroup = vk::PhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR<'static>;

macro_rules! feature {
    ($block:ty, $($field:ident).+) => {
        Means::Feature(Feature::new(
            <$block>::STRUCTURE_TYPE,
            offset_of!($block, $($field).+),
            stringify!($($field).+),
        ))
    };
}

/// Any one of these features of one structure.
macro_rules! any {
    (V10: $field:ident) => { vec![feature!(V10, features.$field)] };
    ($block:ty: $($field:ident)|+) => { vec![$(feature!($block, $field)),+] };
}

pub const LOCAL_SIZE_ID: Means = feature!(V13, maintenance4);
pub const ZERO_WORKGROUP: Means = feature!(V13, shader_zero_initialize_workgroup_memory);
pub const FLOAT_ATOMICS: Means = feature!(AtomicFloat, shader_buffer_float32_atomics);
pub const SCALAR_LAYOUT: Means = feature!(V12, scalar_block_layout);

/// Any one of them is enough. There are none for a capability that is not Vulkan's, or is too new.
pub fn means(capability: Capability) -> Vec<Means> {
    let by_extension = || extension(capability).map(|name| vec![Extension(name)]);
    let by_subgroup = || operations(capability).map(|operations| vec![Subgroup(operations)]);
    (vulkan_1_0(capability).or_else(|| later_vulkan(capability)))
        .or_else(|| extension_feature(capability))
        .or_else(by_extension)
        .or_else(by_subgroup)
        .unwrap_or_default()
}

#[rustfmt::skip]
fn vulkan_1_0(capability: Capability) -> Option<Vec<Means>> {
    use Capability::*;
    Some(match capability {
        Matrix | Shader | InputAttachment | Sampled1D | Image1D | SampledBuffer | ImageBuffer
        | ImageQuery | DerivativeControl | StorageImageExtendedFormats => vec![Version(0)],
        Geometry => any!(V10: geometry_shader),
        Tessellation => any!(V10: tessellation_shader),
        Float64 => any!(V10: shader_float64),
        Int64 => any!(V10: shader_int64),
        Int16 => any!(V10: shader_int16),
        TessellationPointSize | GeometryPointSize => any!(V10: shader_tessellation_and_geometry_point_size),
        ImageGatherExtended => any!(V10: shader_image_gather_extended),
        StorageImageMultisample | ImageMSArray => any!(V10: shader_storage_image_multisample),
        UniformBufferArrayDynamicIndexing => any!(V10: shader_uniform_buffer_array_dynamic_indexing),
        SampledImageArrayDynamicIndexing => any!(V10: shader_sampled_image_array_dynamic_indexing),
        StorageBufferArrayDynamicIndexing => any!(V10: shader_storage_buffer_array_dynamic_indexing),
        StorageImageArrayDynamicIndexing => any!(V10: shader_storage_image_array_dynamic_indexing),
        ClipDistance => any!(V10: shader_clip_distance),
        CullDistance => any!(V10: shader_cull_distance),
        ImageCubeArray | SampledCubeArray => any!(V10: image_cube_array),
        SampleRateShading | InterpolationFunction => any!(V10: sample_rate_shading),
        SparseResidency => any!(V10: shader_resource_residency),
        MinLod => any!(V10: shader_resource_min_lod),
        MultiViewport => any!(V10: multi_viewport),
        StorageImageReadWithoutFormat =>
            vec![feature!(V10, features.shader_storage_image_read_without_format), Version(3)],
        StorageImageWriteWithoutFormat =>
            vec![feature!(V10, features.shader_storage_image_write_without_format), Version(3)],
        _ => return None,
    })
}

#[rustfmt::skip]
fn later_vulkan(capability: Capability) -> Option<Vec<Means>> {
    use Capability::*;
    Some(match capability {
        DeviceGroup => vec![Version(1)],
        DrawParameters => any!(V11: shader_draw_parameters),
        MultiView => any!(V11: multiview),
        VariablePointersStorageBuffer => any!(V11: variable_pointers_storage_buffer),
        VariablePointers => any!(V11: variable_pointers),
        StorageBuffer16BitAccess => any!(V11: storage_buffer16_bit_access),
        UniformAndStorageBuffer16BitAccess => any!(V11: uniform_and_storage_buffer16_bit_access),
        StoragePushConstant16 => any!(V11: storage_push_constant16),
        StorageInputOutput16 => any!(V11: storage_input_output16),
        ShaderNonUniform | DenormPreserve | DenormFlushToZero | SignedZeroInfNanPreserve
        | RoundingModeRTE | RoundingModeRTZ => vec![Version(2)],
        Int64Atomics => any!(V12: shader_buffer_int64_atomics | shader_shared_int64_atomics),
        ShaderViewportIndex => any!(V12: shader_output_viewport_index),
        ShaderLayer => any!(V12: shader_output_layer),
        Float16 => any!(V12: shader_float16),
        Int8 => any!(V12: shader_int8),
        StorageBuffer8BitAccess => any!(V12: storage_buffer8_bit_access),
        UniformAndStorageBuffer8BitAccess => any!(V12: uniform_and_storage_buffer8_bit_access),
        StoragePushConstant8 => any!(V12: storage_push_constant8),
        VulkanMemoryModel => any!(V12: vulkan_memory_model),
        VulkanMemoryModelDeviceScope => any!(V12: vulkan_memory_model_device_scope),
        PhysicalStorageBufferAddresses => any!(V12: buffer_device_address),
        RuntimeDescriptorArray => any!(V12: runtime_descriptor_array),
        InputAttachmentArrayDynamicIndexing => any!(V12: shader_input_attachment_array_dynamic_indexing),
        UniformTexelBufferArrayDynamicIndexing => any!(V12: shader_uniform_texel_buffer_array_dynamic_indexing),
        StorageTexelBufferArrayDynamicIndexing => any!(V12: shader_storage_texel_buffer_array_dynamic_indexing),
        UniformBufferArrayNonUniformIndexing => any!(V12: shader_uniform_buffer_array_non_uniform_indexing),
        SampledImageArrayNonUniformIndexing => any!(V12: shader_sampled_image_array_non_uniform_indexing),
        StorageBufferArrayNonUniformIndexing => any!(V12: shader_storage_buffer_array_non_uniform_indexing),
        StorageImageArrayNonUniformIndexing => any!(V12: shader_storage_image_array_non_uniform_indexing),
        InputAttachmentArrayNonUniformIndexing => any!(V12: shader_input_attachment_array_non_uniform_indexing),
        UniformTexelBufferArrayNonUniformIndexing => any!(V12: shader_uniform_texel_buffer_array_non_uniform_indexing),
        StorageTexelBufferArrayNonUniformIndexing => any!(V12: shader_storage_texel_buffer_array_non_uniform_indexing),
        DemoteToHelperInvocation => any!(V13: shader_demote_to_helper_invocation),
        DotProduct | DotProductInputAll | DotProductInput4x8Bit | DotProductInput4x8BitPacked =>
            any!(V13: shader_integer_dot_product),
        _ => return None,
    })
}

#[rustfmt::skip]
fn extension_feature(capability: Capability) -> Option<Vec<Means>> {
    use Capability::*;
    Some(match capability {
        AtomicFloat32AddEXT => any!(AtomicFloat: shader_buffer_float32_atomic_add
            | shader_shared_float32_atomic_add | shader_image_float32_atomic_add),
        AtomicFloat64AddEXT =>
            any!(AtomicFloat: shader_buffer_float64_atomic_add | shader_shared_float64_atomic_add),
        AtomicFloat16AddEXT =>
            any!(AtomicFloat2: shader_buffer_float16_atomic_add | shader_shared_float16_atomic_add),
        AtomicFloat16MinMaxEXT =>
            any!(AtomicFloat2: shader_buffer_float16_atomic_min_max | shader_shared_float16_atomic_min_max),
        AtomicFloat32MinMaxEXT => any!(AtomicFloat2: shader_buffer_float32_atomic_min_max
            | shader_shared_float32_atomic_min_max | shader_image_float32_atomic_min_max),
        AtomicFloat64MinMaxEXT =>
            any!(AtomicFloat2: shader_buffer_float64_atomic_min_max | shader_shared_float64_atomic_min_max),
        Int64ImageEXT => any!(ImageAtomics: shader_image_int64_atomics),
        ComputeDerivativeGroupQuadsKHR => any!(Derivatives: compute_derivative_group_quads),
        ComputeDerivativeGroupLinearKHR => any!(Derivatives: compute_derivative_group_linear),
        FragmentShaderSampleInterlockEXT => any!(Interlock: fragment_shader_sample_interlock),
        FragmentShaderPixelInterlockEXT => any!(Interlock: fragment_shader_pixel_interlock),
        FragmentShaderShadingRateInterlockEXT => any!(Interlock: fragment_shader_shading_rate_interlock),
        TransformFeedback => any!(Feedback: transform_feedback),
        GeometryStreams => any!(Feedback: geometry_streams),
        WorkgroupMemoryExplicitLayoutKHR => any!(Workgroup: workgroup_memory_explicit_layout),
        WorkgroupMemoryExplicitLayout8BitAccessKHR => any!(Workgroup: workgroup_memory_explicit_layout8_bit_access),
        WorkgroupMemoryExplicitLayout16BitAccessKHR => any!(Workgroup: workgroup_memory_explicit_layout16_bit_access),
        // Either of two extensions allows each of these, and the module declares which.
        FragmentBarycentricKHR | FragmentDensityEXT | RayTraversalPrimitiveCullingKHR => vec![Version(0)],
        _ => return None,
    })
}

/// For capabilities that come with the extension, or with a feature that it guarantees.
fn extension(capability: Capability) -> Option<&'static str> {
    use Capability::*;
    Some(match capability {
        ShaderClockKHR => "VK_KHR_shader_clock",
        StencilExportEXT => "VK_EXT_shader_stencil_export",
        SubgroupBallotKHR => "VK_EXT_shader_subgroup_ballot",
        SubgroupVoteKHR => "VK_EXT_shader_subgroup_vote",
        Groups => "VK_AMD_shader_ballot",
        ImageReadWriteLodAMD => "VK_AMD_shader_image_load_store_lod",
        ImageGatherBiasLodAMD => "VK_AMD_texture_gather_bias_lod",
        FragmentMaskAMD => "VK_AMD_shader_fragment_mask",
        SampleMaskOverrideCoverageNV => "VK_NV_sample_mask_override_coverage",
        ShaderViewportIndexLayerEXT => "VK_EXT_shader_viewport_index_layer",
        ShaderViewportMaskNV => "VK_NV_viewport_array2",
        SampleMaskPostDepthCoverage => "VK_EXT_post_depth_coverage",
        FragmentFullyCoveredEXT => "VK_EXT_conservative_rasterization",
        FragmentShadingRateKHR => "VK_KHR_fragment_shading_rate",
        ImageFootprintNV => "VK_NV_shader_image_footprint",
        ShaderSMBuiltinsNV => "VK_NV_shader_sm_builtins",
        CooperativeMatrixNV => "VK_NV_cooperative_matrix",
        CooperativeMatrixKHR => "VK_KHR_cooperative_matrix",
        RayQueryKHR => "VK_KHR_ray_query",
        RayTracingKHR => "VK_KHR_ray_tracing_pipeline",
        RayCullMaskKHR => "VK_KHR_ray_tracing_maintenance1",
        RayQueryPositionFetchKHR => "VK_KHR_ray_tracing_position_fetch",
        IntegerFunctions2INTEL => "VK_INTEL_shader_integer_functions2",
        CoreBuiltinsARM => "VK_ARM_shader_core_builtins",
        GroupNonUniformRotateKHR => "VK_KHR_shader_subgroup_rotate",
        ExpectAssumeKHR => "VK_KHR_shader_expect_assume",
        FloatControls2 => "VK_KHR_shader_float_controls2",
        QuadControlKHR => "VK_KHR_shader_quad_control",
        ReplicatedCompositesEXT => "VK_EXT_shader_replicated_composites",
        RawAccessChainsNV => "VK_NV_raw_access_chains",
        AtomicFloat16VectorNV => "VK_NV_shader_atomic_float16_vector",
        _ => return None,
    })
}

fn operations(capability: Capability) -> Option<Operations> {
    use Capability::*;
    Some(match capability {
        GroupNonUniform => Operations::BASIC,
        GroupNonUniformVote => Operations::VOTE,
        GroupNonUniformArithmetic => Operations::ARITHMETIC,
        GroupNonUniformBallot => Operations::BALLOT,
        GroupNonUniformShuffle => Operations::SHUFFLE,
        GroupNonUniformShuffleRelative => Operations::SHUFFLE_RELATIVE,
        GroupNonUniformClustered => Operations::CLUSTERED,
        GroupNonUniformQuad => Operations::QUAD,
        GroupNonUniformPartitionedEXT => Operations::PARTITIONED_NV,
        _ => return None,
    })
}
