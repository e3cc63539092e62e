//! A texel as the colour that a shader sees.

use ash::vk;
use half::f16;

use super::format::{Channel, Numeric, Role, TexelFormat, describe};
use super::number::{little_endian, low_bits};
use crate::case::Number;

impl TexelFormat {
    /// Red, green, blue and alpha, as far as the format has them. `texel` has the format's size.
    pub fn color(&self, texel: &[u8]) -> [Option<f64>; 4] {
        let mut color = [None; 4];
        for &channel in &self.channels {
            if let Role::Color(index) = channel.role {
                color[index] = Some(self.value(channel, texel));
            }
        }
        color
    }

    fn value(&self, channel: Channel, texel: &[u8]) -> f64 {
        let bits = bits_of(channel, texel);
        let stored = channel.scalar().value_of(bits).to_f64();
        let greatest = low_bits(channel.bits) as f64;

        match channel.numeric {
            Numeric::Srgb if channel.role != Role::Color(3) => srgb_to_linear(stored / greatest),
            Numeric::Unorm | Numeric::Srgb => stored / greatest,
            Numeric::Snorm => stored / (greatest / 2.0).floor(),
            Numeric::Ufloat => match self.channels.first() {
                Some(&exponent) if exponent.role == Role::SharedExponent => {
                    stored * 2f64.powi(bits_of(exponent, texel) as i32 - 24)
                }
                // A half without its sign and its lowest bits.
                _ => f16::from_bits((bits << (15 - channel.bits)) as u16).into(),
            },
            _ => stored,
        }
    }

    /// The texel nearest to a colour. An integer channel gets the nearest integer.
    pub fn texel_of(&self, color: [f64; 4]) -> Vec<u8> {
        let mut texel = vec![0; self.size];

        for &channel in &self.channels {
            let value = match channel.role {
                Role::Color(place) => color[place],
                Role::Depth => color[0],
                Role::Stencil | Role::SharedExponent | Role::Unused => continue,
            };

            let bits = channel_bits(channel, value);
            for bit in (0..usize::from(channel.bits)).filter(|bit| bits >> bit & 1 == 1) {
                let place = channel.first_bit + bit;
                texel[place / 8] |= 1 << (place % 8);
            }
        }

        texel
    }

    fn shown(&self, texel: &[u8]) -> [u8; 4] {
        let mut shown = [0, 0, 0, 255];
        for &channel in &self.channels {
            // `as` saturates.
            let level = match channel.numeric {
                Numeric::Srgb => bits_of(channel, texel) as u8,
                Numeric::Uint | Numeric::Sint => self.value(channel, texel) as u8,
                _ => (self.value(channel, texel) * 255.0).round() as u8,
            };

            match channel.role {
                Role::Color(index) => shown[index] = level,
                Role::Depth => shown[..3].fill(level),
                Role::Stencil if self.channels.len() == 1 => shown[..3].fill(level),
                _ => {}
            }
        }
        shown
    }
}

/// Red, green, blue and alpha in 8 bits each, to show an image. Depth is grey.
pub fn to_rgba8(format: vk::Format, bytes: &[u8]) -> Option<Vec<u8>> {
    let format = describe(format)?;
    Some(bytes.chunks_exact(format.size).flat_map(|texel| format.shown(texel)).collect())
}

pub fn linear_to_srgb(linear: f64) -> f64 {
    if linear <= 0.003_130_8 { linear * 12.92 } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 }
}

pub fn srgb_to_linear(encoded: f64) -> f64 {
    if encoded <= 0.04045 { encoded / 12.92 } else { ((encoded + 0.055) / 1.055).powf(2.4) }
}

fn bits_of(channel: Channel, texel: &[u8]) -> u64 {
    let bytes = texel.get(channel.first_bit / 8..).unwrap_or_default();
    little_endian(bytes) >> (channel.first_bit % 8) & low_bits(channel.bits)
}

fn channel_bits(channel: Channel, value: f64) -> u64 {
    let normalized = |bits: u8| (value * (2_f64.powi(bits.into()) - 1.0)).round();

    match channel.numeric {
        Numeric::Srgb if channel.role != Role::Color(3) => {
            (linear_to_srgb(value) * 255.0).round() as u64
        }
        Numeric::Unorm | Numeric::Srgb => normalized(channel.bits) as u64,
        Numeric::Snorm => normalized(channel.bits - 1) as i64 as u64,
        Numeric::Uint | Numeric::Uscaled => value.round() as u64,
        Numeric::Sint | Numeric::Sscaled => value.round() as i64 as u64,
        Numeric::Sfloat => channel.scalar().bits_of(Number::real(value)),
        // These have the exponent of a 16-bit float, no sign, and a shorter fraction.
        Numeric::Ufloat => u64::from(f16::from_f64(value.abs()).to_bits() >> (15 - channel.bits)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn channels_are_found_in_any_order_and_packing() {
        let shown = |format, bytes: &[u8]| to_rgba8(format, bytes).unwrap();
        assert_eq!(shown(vk::Format::B8G8R8A8_UNORM, &[1, 2, 3, 4]), [3, 2, 1, 4]);
        assert_eq!(shown(vk::Format::R5G6B5_UNORM_PACK16, &[0, 0xf8]), [255, 0, 0, 255]);
        assert_eq!(shown(vk::Format::R32_SFLOAT, &2f32.to_le_bytes()), [255, 0, 0, 255]);
        assert_eq!(shown(vk::Format::D16_UNORM, &[0x80, 0x80]), [128, 128, 128, 255]);
    }

    #[test]
    fn small_floats_are_decoded() {
        let color = |format, bits: u32| describe(format).unwrap().color(&bits.to_le_bytes());
        let expected = [Some(1.0), Some(0.0), Some(0.5), None];

        assert_eq!(color(vk::Format::B10G11R11_UFLOAT_PACK32, 14 << 27 | 15 << 6), expected);
        let shared = 16 << 27 | 128 << 18 | 256;
        assert_eq!(color(vk::Format::E5B9G9R9_UFLOAT_PACK32, shared), expected);
    }
}
