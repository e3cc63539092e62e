//! What Vulkan's registry says of features, extensions and capabilities.

mod rows;
#[rustfmt::skip]
mod tables;

use std::sync::LazyLock;

use ash::vk::SubgroupFeatureFlags;
use reducer_passes::spirv::Capability;
use rustc_hash::FxHashMap;

use crate::case::DeviceRequirement;
use rows::{ExtensionRow, FeatureStructure, Way};

/// Where a device reports a feature, and where it is enabled.
#[derive(Clone, Copy)]
pub struct FeaturePlace {
    pub structure: &'static FeatureStructure,
    /// Among the structure's flags.
    pub index: usize,
    /// What must be enabled for the structure to be known.
    pub extension: Option<&'static str>,
}

impl FeaturePlace {
    /// On a device of Vulkan 1.`minor` with these extensions.
    pub fn of(feature: &str, minor: u32, has_extension: impl Fn(&str) -> bool) -> Option<Self> {
        places_of(feature).find_map(|(structure, index)| {
            let is_core = structure.version.is_some_and(|version| version <= minor);
            let extension = match is_core {
                true => None,
                false => Some(*structure.extensions.iter().find(|name| has_extension(name))?),
            };
            Some(Self { structure, index, extension })
        })
    }

    pub fn feature(&self) -> &'static str {
        self.structure.features[self.index]
    }
}

/// The structures that gather a whole version come first. They exclude the others from a chain.
fn places_of(feature: &str) -> impl Iterator<Item = (&'static FeatureStructure, usize)> {
    tables::FEATURE_STRUCTURES.iter().filter_map(move |structure| {
        Some((structure, structure.features.iter().position(|&name| name == feature)?))
    })
}

/// The structures that hold a feature, such as `VkPhysicalDeviceShaderFloat16Int8Features`.
pub fn structures_of(feature: &str) -> Vec<&'static str> {
    places_of(feature).map(|(structure, _)| structure.name).collect()
}

fn extension(name: &str) -> Option<&'static ExtensionRow> {
    let index = tables::EXTENSIONS.binary_search_by_key(&name, |row| row.name).ok()?;
    Some(&tables::EXTENSIONS[index])
}

/// As a feature, or as an extension of Vulkan or of SPIR-V.
pub fn is_registered(name: &str) -> bool {
    extension(name).is_some()
        || places_of(name).next().is_some()
        || tables::SPIRV_EXTENSIONS.iter().any(|&(known, _)| known == name)
}

/// The version that includes an extension.
pub fn promotion(name: &str) -> Option<DeviceRequirement> {
    Some(DeviceRequirement::ApiVersion { minor: extension(name)?.promoted_in? })
}

/// An extension needs all that is in any one of these lists.
pub fn dependencies(name: &str) -> Vec<Vec<DeviceRequirement>> {
    let lists = extension(name).map_or(&[][..], |row| row.dependencies);
    lists.iter().map(|ways| requirements(ways)).collect()
}

/// Whether an extension cannot be enabled on an instance of Vulkan 1.`minor` that has none.
pub fn needs_instance_extension(name: &str, minor: u32) -> bool {
    let Some(row) = extension(name) else { return false };
    if row.is_for_instance {
        return row.promoted_in.is_none_or(|version| version > minor);
    }

    let leads_to_one =
        |way: &Way| matches!(way, Way::Extension(other) if needs_instance_extension(other, minor));
    !row.dependencies.is_empty()
        && row.dependencies.iter().all(|ways| ways.iter().any(leads_to_one))
}

/// Any one of them is enough. There are none for a capability that is not Vulkan's.
pub fn ways_to_capability(capability: Capability) -> Vec<DeviceRequirement> {
    // The registry has a row for some of a capability's other names too.
    static BY_NUMBER: LazyLock<FxHashMap<Capability, Vec<Way>>> = LazyLock::new(|| {
        let mut found: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for &(name, ways) in tables::CAPABILITIES {
            if let Ok(capability) = name.parse() {
                found.entry(capability).or_default().extend(ways);
            }
        }
        found
    });

    BY_NUMBER.get(&capability).map(|ways| requirements(ways)).unwrap_or_default()
}

pub fn ways_to_spirv_extension(name: &str) -> Vec<DeviceRequirement> {
    let row = tables::SPIRV_EXTENSIONS.iter().find(|&&(known, _)| known == name);
    row.map(|(_, ways)| requirements(ways)).unwrap_or_default()
}

fn requirements(ways: &[Way]) -> Vec<DeviceRequirement> {
    let requirement = |way: &Way| match *way {
        Way::Version(minor) => DeviceRequirement::ApiVersion { minor },
        Way::Extension(name) if extension(name).is_some_and(|row| row.is_for_instance) => {
            DeviceRequirement::InstanceExtension(name.into())
        }
        Way::Extension(name) => DeviceRequirement::DeviceExtension(name.into()),
        Way::Feature(name) => DeviceRequirement::Feature(name.into()),
        Way::Property(name) => DeviceRequirement::Property(name.into()),
        Way::SubgroupOperations(bits) => {
            DeviceRequirement::SubgroupOperations(SubgroupFeatureFlags::from_raw(bits))
        }
    };
    ways.iter().map(requirement).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn extensions_are_sorted_for_the_search() {
        assert!(tables::EXTENSIONS.is_sorted_by_key(|row| row.name));
    }

    #[test]
    fn every_feature_that_allows_a_capability_has_a_structure() {
        for way in tables::CAPABILITIES.iter().flat_map(|(_, ways)| *ways) {
            if let Way::Feature(name) = way {
                assert!(!structures_of(name).is_empty(), "{name}");
            }
        }
    }

    #[test]
    fn a_promoted_feature_needs_its_extension_only_on_older_devices() {
        let place = |minor| FeaturePlace::of("maintenance4", minor, |_| true).unwrap();

        assert_eq!(place(2).extension, Some("VK_KHR_maintenance4"));
        assert_eq!(place(3).extension, None);
        assert_eq!(place(3).structure.name, "VkPhysicalDeviceVulkan13Features");
        assert!(FeaturePlace::of("maintenance4", 2, |_| false).is_none());
    }

    #[test]
    fn only_extensions_for_windows_need_more_of_the_instance() {
        assert!(needs_instance_extension("VK_KHR_incremental_present", 2));
        assert!(!needs_instance_extension("VK_EXT_robustness2", 2));
        assert!(!needs_instance_extension("VK_KHR_ray_query", 2));
    }

    #[test]
    fn unrelated_features_of_one_name_are_told_apart() {
        assert_eq!(structures_of("meshShader"), ["VkPhysicalDeviceMeshShaderFeaturesEXT"]);
        assert_eq!(structures_of("meshShaderNV"), ["VkPhysicalDeviceMeshShaderFeaturesNV"]);
    }
}
