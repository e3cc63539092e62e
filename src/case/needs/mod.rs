//! What a case asks of a device, worked out with no device at hand.

use std::collections::BTreeSet;

use super::{Case, DeviceRequirement};

/// What a script must ask for, so that Amber or VkRunner enables all that a complete case needs.
pub fn requirements(case: &Case) -> BTreeSet<DeviceRequirement> {
    case.requirements.clone()
}

/// The structures that hold a feature, such as `VkPhysicalDeviceShaderFloat16Int8Features`.
pub fn structures_of(_feature: &str) -> Vec<&'static str> {
    Vec::new()
}
