//! Arithmetic on scalars. What the specification leaves undefined is not folded.

use std::cmp::Ordering;

use rspirv::spirv::{GlslStd450Op, Op};

use crate::analysis::{Comparison, Number, Scalar, ScalarKind};

/// The result, and whether it is exact. Implementations may round floats differently.
pub fn evaluate(op: Op, operands: &[Number], result: Scalar) -> Option<(Number, bool)> {
    let bits = match *operands {
        [a] => unary(op, a, result),
        [a, b] => binary(op, a, b),
        _ => None,
    };
    match bits {
        Some(bits) => Some((Number::new(result, bits), true)),
        None => float_operation(op, operands, result),
    }
}

fn unary(op: Op, a: Number, result: Scalar) -> Option<u64> {
    Some(match op {
        Op::SNegate => a.bits.wrapping_neg(),
        Op::Not | Op::LogicalNot => !a.bits,
        Op::SConvert => a.signed() as u64,
        Op::UConvert | Op::Bitcast => a.bits,
        Op::BitCount => a.bits.count_ones().into(),
        Op::ConvertFToS | Op::ConvertFToU => {
            let (whole, size) = (real(a)?.trunc() as i128, 1i128 << result.width);
            let range = if op == Op::ConvertFToS { -size / 2..size / 2 } else { 0..size };
            range.contains(&whole).then_some(whole as u64)?
        }
        _ => return None,
    })
}

fn binary(op: Op, a: Number, b: Number) -> Option<u64> {
    let shift = (b.bits < a.scalar.width.into()).then_some(b.bits);
    Some(match op {
        Op::IAdd => a.bits.wrapping_add(b.bits),
        Op::ISub => a.bits.wrapping_sub(b.bits),
        Op::IMul => a.bits.wrapping_mul(b.bits),
        Op::UDiv => a.bits.checked_div(b.bits)?,
        Op::UMod => a.bits.checked_rem(b.bits)?,
        Op::SDiv => {
            let quotient = a.signed().checked_div(b.signed())?;
            (Number::new(a.scalar, quotient as u64).signed() == quotient)
                .then_some(quotient as u64)?
        }
        // Vulkan does not define these for negative operands.
        Op::SRem | Op::SMod if a.signed() >= 0 && b.signed() > 0 => a.bits % b.bits,
        Op::ShiftLeftLogical => a.bits << shift?,
        Op::ShiftRightLogical => a.bits >> shift?,
        Op::ShiftRightArithmetic => (a.signed() >> shift?) as u64,
        Op::BitwiseAnd | Op::LogicalAnd => a.bits & b.bits,
        Op::BitwiseOr | Op::LogicalOr => a.bits | b.bits,
        Op::BitwiseXor | Op::LogicalNotEqual => a.bits ^ b.bits,
        Op::LogicalEqual => (a.bits == b.bits).into(),
        _ if a.scalar.kind == ScalarKind::Float => {
            Comparison::of(like_integers(op)?)?.holds(real(a)?.partial_cmp(&real(b)?)?).into()
        }
        _ => Comparison::of(op).map(|test| test.holds(order(a, b, test.is_signed)))?.into(),
    })
}

fn order(a: Number, b: Number, is_signed: bool) -> Ordering {
    if is_signed { a.signed().cmp(&b.signed()) } else { a.bits.cmp(&b.bits) }
}

/// Without NaNs, a float comparison accepts the same orders as this integer one.
fn like_integers(op: Op) -> Option<Op> {
    Some(match op {
        Op::FOrdEqual | Op::FUnordEqual => Op::IEqual,
        Op::FOrdNotEqual | Op::FUnordNotEqual => Op::INotEqual,
        Op::FOrdLessThan | Op::FUnordLessThan => Op::SLessThan,
        Op::FOrdLessThanEqual | Op::FUnordLessThanEqual => Op::SLessThanEqual,
        Op::FOrdGreaterThan | Op::FUnordGreaterThan => Op::SGreaterThan,
        Op::FOrdGreaterThanEqual | Op::FUnordGreaterThanEqual => Op::SGreaterThanEqual,
        _ => return None,
    })
}

/// An instruction of `GLSL.std.450`.
pub fn extended(number: u32, operands: &[Number], result: Scalar) -> Option<Number> {
    use GlslStd450Op::{SAbs, SClamp, SMax, SMin, UClamp, UMax, UMin};
    let op = GlslStd450Op::from_u32(number)?;
    let by = |a: &Number, b: &Number| order(*a, *b, matches!(op, SMin | SMax | SClamp));
    let bits = match (op, operands) {
        (SAbs, &[a]) => a.signed().unsigned_abs(),
        (SMin | UMin, &[a, b]) => std::cmp::min_by(a, b, by).bits,
        (SMax | UMax, &[a, b]) => std::cmp::max_by(a, b, by).bits,
        (SClamp | UClamp, &[a, low, high]) if by(&low, &high).is_le() => {
            std::cmp::min_by(std::cmp::max_by(a, low, by), high, by).bits
        }
        _ => return None,
    };
    Some(Number::new(result, bits))
}

/// A float that no implementation may flush or treat specially.
fn real(number: Number) -> Option<f64> {
    let (single, double) = (f32::from_bits(number.bits as u32), f64::from_bits(number.bits));
    match (number.scalar.kind, number.scalar.width) {
        (ScalarKind::Float, 32) => (single.is_normal() || single == 0.0).then_some(single.into()),
        (ScalarKind::Float, 64) => (double.is_normal() || double == 0.0).then_some(double),
        _ => None,
    }
}

fn float_operation(op: Op, operands: &[Number], result: Scalar) -> Option<(Number, bool)> {
    let at = |index: usize| real(*operands.get(index)?);
    let sum = |a: f64, b: f64| (a + b, a + b - a == b && a + b - b == a);
    let converted = |whole: i128| (whole as f64, whole as f64 as i128 == whole);
    let (value, is_exact) = match op {
        Op::FNegate => (-at(0)?, true),
        Op::FConvert => (at(0)?, true),
        Op::FAdd => sum(at(0)?, at(1)?),
        Op::FSub => sum(at(0)?, -at(1)?),
        Op::FMul => {
            let (a, b) = (at(0)?, at(1)?);
            (a * b, a.mul_add(b, -(a * b)) == 0.0)
        }
        // Division may be off in the last places even where the quotient can be represented.
        Op::FDiv => (at(0)? / at(1)?, false),
        Op::ConvertSToF => converted(operands.first()?.signed().into()),
        Op::ConvertUToF => converted(operands.first()?.bits.into()),
        _ => return None,
    };
    let bits = if result.width == 32 { (value as f32).to_bits().into() } else { value.to_bits() };
    let number = Number::new(result, bits);
    Some((number, real(number)? == value && is_exact))
}
