//! The ways in which a device can allow what a module declares.

use std::fmt;

use ash::vk::{ShaderStageFlags, SubgroupFeatureFlags};

use crate::vulkan::adapter::Adapter;
use crate::vulkan::feature_structures;
use crate::vulkan::features::Feature;

/// One way for a device to allow something.
#[derive(Clone, Copy)]
pub(super) enum Means {
    /// The x of Vulkan 1.x.
    Version(u32),
    Extension(&'static str),
    Feature(Feature),
    Subgroup(SubgroupFeatureFlags),
}

impl Means {
    pub fn is_offered(self, adapter: &Adapter, stage: ShaderStageFlags) -> bool {
        match self {
            Self::Version(minor) => adapter.minor >= minor,
            Self::Extension(name) => adapter.extensions.contains(name),
            Self::Feature(feature) => adapter.has(feature),
            Self::Subgroup(operations) => {
                adapter.subgroup_operations.contains(operations)
                    && adapter.subgroup_stages.contains(stage)
            }
        }
    }

    /// The extension that has to be enabled for it.
    pub fn extension(self, adapter: &Adapter) -> Option<&'static str> {
        match self {
            Self::Extension(name) => Some(name),
            Self::Feature(feature) => feature_structures::extensions_with(feature.block)
                .find(|&name| adapter.extensions.contains(name)),
            Self::Version(_) | Self::Subgroup(_) => None,
        }
    }
}

impl fmt::Display for Means {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Version(minor) => write!(f, "Vulkan 1.{minor}"),
            Self::Extension(name) => f.write_str(name),
            Self::Feature(feature) => write!(f, "the feature {feature}"),
            Self::Subgroup(operations) => {
                write!(f, "{operations:?} subgroup operations in this stage")
            }
        }
    }
}
