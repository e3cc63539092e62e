//! When an operation has no defined result.

use rspirv::spirv::Op;

use crate::ir::views::{OpBitFieldExtract, OpBitFieldInsert, Operator};
use crate::ir::{Instruction, WordIndex};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Undefined {
    DivisionByZero,
    /// The least integer, divided by -1.
    DivisionOverflow,
    /// Vulkan defines a signed remainder only where no operand is negative.
    NegativeRemainder,
    ShiftTooWide,
    /// It wraps, although `NoSignedWrap` or `NoUnsignedWrap` says that it does not.
    ForbiddenWrap,
    ConversionOutOfRange,
    /// The lower bound of a clamp is above the upper one.
    EmptyClamp,
    BitFieldTooWide,
    /// Such as the root of a negative number.
    OutsideDomain,
}

/// What the operands of an instruction must be like, whatever its other operands are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precondition {
    /// A float divisor counts too: Vulkan bounds the error of a quotient only away from zero.
    NonZeroDivisor { divisor: WordIndex },
    /// See [`shift_fits`].
    ShiftFits { shift: WordIndex },
    /// See [`bit_field_fits`].
    BitFieldFits { offset: WordIndex, count: WordIndex },
}

impl Precondition {
    pub fn of(op: Op) -> Option<Self> {
        Some(match op {
            Op::UDiv
            | Op::SDiv
            | Op::FDiv
            | Op::UMod
            | Op::SRem
            | Op::SMod
            | Op::FRem
            | Op::FMod => Self::NonZeroDivisor { divisor: Operator::RIGHT },
            Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic => {
                Self::ShiftFits { shift: Operator::RIGHT }
            }
            Op::BitFieldInsert => Self::BitFieldFits {
                offset: OpBitFieldInsert::OFFSET,
                count: OpBitFieldInsert::COUNT,
            },
            Op::BitFieldSExtract | Op::BitFieldUExtract => Self::BitFieldFits {
                offset: OpBitFieldExtract::OFFSET,
                count: OpBitFieldExtract::COUNT,
            },
            _ => return None,
        })
    }
}

/// The word is the divisor of a division or remainder, so zero is a poor value for it.
pub fn is_divisor(user: Instruction<'_>, word: WordIndex) -> bool {
    Precondition::of(user.op) == Some(Precondition::NonZeroDivisor { divisor: word })
}

pub fn shift_fits(shift: i64, width: u32) -> bool {
    (0..width.into()).contains(&shift)
}

pub fn bit_field_fits(offset: u64, count: u64, width: u32) -> bool {
    offset.checked_add(count).is_some_and(|end| end <= width.into())
}
