//! Vulkan's extensions: which allow each SPIR-V extension, and what must be enabled with them.

use reducer_passes::ir::Version;

use super::means::Means;

/// SPIR-V extensions that a version of Vulkan includes, by the x of 1.x.
#[rustfmt::skip]
const INCLUDED: &[(u32, &[&str])] = &[
    (1, &["SPV_KHR_16bit_storage", "SPV_KHR_device_group", "SPV_KHR_multiview",
        "SPV_KHR_shader_draw_parameters", "SPV_KHR_storage_buffer_storage_class",
        "SPV_KHR_variable_pointers"]),
    (2, &["SPV_EXT_descriptor_indexing", "SPV_EXT_shader_viewport_index_layer",
        "SPV_KHR_8bit_storage", "SPV_KHR_float_controls", "SPV_KHR_physical_storage_buffer",
        "SPV_KHR_vulkan_memory_model"]),
    (3, &["SPV_EXT_demote_to_helper_invocation", "SPV_KHR_integer_dot_product",
        "SPV_KHR_non_semantic_info", "SPV_KHR_terminate_invocation"]),
];

/// A SPIR-V extension and the Vulkan extension that allows it.
const ALLOWED_BY: &[(&str, &str)] = &[
    ("SPV_AMD_gcn_shader", "VK_AMD_gcn_shader"),
    ("SPV_AMD_gpu_shader_half_float", "VK_AMD_gpu_shader_half_float"),
    ("SPV_AMD_gpu_shader_int16", "VK_AMD_gpu_shader_int16"),
    ("SPV_AMD_shader_ballot", "VK_AMD_shader_ballot"),
    ("SPV_AMD_shader_explicit_vertex_parameter", "VK_AMD_shader_explicit_vertex_parameter"),
    ("SPV_AMD_shader_fragment_mask", "VK_AMD_shader_fragment_mask"),
    ("SPV_AMD_shader_image_load_store_lod", "VK_AMD_shader_image_load_store_lod"),
    ("SPV_AMD_shader_trinary_minmax", "VK_AMD_shader_trinary_minmax"),
    ("SPV_AMD_texture_gather_bias_lod", "VK_AMD_texture_gather_bias_lod"),
    ("SPV_ARM_core_builtins", "VK_ARM_shader_core_builtins"),
    ("SPV_EXT_fragment_fully_covered", "VK_EXT_conservative_rasterization"),
    ("SPV_EXT_fragment_invocation_density", "VK_EXT_fragment_density_map"),
    ("SPV_EXT_fragment_shader_interlock", "VK_EXT_fragment_shader_interlock"),
    ("SPV_EXT_replicated_composites", "VK_EXT_shader_replicated_composites"),
    ("SPV_EXT_shader_atomic_float16_add", "VK_EXT_shader_atomic_float2"),
    ("SPV_EXT_shader_atomic_float_add", "VK_EXT_shader_atomic_float"),
    ("SPV_EXT_shader_atomic_float_min_max", "VK_EXT_shader_atomic_float2"),
    ("SPV_EXT_shader_image_int64", "VK_EXT_shader_image_atomic_int64"),
    ("SPV_EXT_shader_stencil_export", "VK_EXT_shader_stencil_export"),
    ("SPV_GOOGLE_decorate_string", "VK_GOOGLE_decorate_string"),
    ("SPV_GOOGLE_hlsl_functionality1", "VK_GOOGLE_hlsl_functionality1"),
    ("SPV_GOOGLE_user_type", "VK_GOOGLE_user_type"),
    ("SPV_INTEL_shader_integer_functions2", "VK_INTEL_shader_integer_functions2"),
    ("SPV_KHR_compute_shader_derivatives", "VK_KHR_compute_shader_derivatives"),
    ("SPV_KHR_cooperative_matrix", "VK_KHR_cooperative_matrix"),
    ("SPV_KHR_expect_assume", "VK_KHR_shader_expect_assume"),
    ("SPV_KHR_float_controls2", "VK_KHR_shader_float_controls2"),
    ("SPV_KHR_fragment_shader_barycentric", "VK_KHR_fragment_shader_barycentric"),
    ("SPV_KHR_fragment_shading_rate", "VK_KHR_fragment_shading_rate"),
    ("SPV_KHR_maximal_reconvergence", "VK_KHR_shader_maximal_reconvergence"),
    ("SPV_KHR_non_semantic_info", "VK_KHR_shader_non_semantic_info"),
    ("SPV_KHR_post_depth_coverage", "VK_EXT_post_depth_coverage"),
    ("SPV_KHR_quad_control", "VK_KHR_shader_quad_control"),
    ("SPV_KHR_ray_cull_mask", "VK_KHR_ray_tracing_maintenance1"),
    ("SPV_KHR_ray_query", "VK_KHR_ray_query"),
    ("SPV_KHR_ray_tracing", "VK_KHR_ray_tracing_pipeline"),
    ("SPV_KHR_ray_tracing_position_fetch", "VK_KHR_ray_tracing_position_fetch"),
    ("SPV_KHR_relaxed_extended_instruction", "VK_KHR_shader_relaxed_extended_instruction"),
    ("SPV_KHR_shader_ballot", "VK_EXT_shader_subgroup_ballot"),
    ("SPV_KHR_shader_clock", "VK_KHR_shader_clock"),
    ("SPV_KHR_subgroup_rotate", "VK_KHR_shader_subgroup_rotate"),
    ("SPV_KHR_subgroup_uniform_control_flow", "VK_KHR_shader_subgroup_uniform_control_flow"),
    ("SPV_KHR_subgroup_vote", "VK_EXT_shader_subgroup_vote"),
    ("SPV_KHR_workgroup_memory_explicit_layout", "VK_KHR_workgroup_memory_explicit_layout"),
    ("SPV_NV_compute_shader_derivatives", "VK_NV_compute_shader_derivatives"),
    ("SPV_NV_cooperative_matrix", "VK_NV_cooperative_matrix"),
    ("SPV_NV_fragment_shader_barycentric", "VK_NV_fragment_shader_barycentric"),
    ("SPV_NV_raw_access_chains", "VK_NV_raw_access_chains"),
    ("SPV_NV_sample_mask_override_coverage", "VK_NV_sample_mask_override_coverage"),
    ("SPV_NV_shader_atomic_fp16_vector", "VK_NV_shader_atomic_float16_vector"),
    ("SPV_NV_shader_image_footprint", "VK_NV_shader_image_footprint"),
    ("SPV_NV_shader_sm_builtins", "VK_NV_shader_sm_builtins"),
    ("SPV_NV_shader_subgroup_partitioned", "VK_NV_shader_subgroup_partitioned"),
    ("SPV_NV_shading_rate", "VK_NV_shading_rate_image"),
    ("SPV_NV_viewport_array2", "VK_NV_viewport_array2"),
];

pub(super) fn for_version(version: Version) -> Vec<Means> {
    let minor = (0..=6).find(|&minor| version == Version::one_dot(minor));
    match minor {
        Some(..=5) => vec![Means::Version(2)],
        Some(_) => vec![Means::Version(3)],
        None => Vec::new(),
    }
}

pub(super) fn for_spirv(extension: &str) -> Vec<Means> {
    let included = INCLUDED.iter().filter(|(_, names)| names.contains(&extension));
    let allowed = ALLOWED_BY.iter().filter(|(spirv, _)| *spirv == extension);
    let versions = included.map(|&(minor, _)| Means::Version(minor));
    versions.chain(allowed.map(|&(_, vulkan)| Means::Extension(vulkan))).collect()
}

/// The other extensions that this one depends on, directly or not, in Vulkan 1.2.
pub(super) fn companions(extension: &str) -> &'static [&'static str] {
    match extension {
        "VK_EXT_shader_atomic_float2" => &["VK_EXT_shader_atomic_float"],
        "VK_KHR_shader_quad_control" => &["VK_KHR_shader_maximal_reconvergence"],
        _ if extension.starts_with("VK_KHR_ray_") => {
            &["VK_KHR_acceleration_structure", "VK_KHR_deferred_host_operations"]
        }
        _ => &[],
    }
}
