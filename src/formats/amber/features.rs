//! Amber's names for the features and properties of a device.

use super::words::{SUBGROUP_OPERATIONS, SUBGROUP_STAGES};
use crate::case::DeviceRequirement;

pub const OPERATIONS_GROUP: &str = "SubgroupSupportedOperations";
pub const STAGES_GROUP: &str = "SubgroupSupportedStages";
const PROPERTIES_GROUP: &str = "FloatControlsProperties";

/// Those of Vulkan 1.0, which have no group.
const CORE: &str = "robustBufferAccess fullDrawIndexUint32 imageCubeArray independentBlend \
    geometryShader tessellationShader sampleRateShading dualSrcBlend logicOp multiDrawIndirect \
    drawIndirectFirstInstance depthClamp depthBiasClamp fillModeNonSolid depthBounds wideLines \
    largePoints alphaToOne multiViewport samplerAnisotropy textureCompressionETC2 \
    textureCompressionASTC_LDR textureCompressionBC occlusionQueryPrecise pipelineStatisticsQuery \
    vertexPipelineStoresAndAtomics fragmentStoresAndAtomics shaderTessellationAndGeometryPointSize \
    shaderImageGatherExtended shaderStorageImageExtendedFormats shaderStorageImageMultisample \
    shaderStorageImageReadWithoutFormat shaderStorageImageWriteWithoutFormat \
    shaderUniformBufferArrayDynamicIndexing shaderSampledImageArrayDynamicIndexing \
    shaderStorageBufferArrayDynamicIndexing shaderStorageImageArrayDynamicIndexing \
    shaderClipDistance shaderCullDistance shaderFloat64 shaderInt64 shaderInt16 \
    shaderResourceResidency shaderResourceMinLod sparseBinding sparseResidencyBuffer \
    sparseResidencyImage2D sparseResidencyImage3D sparseResidency2Samples sparseResidency4Samples \
    sparseResidency8Samples sparseResidency16Samples sparseResidencyAliased \
    variableMultisampleRate inheritedQueries";

const GROUPS: [(&str, &str); 15] = [
    ("VariablePointerFeatures", "variablePointers variablePointersStorageBuffer"),
    ("Float16Int8Features", "shaderFloat16 shaderInt8"),
    ("VulkanMemoryModelFeatures", "vulkanMemoryModel vulkanMemoryModelDeviceScope"),
    ("ZeroInitializeWorkgroupMemoryFeatures", "shaderZeroInitializeWorkgroupMemory"),
    (
        "Storage8BitFeatures",
        "storageBuffer8BitAccess uniformAndStorageBuffer8BitAccess storagePushConstant8",
    ),
    (
        "Storage16BitFeatures",
        "storageBuffer16BitAccess uniformAndStorageBuffer16BitAccess storagePushConstant16 \
         storageInputOutput16",
    ),
    ("DepthClampZeroOneFeatures", "depthClampZeroOne"),
    ("SubgroupSizeControl", "subgroupSizeControl computeFullSubgroups"),
    ("IndexTypeUint8Features", "indexTypeUint8"),
    ("ShaderSubgroupExtendedTypesFeatures", "shaderSubgroupExtendedTypes"),
    ("CooperativeMatrixFeaturesKHR", "cooperativeMatrix"),
    ("RayTracingPipelineFeaturesKHR", "rayTracingPipeline"),
    ("AccelerationStructureFeaturesKHR", "accelerationStructure"),
    ("BufferDeviceAddressFeatures", "bufferDeviceAddress"),
    ("ShaderLongVectorFeaturesEXT", "longVector"),
];

/// Each for floats of 16, 32 and 64 bits.
const FLOAT_CONTROLS: [&str; 5] = [
    "shaderSignedZeroInfNanPreserveFloat",
    "shaderDenormPreserveFloat",
    "shaderDenormFlushToZeroFloat",
    "shaderRoundingModeRTEFloat",
    "shaderRoundingModeRTZFloat",
];

/// From Vulkan's name; `None` if Amber does not know the feature.
pub fn feature_word(name: &str) -> Option<String> {
    let has = |names: &str| names.split(' ').any(|known| known == name);
    if has(CORE) {
        return Some(name.into());
    }
    GROUPS.iter().find(|(_, names)| has(names)).map(|(group, _)| format!("{group}.{name}"))
}

pub fn property_word(name: &str) -> Option<String> {
    let width = FLOAT_CONTROLS.iter().find_map(|control| name.strip_prefix(control))?;
    matches!(width, "16" | "32" | "64").then(|| format!("{PROPERTIES_GROUP}.{name}"))
}

pub fn feature_named(word: &str) -> Option<DeviceRequirement> {
    match word.split_once('.').unwrap_or(("", word)) {
        (OPERATIONS_GROUP, name) => {
            SUBGROUP_OPERATIONS.value(name).map(DeviceRequirement::SubgroupOperations)
        }
        (STAGES_GROUP, name) => SUBGROUP_STAGES.value(name).map(DeviceRequirement::SubgroupStages),
        (_, name) => (feature_word(name)? == word).then(|| DeviceRequirement::Feature(name.into())),
    }
}

pub fn property_named(word: &str) -> Option<DeviceRequirement> {
    let (_, name) = word.split_once('.')?;
    (property_word(name)? == word).then(|| DeviceRequirement::Property(name.into()))
}
