//! Conversions between integers and floats, and between widths.

use std::cmp::Ordering;

use rspirv::spirv::{FPRoundingMode, Op};

use super::modifiers::Modifiers;
use super::number::{Number, Scalar};
use super::outcome::{Computed, NoValue};
use super::undefined::Undefined;
use super::{floats, integers};

pub(super) fn accepts(op: Op) -> bool {
    matches!(
        op,
        Op::SConvert
            | Op::UConvert
            | Op::ConvertFToS
            | Op::ConvertFToU
            | Op::ConvertSToF
            | Op::ConvertUToF
            | Op::FConvert
    )
}

pub(super) fn evaluate(
    op: Op,
    modifiers: Modifiers,
    operand: Number,
    result: Scalar,
) -> Result<Computed, NoValue> {
    let is_signed = matches!(op, Op::SConvert | Op::ConvertFToS | Op::ConvertSToF);
    let integer = operand.to_integer(is_signed);

    let range = integers::range(result.width, is_signed);
    let clamped = |value: i128| value.clamp(*range.start(), *range.end());

    let bits = match op {
        Op::ConvertSToF | Op::ConvertUToF => {
            return integer_to_float(integer, modifiers.rounding, result);
        }
        Op::FConvert => return float_to_float(floats::real(operand)?, modifiers.rounding, result),

        Op::SConvert | Op::UConvert if modifiers.saturates => clamped(integer),
        Op::SConvert | Op::UConvert => integer,
        _ => {
            let whole = to_whole(floats::real(operand)?, modifiers.rounding);
            if !modifiers.saturates && !range.contains(&whole) {
                return Err(Undefined::ConversionOutOfRange.into());
            }
            clamped(whole)
        }
    };
    Ok(Computed::exactly(result, bits as u64))
}

fn to_whole(value: f64, rounding: Option<FPRoundingMode>) -> i128 {
    let whole = match rounding {
        None | Some(FPRoundingMode::RTZ) => value.trunc(),
        Some(FPRoundingMode::RTE) => value.round_ties_even(),
        Some(FPRoundingMode::RTP) => value.ceil(),
        Some(FPRoundingMode::RTN) => value.floor(),
    };
    whole as i128
}

fn integer_to_float(
    integer: i128,
    rounding: Option<FPRoundingMode>,
    result: Scalar,
) -> Result<Computed, NoValue> {
    // Going through a double would round twice.
    let nearest = match result.width {
        32 => (integer as f32).into(),
        _ => integer as f64,
    };

    let error = (nearest as i128).cmp(&integer);
    directed(floats::nearest(nearest, result), error, rounding)
}

fn float_to_float(
    value: f64,
    rounding: Option<FPRoundingMode>,
    result: Scalar,
) -> Result<Computed, NoValue> {
    let nearest = floats::nearest(value, result);

    let error = floats::real(nearest)?.total_cmp(&value);
    directed(nearest, error, rounding)
}

/// Steps to the other neighbour of the true value if the rounding mode asks for that one.
/// `error` is how the nearest float compares with the true value.
fn directed(
    nearest: Number,
    error: Ordering,
    rounding: Option<FPRoundingMode>,
) -> Result<Computed, NoValue> {
    let is_negative = floats::real(nearest)?.is_sign_negative();
    let outwards = if is_negative { Ordering::Less } else { Ordering::Greater };

    let forbidden_error = match rounding {
        None | Some(FPRoundingMode::RTE) => None,
        Some(FPRoundingMode::RTZ) => Some(outwards),
        Some(FPRoundingMode::RTP) => Some(Ordering::Less),
        Some(FPRoundingMode::RTN) => Some(Ordering::Greater),
    };

    // The bits of floats of one sign are in the order of their magnitudes.
    let bits = if Some(error) != forbidden_error {
        nearest.bits
    } else if error == outwards {
        nearest.bits - 1
    } else {
        nearest.bits + 1
    };

    let number = Number::new(nearest.scalar, bits);
    floats::real(number)?;
    Ok(Computed { number, is_exact: error.is_eq() || rounding.is_some() })
}
