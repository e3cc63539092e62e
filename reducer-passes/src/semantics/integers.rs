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
        Op::BitReverse => operand.bits.reverse_bits() >> (64 - operand.scalar.width),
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

/// `arguments` end with the field's offset and its number of bits.
pub(super) fn bit_field(op: Op, arguments: &[Number]) -> Result<u64, NoValue> {
    let &[base, ref inserted @ .., offset, count] = arguments else {
        return Err(NoValue::NotModelled);
    };
    if !matches!(Precondition::of(op), Some(Precondition::BitFieldFits { .. })) {
        return Err(NoValue::NotModelled);
    } else if !undefined::bit_field_fits(offset.bits, count.bits, base.scalar.width) {
        return Err(Undefined::BitFieldTooWide.into());
    } else if count.is_zero() {
        return Ok(if op == Op::BitFieldInsert { base.bits } else { 0 });
    }

    let mask = u64::MAX >> (64 - count.bits);
    let field = base.bits >> offset.bits & mask;
    Ok(match (op, inserted) {
        (Op::BitFieldUExtract, []) => field,
        (Op::BitFieldSExtract, []) => Number::wrap(field as i64, count.bits as u32) as u64,
        (Op::BitFieldInsert, [new]) => base.bits ^ (field ^ new.bits & mask) << offset.bits,
        _ => return Err(NoValue::NotModelled),
    })
}

pub(super) fn glsl(op: GlslStd450Op, arguments: &[Number]) -> Result<u64, NoValue> {
    use GlslStd450Op::*;

    let is_signed = matches!(op, SAbs | SSign | SMin | SMax | SClamp | FindSMsb);
    let value = |number: Number| number.to_integer(is_signed);
    let highest_bit = |value: i128| value.checked_ilog2().map_or(-1, i128::from);

    let result = match (op, arguments) {
        (SAbs, &[x]) => value(x).abs(),
        (SSign, &[x]) => value(x).signum(),
        (FindILsb, &[x]) => highest_bit(value(x) & -value(x)),
        (FindSMsb | FindUMsb, &[x]) => highest_bit(value(x).max(!value(x))),
        (SMin | UMin, &[x, y]) => value(x).min(value(y)),
        (SMax | UMax, &[x, y]) => value(x).max(value(y)),
        (SClamp | UClamp, &[_, low, high]) if value(low) > value(high) => {
            return Err(Undefined::EmptyClamp.into());
        }
        (SClamp | UClamp, &[x, low, high]) => value(x).clamp(value(low), value(high)),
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
