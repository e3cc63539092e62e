//! What a script asks of the device.

use ash::vk;

use super::tokens::{Result, Tokens};
use crate::case::DeviceRequirement;
use crate::formats::amber::features::{feature_named, property_named};

pub fn read(tokens: &mut Tokens<'_>, keyword: &str) -> Result<DeviceRequirement> {
    let name = tokens.word("a name")?;
    let known = match keyword {
        "DEVICE_FEATURE" => feature_named(name),
        "DEVICE_PROPERTY" => property_named(name),
        "DEVICE_EXTENSION" => Some(DeviceRequirement::DeviceExtension(name.into())),
        _ => Some(DeviceRequirement::InstanceExtension(name.into())),
    };

    let requirement =
        known.ok_or_else(|| tokens.error(format!("Amber knows no {keyword} {name}")))?;
    tokens.end_statement()?;
    Ok(requirement)
}

/// One that Amber has no word for, after the start of a note.
pub fn read_note(tokens: &mut Tokens<'_>) -> Result<DeviceRequirement> {
    let requirement = match tokens.word("a requirement")? {
        "DEVICE_FEATURE" => DeviceRequirement::Feature(tokens.word("a feature")?.into()),
        "DEVICE_PROPERTY" => DeviceRequirement::Property(tokens.word("a property")?.into()),
        "VULKAN_VERSION" => {
            let version = tokens.number("a version")?.to_f64();
            if !(1.0..2.0).contains(&version) {
                return Err(tokens.error(format!("there is no Vulkan {version}")));
            }
            DeviceRequirement::ApiVersion { minor: (version.fract() * 10.0).round() as u32 }
        }
        "SUBGROUP_OPERATIONS" => {
            let bits = tokens.integer("a mask")?;
            DeviceRequirement::SubgroupOperations(vk::SubgroupFeatureFlags::from_raw(bits))
        }
        "SUBGROUP_STAGES" => {
            let bits = tokens.integer("a mask")?;
            DeviceRequirement::SubgroupStages(vk::ShaderStageFlags::from_raw(bits))
        }
        other => return Err(tokens.unknown("a requirement", other)),
    };

    tokens.end_statement()?;
    Ok(requirement)
}
