//! The structure in which a device reports the features of each extension.

use ash::vk::StructureType as S;

/// Two of the structures are newer than ash.
#[rustfmt::skip]
const STRUCTURES: &[(&str, S)] = &[
    ("VK_ARM_shader_core_builtins", S::PHYSICAL_DEVICE_SHADER_CORE_BUILTINS_FEATURES_ARM),
    ("VK_EXT_fragment_density_map", S::PHYSICAL_DEVICE_FRAGMENT_DENSITY_MAP_FEATURES_EXT),
    ("VK_EXT_fragment_shader_interlock", S::PHYSICAL_DEVICE_FRAGMENT_SHADER_INTERLOCK_FEATURES_EXT),
    ("VK_EXT_shader_atomic_float", S::PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT),
    ("VK_EXT_shader_atomic_float2", S::PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_2_FEATURES_EXT),
    ("VK_EXT_shader_image_atomic_int64", S::PHYSICAL_DEVICE_SHADER_IMAGE_ATOMIC_INT64_FEATURES_EXT),
    ("VK_EXT_shader_replicated_composites", S::from_raw(1_000_564_000)),
    ("VK_EXT_transform_feedback", S::PHYSICAL_DEVICE_TRANSFORM_FEEDBACK_FEATURES_EXT),
    ("VK_INTEL_shader_integer_functions2", S::PHYSICAL_DEVICE_SHADER_INTEGER_FUNCTIONS_2_FEATURES_INTEL),
    ("VK_KHR_acceleration_structure", S::PHYSICAL_DEVICE_ACCELERATION_STRUCTURE_FEATURES_KHR),
    ("VK_KHR_compute_shader_derivatives", S::PHYSICAL_DEVICE_COMPUTE_SHADER_DERIVATIVES_FEATURES_NV),
    ("VK_KHR_cooperative_matrix", S::PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR),
    ("VK_KHR_fragment_shader_barycentric", S::PHYSICAL_DEVICE_FRAGMENT_SHADER_BARYCENTRIC_FEATURES_KHR),
    ("VK_KHR_fragment_shading_rate", S::PHYSICAL_DEVICE_FRAGMENT_SHADING_RATE_FEATURES_KHR),
    ("VK_KHR_ray_query", S::PHYSICAL_DEVICE_RAY_QUERY_FEATURES_KHR),
    ("VK_KHR_ray_tracing_maintenance1", S::PHYSICAL_DEVICE_RAY_TRACING_MAINTENANCE_1_FEATURES_KHR),
    ("VK_KHR_ray_tracing_pipeline", S::PHYSICAL_DEVICE_RAY_TRACING_PIPELINE_FEATURES_KHR),
    ("VK_KHR_ray_tracing_position_fetch", S::PHYSICAL_DEVICE_RAY_TRACING_POSITION_FETCH_FEATURES_KHR),
    ("VK_KHR_shader_clock", S::PHYSICAL_DEVICE_SHADER_CLOCK_FEATURES_KHR),
    ("VK_KHR_shader_expect_assume", S::PHYSICAL_DEVICE_SHADER_EXPECT_ASSUME_FEATURES_KHR),
    ("VK_KHR_shader_float_controls2", S::PHYSICAL_DEVICE_SHADER_FLOAT_CONTROLS_2_FEATURES_KHR),
    ("VK_KHR_shader_maximal_reconvergence", S::PHYSICAL_DEVICE_SHADER_MAXIMAL_RECONVERGENCE_FEATURES_KHR),
    ("VK_KHR_shader_quad_control", S::PHYSICAL_DEVICE_SHADER_QUAD_CONTROL_FEATURES_KHR),
    ("VK_KHR_shader_relaxed_extended_instruction", S::from_raw(1_000_558_000)),
    ("VK_KHR_shader_subgroup_rotate", S::PHYSICAL_DEVICE_SHADER_SUBGROUP_ROTATE_FEATURES_KHR),
    ("VK_KHR_shader_subgroup_uniform_control_flow", S::PHYSICAL_DEVICE_SHADER_SUBGROUP_UNIFORM_CONTROL_FLOW_FEATURES_KHR),
    ("VK_KHR_workgroup_memory_explicit_layout", S::PHYSICAL_DEVICE_WORKGROUP_MEMORY_EXPLICIT_LAYOUT_FEATURES_KHR),
    ("VK_NV_compute_shader_derivatives", S::PHYSICAL_DEVICE_COMPUTE_SHADER_DERIVATIVES_FEATURES_NV),
    ("VK_NV_cooperative_matrix", S::PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_NV),
    ("VK_NV_fragment_shader_barycentric", S::PHYSICAL_DEVICE_FRAGMENT_SHADER_BARYCENTRIC_FEATURES_KHR),
    ("VK_NV_raw_access_chains", S::PHYSICAL_DEVICE_RAW_ACCESS_CHAINS_FEATURES_NV),
    ("VK_NV_shader_atomic_float16_vector", S::PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT16_VECTOR_FEATURES_NV),
    ("VK_NV_shader_image_footprint", S::PHYSICAL_DEVICE_SHADER_IMAGE_FOOTPRINT_FEATURES_NV),
    ("VK_NV_shader_sm_builtins", S::PHYSICAL_DEVICE_SHADER_SM_BUILTINS_FEATURES_NV),
    ("VK_NV_shading_rate_image", S::PHYSICAL_DEVICE_SHADING_RATE_IMAGE_FEATURES_NV),
];

pub fn of_extension(extension: &str) -> Option<S> {
    STRUCTURES.iter().find(|(name, _)| *name == extension).map(|&(_, structure)| structure)
}

pub fn extensions_with(wanted: S) -> impl Iterator<Item = &'static str> {
    STRUCTURES.iter().filter(move |&&(_, structure)| structure == wanted).map(|&(name, _)| name)
}
