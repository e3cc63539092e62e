//! The application's entry: its name, and the features that it had enabled.

use ash::vk::StructureType;

pub use crate::case::APPLICATION_INFO;

pub const FEATURES: &str = "physicalDeviceFeatures";

/// The only core feature that is recorded.
pub const ROBUST_BUFFER_ACCESS: &str = "robustBufferAccess";

/// The other features that change the code of a pipeline that does not ask for them.
pub const ROBUSTNESS: [(StructureType, &[&str]); 2] = [
    (
        StructureType::PHYSICAL_DEVICE_ROBUSTNESS_2_FEATURES_EXT,
        &["robustBufferAccess2", "robustImageAccess2", "nullDescriptor"],
    ),
    (StructureType::PHYSICAL_DEVICE_IMAGE_ROBUSTNESS_FEATURES, &["robustImageAccess"]),
];
