//! What each uncompressed format holds. A format's name says it all, so the table is made from the names.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use ash::vk;

use crate::case::Scalar;

#[derive(Debug)]
pub struct TexelFormat {
    /// Without `VK_FORMAT_`, as scripts spell it.
    pub name: String,
    /// Depth comes before stencil, with nothing between or after them.
    pub size: usize,
    /// In the order of the name.
    pub channels: Vec<Channel>,
    /// The channels are bit fields of one integer.
    pub is_packed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Channel {
    pub role: Role,
    pub numeric: Numeric,
    /// From the lowest bit of the first byte.
    pub first_bit: usize,
    pub bits: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// 0 for red to 3 for alpha.
    Color(usize),
    Depth,
    Stencil,
    SharedExponent,
    Unused,
}

/// Vulkan's numeric formats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Numeric {
    Unorm,
    Snorm,
    Uscaled,
    Sscaled,
    Uint,
    Sint,
    Ufloat,
    Sfloat,
    Srgb,
}

impl Channel {
    /// How it is stored: a normalised channel is an integer.
    pub fn scalar(self) -> Scalar {
        let bits = self.bits;
        match self.numeric {
            Numeric::Sfloat => Scalar::Float { bits },
            Numeric::Snorm | Numeric::Sscaled | Numeric::Sint => Scalar::Signed { bits },
            _ => Scalar::Unsigned { bits },
        }
    }
}

static FORMATS: LazyLock<BTreeMap<vk::Format, TexelFormat>> = LazyLock::new(|| {
    let core = vk::Format::R4G4_UNORM_PACK8.as_raw()..=vk::Format::D32_SFLOAT_S8_UINT.as_raw();
    let later = [
        vk::Format::A4R4G4B4_UNORM_PACK16,
        vk::Format::A4B4G4R4_UNORM_PACK16,
        vk::Format::A1B5G5R5_UNORM_PACK16_KHR,
        vk::Format::A8_UNORM_KHR,
    ];

    let formats = core.map(vk::Format::from_raw).chain(later);
    formats.filter_map(|format| Some((format, from_name(format!("{format:?}"))?))).collect()
});

/// `None` for a format that is compressed, planar or unknown.
pub fn describe(format: vk::Format) -> Option<&'static TexelFormat> {
    FORMATS.get(&format)
}

pub fn format_name(format: vk::Format) -> Option<&'static str> {
    Some(&describe(format)?.name)
}

pub fn format_named(name: &str) -> Option<vk::Format> {
    FORMATS.iter().find(|(_, texel)| texel.name == name).map(|(&format, _)| format)
}

/// The format of one to four plain numbers, such as `R32G32_SFLOAT`.
pub fn vector_format(scalar: Scalar, count: usize) -> Option<vk::Format> {
    let numeric = match scalar {
        Scalar::Signed { .. } => "SINT",
        Scalar::Unsigned { .. } => "UINT",
        Scalar::Float { .. } => "SFLOAT",
    };
    let letters = "RGBA".get(..count)?.chars();
    let channels: String = letters.map(|letter| format!("{letter}{}", scalar.bits())).collect();
    format_named(&format!("{channels}_{numeric}"))
}

/// As Vulkan packs texels. Depth comes before stencil, with no padding.
pub fn texel_size(format: vk::Format) -> Option<usize> {
    Some(describe(format)?.size)
}

pub fn aspects(format: vk::Format) -> vk::ImageAspectFlags {
    let channels = describe(format).map_or(&[][..], |texel| &texel.channels);
    let aspect = |channel: &Channel| match channel.role {
        Role::Depth => Some(vk::ImageAspectFlags::DEPTH),
        Role::Stencil => Some(vk::ImageAspectFlags::STENCIL),
        _ => None,
    };
    let found = channels.iter().filter_map(aspect).reduce(|all, one| all | one);
    found.unwrap_or(vk::ImageAspectFlags::COLOR)
}

fn from_name(name: String) -> Option<TexelFormat> {
    let mut channels = Vec::new();
    let mut waiting = Vec::new();
    let mut total_bits = 0;

    for word in name.split('_').filter(|word| !word.starts_with("PACK") && *word != "KHR") {
        let Some(numeric) = numeric_named(word) else {
            waiting.extend(roles_and_widths(word)?);
            continue;
        };
        for (role, bits) in waiting.drain(..) {
            channels.push(Channel { role, numeric, first_bit: total_bits, bits });
            total_bits += usize::from(bits);
        }
    }

    // A packed format is named from its highest bits down.
    let is_packed = name.contains("_PACK");
    if is_packed {
        for channel in &mut channels {
            channel.first_bit = total_bits - channel.first_bit - usize::from(channel.bits);
        }
    }
    Some(TexelFormat { name, size: total_bits / 8, channels, is_packed })
}

fn roles_and_widths(word: &str) -> Option<Vec<(Role, u8)>> {
    let roles = word.chars().filter(char::is_ascii_alphabetic).map(|letter| match letter {
        'D' => Role::Depth,
        'S' => Role::Stencil,
        'E' => Role::SharedExponent,
        _ => "RGBA".find(letter).map_or(Role::Unused, Role::Color),
    });
    let widths = word.split(|letter: char| letter.is_ascii_alphabetic()).skip(1);
    roles.zip(widths).map(|(role, width)| Some((role, width.parse().ok()?))).collect()
}

fn numeric_named(word: &str) -> Option<Numeric> {
    Some(match word {
        "UNORM" => Numeric::Unorm,
        "SNORM" => Numeric::Snorm,
        "USCALED" => Numeric::Uscaled,
        "SSCALED" => Numeric::Sscaled,
        "UINT" => Numeric::Uint,
        "SINT" => Numeric::Sint,
        "UFLOAT" => Numeric::Ufloat,
        "SFLOAT" => Numeric::Sfloat,
        "SRGB" => Numeric::Srgb,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_uncompressed_core_format_has_a_name_that_leads_back_to_it() {
        for format in (1..=130).map(vk::Format::from_raw) {
            assert_eq!(format_name(format).and_then(format_named), Some(format));
        }
        assert_eq!(texel_size(vk::Format::BC1_RGB_UNORM_BLOCK), None);
    }

    #[test]
    fn sizes_and_aspects_follow_from_the_name() {
        let size = |name| format_named(name).and_then(texel_size).unwrap();
        let names = ["R8G8B8_SRGB", "R5G6B5_UNORM_PACK16", "D32_SFLOAT_S8_UINT", "R64G64_SINT"];
        assert_eq!(names.map(size), [3, 2, 5, 16]);

        assert_eq!(aspects(vk::Format::X8_D24_UNORM_PACK32), vk::ImageAspectFlags::DEPTH);
        assert_eq!(aspects(vk::Format::S8_UINT), vk::ImageAspectFlags::STENCIL);
        assert_eq!(aspects(vk::Format::R8_SRGB), vk::ImageAspectFlags::COLOR);
    }
}
