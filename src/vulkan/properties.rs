//! The properties and limits of a device.

use std::collections::BTreeSet;

use ash::vk;

/// A structure that the device does not know is all zeros.
#[derive(Default)]
pub struct Properties {
    pub limits: vk::PhysicalDeviceLimits,
    pub vulkan_1_1: vk::PhysicalDeviceVulkan11Properties<'static>,
    pub vulkan_1_2: vk::PhysicalDeviceVulkan12Properties<'static>,
    pub subgroup_sizes: vk::PhysicalDeviceSubgroupSizeControlProperties<'static>,
    pub inline_blocks: vk::PhysicalDeviceInlineUniformBlockProperties<'static>,
    pub push_descriptors: vk::PhysicalDevicePushDescriptorPropertiesKHR<'static>,
    pub mesh: vk::PhysicalDeviceMeshShaderPropertiesEXT<'static>,
    pub ray_tracing: vk::PhysicalDeviceRayTracingPipelinePropertiesKHR<'static>,
    pub acceleration: vk::PhysicalDeviceAccelerationStructurePropertiesKHR<'static>,
}

impl Properties {
    /// For a device of Vulkan 1.`minor`, which is at least 1.2.
    pub fn query(
        instance: &ash::Instance,
        device: vk::PhysicalDevice,
        minor: u32,
        extensions: &BTreeSet<String>,
    ) -> Self {
        let mut found = Self::default();
        let mut all = vk::PhysicalDeviceProperties2::default()
            .push_next(&mut found.vulkan_1_1)
            .push_next(&mut found.vulkan_1_2);

        if minor >= 3 || extensions.contains("VK_EXT_subgroup_size_control") {
            all = all.push_next(&mut found.subgroup_sizes);
        }
        if minor >= 3 || extensions.contains("VK_EXT_inline_uniform_block") {
            all = all.push_next(&mut found.inline_blocks);
        }
        if minor >= 4 || extensions.contains("VK_KHR_push_descriptor") {
            all = all.push_next(&mut found.push_descriptors);
        }
        if extensions.contains("VK_EXT_mesh_shader") {
            all = all.push_next(&mut found.mesh);
        }
        if extensions.contains("VK_KHR_ray_tracing_pipeline") {
            all = all.push_next(&mut found.ray_tracing);
        }
        if extensions.contains("VK_KHR_acceleration_structure") {
            all = all.push_next(&mut found.acceleration);
        }

        unsafe { instance.get_physical_device_properties2(device, &mut all) };
        found.limits = all.properties.limits;
        found
    }

    /// Of a property that is true or false, by its name in the specification.
    pub fn is_true(&self, name: &str) -> bool {
        let floats = &self.vulkan_1_2;
        let value = match name {
            "subgroupQuadOperationsInAllStages" => {
                self.vulkan_1_1.subgroup_quad_operations_in_all_stages
            }
            "shaderDenormPreserveFloat16" => floats.shader_denorm_preserve_float16,
            "shaderDenormPreserveFloat32" => floats.shader_denorm_preserve_float32,
            "shaderDenormPreserveFloat64" => floats.shader_denorm_preserve_float64,
            "shaderDenormFlushToZeroFloat16" => floats.shader_denorm_flush_to_zero_float16,
            "shaderDenormFlushToZeroFloat32" => floats.shader_denorm_flush_to_zero_float32,
            "shaderDenormFlushToZeroFloat64" => floats.shader_denorm_flush_to_zero_float64,
            "shaderRoundingModeRTEFloat16" => floats.shader_rounding_mode_rte_float16,
            "shaderRoundingModeRTEFloat32" => floats.shader_rounding_mode_rte_float32,
            "shaderRoundingModeRTEFloat64" => floats.shader_rounding_mode_rte_float64,
            "shaderRoundingModeRTZFloat16" => floats.shader_rounding_mode_rtz_float16,
            "shaderRoundingModeRTZFloat32" => floats.shader_rounding_mode_rtz_float32,
            "shaderRoundingModeRTZFloat64" => floats.shader_rounding_mode_rtz_float64,
            "shaderSignedZeroInfNanPreserveFloat16" => {
                floats.shader_signed_zero_inf_nan_preserve_float16
            }
            "shaderSignedZeroInfNanPreserveFloat32" => {
                floats.shader_signed_zero_inf_nan_preserve_float32
            }
            "shaderSignedZeroInfNanPreserveFloat64" => {
                floats.shader_signed_zero_inf_nan_preserve_float64
            }
            _ => vk::FALSE,
        };
        value == vk::TRUE
    }
}
