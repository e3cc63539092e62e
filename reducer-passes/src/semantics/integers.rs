//! Operations on integers and booleans. Each gives bits, which the result's type then cuts short.

use std::ops::RangeInclusive;

use rspirv::spirv::{GlslStd450Op, Op};

use super::comparison::Comparison;
use super::number::Number;
use super::outcome::NoValue;
use super::undefined;
use super::undefined::{Precondition, Undefined};

pub(super) fn unary(op: Op, operand: Number) -> Result<u64, NoValue> {
    Ok(match op {
        Op::SNegate => operand.bits.wrapping_neg(),
        Op::Not | Op::LogicalNot => !operand.bits,
        Op::BitCount => operand.bits.count_ones().into(),
        _ => return Err(NoValue::NotModelled),
    })
}

pub(super) fn binary(op: Op, left: Number, right: Number) -> Result<u64, NoValue> {
    match Precondition::of(op) {
        Some(Precondition::NonZeroDivisor { .. }) if right.is_zero() => {
            return Err(Undefined::DivisionByZero.into());
        }
        Some(Precondition::ShiftFits { .. })
            if !undefined::shift_fits(right.bits as i64, left.scalar.width) =>
        {
            return Err(Undefined::ShiftTooWide.into());
        }
        _ => {}
    }

    Ok(match op {
        Op::IAdd => left.bits.wrapping_add(right.bits),
        Op::ISub => left.bits.wrapping_sub(right.bits),
        Op::IMul => left.bits.wrapping_mul(right.bits),
        Op::UDiv => left.bits / right.bits,
        Op::UMod => left.bits % right.bits,
        Op::SDiv => signed_quotient(left, right)?,
        Op::SRem | Op::SMod => signed_remainder(left, right)?,
        Op::ShiftLeftLogical => left.bits << right.bits,
        Op::ShiftRightLogical => left.bits >> right.bits,
        Op::ShiftRightArithmetic => (left.signed() >> right.bits) as u64,
        Op::BitwiseAnd | Op::LogicalAnd => left.bits & right.bits,
        Op::BitwiseOr | Op::LogicalOr => left.bits | right.bits,
        Op::BitwiseXor | Op::LogicalNotEqual => left.bits ^ right.bits,
        Op::LogicalEqual => (left.bits == right.bits).into(),
        _ => {
            let comparison = Comparison::of(op).ok_or(NoValue::NotModelled)?;
            comparison.holds(left, right).into()
        }
    })
}

pub(super) fn glsl(op: GlslStd450Op, arguments: &[Number]) -> Result<u64, NoValue> {
    use GlslStd450Op::{SAbs, SClamp, SMax, SMin, UClamp, UMax, UMin};

    let is_signed = matches!(op, SAbs | SMin | SMax | SClamp);
    let values: Vec<i128> = arguments.iter().map(|number| number.to_integer(is_signed)).collect();

    let result = match (op, &values[..]) {
        (SAbs, &[value]) => value.abs(),
        (SMin | UMin, &[left, right]) => left.min(right),
        (SMax | UMax, &[left, right]) => left.max(right),
        (SClamp | UClamp, &[_, low, high]) if low > high => {
            return Err(Undefined::EmptyClamp.into());
        }
        (SClamp | UClamp, &[value, low, high]) => value.clamp(low, high),
        _ => return Err(NoValue::NotModelled),
    };
    Ok(result as u64)
}

/// The true result lies outside the range of the operands' type, read as signed or as unsigned.
pub(super) fn wraps(op: Op, arguments: &[Number], is_signed: bool) -> bool {
    let value = |number: Number| number.to_integer(is_signed);

    let true_result = match (op, arguments) {
        (Op::SNegate, &[operand]) => Some(-value(operand)),
        (Op::IAdd, &[left, right]) => Some(value(left) + value(right)),
        (Op::ISub, &[left, right]) => Some(value(left) - value(right)),
        (Op::IMul, &[left, right]) => value(left).checked_mul(value(right)),
        (Op::ShiftLeftLogical, &[base, shift]) => value(base).checked_mul(1 << shift.bits.min(64)),
        _ => return false,
    };

    let width = arguments[0].scalar.width;
    true_result.is_none_or(|result| !range(width, is_signed).contains(&result))
}

/// The values that an integer of this width can have.
pub(super) fn range(width: u32, is_signed: bool) -> RangeInclusive<i128> {
    let size = 1i128 << width;
    if is_signed { -size / 2..=size / 2 - 1 } else { 0..=size - 1 }
}

fn signed_quotient(dividend: Number, divisor: Number) -> Result<u64, Undefined> {
    let quotient = dividend.to_integer(true) / divisor.to_integer(true);
    if !range(dividend.scalar.width, true).contains(&quotient) {
        return Err(Undefined::DivisionOverflow);
    }
    Ok(quotient as u64)
}

fn signed_remainder(dividend: Number, divisor: Number) -> Result<u64, Undefined> {
    if dividend.signed() < 0 || divisor.signed() < 0 {
        return Err(Undefined::NegativeRemainder);
    }
    Ok(dividend.bits % divisor.bits)
}
