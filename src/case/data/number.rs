//! One number, and the bytes that hold it.

use std::fmt;

use half::f16;

use crate::case::{Number, Scalar};

impl Number {
    pub fn real(value: f64) -> Self {
        Self::Real(value.to_bits())
    }

    pub fn to_f64(self) -> f64 {
        match self {
            Self::Integer(value) => value as f64,
            Self::Real(bits) => f64::from_bits(bits),
        }
    }

    /// A real loses its fraction.
    pub fn to_i128(self) -> i128 {
        match self {
            Self::Integer(value) => value,
            Self::Real(bits) => f64::from_bits(bits) as i128,
        }
    }
}

/// A real has the fewest digits that give it back, as a `float` if it is one.
impl fmt::Display for Number {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let real = self.to_f64();
        match self {
            Self::Integer(value) => write!(formatter, "{value}"),
            Self::Real(_) if f64::from(real as f32) == real => {
                write!(formatter, "{:?}", real as f32)
            }
            Self::Real(_) => write!(formatter, "{real:?}"),
        }
    }
}

impl Scalar {
    pub fn bits(self) -> u8 {
        let (Self::Signed { bits } | Self::Unsigned { bits } | Self::Float { bits }) = self;
        bits
    }

    pub fn size(self) -> usize {
        usize::from(self.bits()).div_ceil(8)
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::Float { .. })
    }

    /// As in Amber, an integer wraps around, and a 16-bit float is rounded towards zero and is never
    /// subnormal.
    pub fn bits_of(self, value: Number) -> u64 {
        match self {
            Self::Float { bits: 16 } => truncated_half(value.to_f64() as f32).into(),
            Self::Float { bits: 32 } => (value.to_f64() as f32).to_bits().into(),
            Self::Float { .. } => value.to_f64().to_bits(),
            _ => value.to_i128() as u64 & low_bits(self.bits()),
        }
    }

    /// Exact. Bits beyond the scalar's own do not count.
    pub fn value_of(self, bits: u64) -> Number {
        let bits = bits & low_bits(self.bits());
        match self {
            Self::Float { bits: 16 } => Number::real(f16::from_bits(bits as u16).into()),
            Self::Float { bits: 32 } => Number::real(f32::from_bits(bits as u32).into()),
            Self::Float { .. } => Number::Real(bits),
            Self::Unsigned { .. } => Number::Integer(bits.into()),
            Self::Signed { bits: width } => {
                let unused = 64 - u32::from(width);
                Number::Integer(((bits << unused) as i64 >> unused).into())
            }
        }
    }

    pub fn encode(self, value: Number) -> Vec<u8> {
        self.bits_of(value).to_le_bytes()[..self.size()].to_vec()
    }

    /// From the start of `bytes`, if there are enough.
    pub fn decode(self, bytes: &[u8]) -> Option<Number> {
        Some(self.value_of(little_endian(bytes.get(..self.size())?)))
    }
}

pub(super) fn low_bits(count: u8) -> u64 {
    u64::MAX >> (64 - u32::from(count))
}

/// Of the first eight bytes at most.
pub fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().take(8).rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
}

fn truncated_half(value: f32) -> u16 {
    let sign = (value.to_bits() >> 16) as u16 & 0x8000;
    let magnitude = value.abs();
    if magnitude < f16::MIN_POSITIVE.to_f32() {
        return sign;
    }

    let ten_bits_of_fraction = f32::from_bits(value.to_bits() & !0x1fff);
    f16::from_f32(if value.is_nan() { value } else { ten_bits_of_fraction }).to_bits()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_wrap_and_keep_their_sign() {
        assert_eq!(Scalar::Unsigned { bits: 8 }.encode(Number::Integer(-1)), [255]);
        assert_eq!(Scalar::Signed { bits: 16 }.decode(&[254, 255]), Some(Number::Integer(-2)));
        assert_eq!(Scalar::Unsigned { bits: 64 }.value_of(!0), Number::Integer(u64::MAX.into()));
        assert_eq!(Scalar::Signed { bits: 32 }.decode(&[1, 2, 3]), None);
    }

    #[test]
    fn a_half_is_rounded_towards_zero() {
        let bits = |value| Scalar::Float { bits: 16 }.bits_of(Number::real(value));
        assert_eq!([1.0, 0.3, -5e-5, 65536.0].map(bits), [0x3c00, 0x34cc, 0x8000, 0x7c00]);
    }
}
