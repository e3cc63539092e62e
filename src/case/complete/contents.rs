//! The fixed values that a run starts from.

use reducer_passes::reflect::Field;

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
