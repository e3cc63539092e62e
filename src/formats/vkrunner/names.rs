//! What a script calls stages and types.

use ash::vk::{self, ShaderStageFlags as Stages};

use crate::case::Scalar;

pub const DEFAULT_COLOR_FORMAT: vk::Format = vk::Format::B8G8R8A8_UNORM;
pub const DEFAULT_ENTRY_POINT: &str = "main";

/// The one name that Amber takes for an instance extension.
pub const PROPERTIES_2: &str = "VK_KHR_get_physical_device_properties2";

/// These open a comment with a requirement that the tool cannot ask for. It is read back.
pub const FEATURE_NOTE: &str = "# The device also needs the feature ";
pub const PROPERTY_NOTE: &str = "# The device also needs the property ";

/// In the order of a pipeline.
pub const STAGES: [(Stages, &str); 6] = [
    (Stages::VERTEX, "vertex"),
    (Stages::TESSELLATION_CONTROL, "tessellation control"),
    (Stages::TESSELLATION_EVALUATION, "tessellation evaluation"),
    (Stages::GEOMETRY, "geometry"),
    (Stages::FRAGMENT, "fragment"),
    (Stages::COMPUTE, "compute"),
];

pub const FLOAT: Scalar = Scalar::Float { bits: 32 };
pub const UINT: Scalar = Scalar::Unsigned { bits: 32 };
pub const BYTE: Scalar = Scalar::Unsigned { bits: 8 };

/// Each with its name, and with what comes before `vec` and `mat` in the names of its composites.
pub const SCALARS: [(Scalar, &str, &str); 11] = [
    (Scalar::Signed { bits: 8 }, "int8_t", "i8"),
    (Scalar::Signed { bits: 16 }, "int16_t", "i16"),
    (Scalar::Signed { bits: 32 }, "int", "i"),
    (Scalar::Signed { bits: 64 }, "int64_t", "i64"),
    (BYTE, "uint8_t", "u8"),
    (Scalar::Unsigned { bits: 16 }, "uint16_t", "u16"),
    (UINT, "uint", "u"),
    (Scalar::Unsigned { bits: 64 }, "uint64_t", "u64"),
    (Scalar::Float { bits: 16 }, "float16_t", "f16"),
    (FLOAT, "float", ""),
    (Scalar::Float { bits: 64 }, "double", "d"),
];

pub fn stage_name(stage: Stages) -> Option<&'static str> {
    STAGES.iter().find(|(known, _)| *known == stage).map(|&(_, name)| name)
}

pub fn scalar_name(scalar: Scalar) -> Option<&'static str> {
    SCALARS.iter().find(|(known, ..)| *known == scalar).map(|&(_, name, _)| name)
}
