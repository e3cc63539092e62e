//! The fixed values that a run starts from.

use half::f16;
use reducer_passes::reflect::Field;

use crate::case::data::{Channel, Numeric, Role, TexelFormat};
use crate::case::{Number, Scalar};

const PERIOD: usize = 23;

/// Small, so that a word is a safe index or trip count, and without a short period.
fn small_number(index: usize) -> u32 {
    ((index * 7 + 3) % PERIOD) as u32
}

/// Between 0 and 1, and neither.
pub fn fraction(index: usize) -> f64 {
    f64::from(small_number(index) + 1) / (PERIOD + 1) as f64
}

/// `bytes` is a whole number of words.
pub fn small_words(bytes: usize) -> Vec<u8> {
    (0..bytes / 4).flat_map(|index| small_number(index).to_le_bytes()).collect()
}

/// What makes a picture: matrices leave positions alone, and integers are safe to divide by.
pub fn field_value(offset: u64, field: Field) -> Vec<u8> {
    let float = |bits: u32, value| match bits {
        16 | 32 | 64 => Scalar::Float { bits: bits as u8 }.encode(Number::real(value)),
        _ => Vec::new(),
    };

    match field {
        Field::Float { bits } => float(bits, fraction(offset as usize / 4)),
        Field::MatrixEntry { bits, is_on_diagonal } => float(bits, is_on_diagonal.into()),
        Field::Integer { bits } => {
            1_u64.to_le_bytes().into_iter().take(bits as usize / 8).collect()
        }
        Field::IntegerPair => [1_u32; 2].into_iter().flat_map(u32::to_le_bytes).collect(),
        Field::Pointer { .. } => Vec::new(),
    }
}

/// Writes as much as fits.
pub fn write_at(contents: &mut [u8], offset: u64, bytes: &[u8]) {
    for (target, &byte) in contents.iter_mut().skip(offset as usize).zip(bytes) {
        *target = byte;
    }
}

/// An integer channel gets the nearest integer to its value.
pub fn texel(format: &TexelFormat, values: [f64; 4]) -> Vec<u8> {
    let mut texel = vec![0; format.size];

    for &channel in &format.channels {
        let value = match channel.role {
            Role::Color(place) => values[place],
            Role::Depth => values[0],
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

fn channel_bits(channel: Channel, value: f64) -> u64 {
    let normalized = |bits: u8| (value * (2_f64.powi(bits.into()) - 1.0)).round();

    match channel.numeric {
        Numeric::Unorm | Numeric::Srgb => normalized(channel.bits) as u64,
        Numeric::Snorm => normalized(channel.bits - 1) as i64 as u64,
        Numeric::Uint | Numeric::Uscaled => value.round() as u64,
        Numeric::Sint | Numeric::Sscaled => value.round() as i64 as u64,
        Numeric::Sfloat => channel.scalar().bits_of(Number::real(value)),
        // These have the exponent of a 16-bit float, no sign, and a shorter fraction.
        Numeric::Ufloat => u64::from(f16::from_f64(value.abs()).to_bits() >> (15 - channel.bits)),
    }
}
