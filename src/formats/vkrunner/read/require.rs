//! The `[require]` section.

use std::collections::BTreeSet;

use ash::vk;

use super::sections::lines;
use super::words::Words;
use crate::case::data::{aspects, texel_size};
use crate::case::{DeviceRequirement, RenderTarget};
use crate::formats::amber::feature_named;
use crate::formats::script::MAX_DATA_BYTES;
use crate::formats::vkrunner::names::{
    DEFAULT_COLOR_FORMAT, FEATURE_NOTE, PROPERTIES_2, PROPERTY_NOTE,
};

pub struct Required {
    pub of_device: BTreeSet<DeviceRequirement>,
    pub size: [u32; 2],
    pub color_format: vk::Format,
    pub depth_format: Option<vk::Format>,
    pub subgroup_size: Option<u32>,
    pub fence_timeout: Option<u32>,
    /// Of Vulkan 1.x, if the script names it.
    pub minor_version: Option<u32>,
}

impl Default for Required {
    fn default() -> Self {
        Self {
            of_device: BTreeSet::new(),
            size: RenderTarget::default().size,
            color_format: DEFAULT_COLOR_FORMAT,
            depth_format: None,
            subgroup_size: None,
            fence_timeout: None,
            minor_version: None,
        }
    }
}

impl Required {
    pub fn read_line(&mut self, words: &mut Words<'_>) -> Result<(), String> {
        match words.parse("a requirement", Some)? {
            "framebuffer" => self.color_format = format(words, true)?,
            "depthstencil" => self.depth_format = Some(format(words, false)?),
            "fbsize" => {
                let positive = |word: &str| word.parse().ok().filter(|&length| length > 0);
                self.size = [words.parse("a width", positive)?, words.parse("a height", positive)?];
            }
            "vulkan" => self.require_version(words.parse("a version, such as 1.1.0", minor_of)?),
            "subgroup_size" => {
                let power =
                    |word: &str| word.parse().ok().filter(|size: &u32| size.is_power_of_two());
                self.subgroup_size = Some(words.parse("a power of two", power)?);
                self.require_version(1);
            }
            // The module's own types say which matrices it needs.
            "cooperative_matrix" => {
                self.of_device.insert(DeviceRequirement::Feature("cooperativeMatrix".into()));
                words.remainder();
            }
            "fence_timeout" => self.fence_timeout = Some(words.unsigned("milliseconds")?),
            name => drop(self.of_device.insert(requirement(name)?)),
        }

        if self.attachment_bytes() > MAX_DATA_BYTES {
            return Err("the framebuffer is larger than the limit of 1 GiB".into());
        }
        Ok(())
    }

    pub fn attachment_bytes(&self) -> u64 {
        let formats = [Some(self.color_format), self.depth_format].into_iter().flatten();
        let texel: usize = formats.filter_map(texel_size).sum();
        (u64::from(self.size[0]) * u64::from(self.size[1])).saturating_mul(texel as u64)
    }

    fn require_version(&mut self, minor: u32) {
        self.minor_version = self.minor_version.max(Some(minor));
        if minor > 0 {
            self.of_device.insert(DeviceRequirement::ApiVersion { minor });
        }
    }
}

/// From the comments that open a script that we wrote.
pub fn noted_requirements(text: &str) -> impl Iterator<Item = DeviceRequirement> {
    let comments = lines(text).take_while(|line| !line.starts_with('['));
    comments.filter_map(|line| {
        let after = |note| line.strip_prefix(note).map(|name: &str| name.trim().to_owned());
        let feature = after(FEATURE_NOTE).map(DeviceRequirement::Feature);
        feature.or_else(|| after(PROPERTY_NOTE).map(DeviceRequirement::Property))
    })
}

fn format(words: &mut Words<'_>, is_color: bool) -> Result<vk::Format, String> {
    let format = words.format()?;
    if (aspects(format) == vk::ImageAspectFlags::COLOR) != is_color {
        let purpose = if is_color { "colour" } else { "depth or stencil" };
        return Err(format!("{format:?} is no format for {purpose}"));
    }
    Ok(format)
}

fn minor_of(version: &str) -> Option<u32> {
    let parts: Option<Vec<u16>> = version.split('.').map(|part| part.parse::<u16>().ok()).collect();
    match parts?[..] {
        [1] => Some(0),
        [1, minor] | [1, minor, _] => Some(minor.into()),
        _ => None,
    }
}

fn requirement(name: &str) -> Result<DeviceRequirement, String> {
    let is_name = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '.');
    let requirement = match name {
        PROPERTIES_2 => Some(DeviceRequirement::InstanceExtension(name.into())),
        _ if name.starts_with("VK_") => Some(DeviceRequirement::DeviceExtension(name.into())),
        _ if name.contains('.') => feature_named(name),
        _ => Some(DeviceRequirement::Feature(name.into())),
    };
    requirement.filter(|_| is_name).ok_or_else(|| format!("'{name}' is no feature or extension"))
}
