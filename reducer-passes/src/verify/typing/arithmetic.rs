//! Arithmetic, comparisons and conversions.

use rspirv::spirv::Op;

use super::typed::{Components, Typed};
use crate::analysis::{Scalar, ScalarKind};
use crate::ir::{Version, opcodes};

impl Typed<'_> {
    pub fn arithmetic(self) -> Option<bool> {
        use Op::*;
        let (op, result @ (scalar, count), first) =
            (self.instruction.op, self.result()?, self.operand(3)?);
        let is_float = scalar.kind == ScalarKind::Float;
        let like = |(model, model_count): Components| {
            move |(other, count): Components| {
                other.is_integer() && other.width == model.width && count == model_count
            }
        };
        Some(match op {
            FNegate | FAdd | FSub | FMul | FDiv | FRem | FMod => {
                is_float && self.all_from(3, |operand| operand == result)?
            }
            UDiv | UMod => {
                scalar.kind == ScalarKind::Unsigned
                    && self.all_from(3, |operand| operand == result)?
            }
            SNegate | IAdd | ISub | IMul | SDiv | SRem | SMod | Not | BitwiseOr | BitwiseXor
            | BitwiseAnd => scalar.is_integer() && self.all_from(3, like(result))?,
            ShiftLeftLogical | ShiftRightLogical | ShiftRightArithmetic => {
                scalar.is_integer()
                    && like(result)(first)
                    && self.all_from(4, |(shift, n)| shift.is_integer() && n == count)?
            }
            VectorTimesScalar => {
                is_float && count > 1 && first == result && self.operand(4)? == (scalar, 1)
            }
            Dot => {
                is_float
                    && count == 1
                    && first.0 == scalar
                    && first.1 > 1
                    && self.operand(4)? == first
            }
            Any | All => result == (Scalar::BOOL, 1) && first.0 == Scalar::BOOL && first.1 > 1,
            _ if opcodes::is_between(op, DPdx, FwidthCoarse) => {
                is_float && scalar.width == 32 && first == result
            }
            _ if opcodes::is_between(op, LogicalEqual, LogicalNot) => {
                scalar == Scalar::BOOL && self.all_from(3, |operand| operand == result)?
            }
            _ if opcodes::is_between(op, IEqual, SLessThanEqual) => {
                result == (Scalar::BOOL, first.1) && self.all_from(3, like(first))?
            }
            _ if opcodes::is_between(op, FOrdEqual, FUnordGreaterThanEqual)
                || matches!(op, IsNan | IsInf) =>
            {
                result == (Scalar::BOOL, first.1)
                    && first.0.kind == ScalarKind::Float
                    && self.all_from(3, |operand| operand == first)?
            }
            _ => return None,
        })
    }

    /// The numbers are those of `GLSL.std.450`: first the functions on floats, then on integers.
    pub fn glsl(self) -> Option<bool> {
        let result @ (scalar, count) = self.result()?;
        Some(match self.instruction.word(4) {
            number @ (1..=4 | 6 | 8..=32 | 37 | 40 | 43 | 46 | 48..=50 | 69..=71 | 79..=81) => {
                let width_fits = scalar.width <= 32 || !(11..=30).contains(&number);
                scalar.kind == ScalarKind::Float
                    && width_fits
                    && self.all_from(5, |operand| operand == result)?
            }
            5 | 7 | 38 | 39 | 41 | 42 | 44 | 45 => {
                scalar.is_integer()
                    && self.all_from(5, |(other, n)| {
                        other.is_integer() && other.width == scalar.width && n == count
                    })?
            }
            _ => return None,
        })
    }

    pub fn conversion(self) -> Option<bool> {
        let ((to, to_count), (from, from_count)) = (self.result()?, self.operand(3)?);
        let (is_float, is_unsigned) =
            (|s: Scalar| s.kind == ScalarKind::Float, to.kind == ScalarKind::Unsigned);
        let kinds_fit = match self.instruction.op {
            Op::Bitcast => {
                return Some(
                    u64::from(to.width) * u64::from(to_count)
                        == u64::from(from.width) * u64::from(from_count),
                );
            }
            Op::ConvertFToU => is_unsigned && is_float(from),
            Op::ConvertFToS => to.is_integer() && is_float(from),
            Op::ConvertSToF | Op::ConvertUToF => is_float(to) && from.is_integer(),
            Op::UConvert => is_unsigned && from.is_integer() && to.width != from.width,
            Op::SConvert => to.is_integer() && from.is_integer() && to.width != from.width,
            Op::FConvert => is_float(to) && is_float(from) && to.width != from.width,
            _ => return None,
        };
        Some(kinds_fit && to_count == from_count)
    }

    pub fn select(self) -> Option<bool> {
        let ((condition, count), result) = (self.operand(3)?, self.result_type());
        let is_single =
            self.snapshot.scalar(result).is_some() || self.snapshot.is_pointer_type(result);
        let counts_fit = match count {
            1 => is_single || self.snapshot.version() >= Version::one_dot(4),
            _ => self.result()?.1 == count,
        };
        Some(
            condition == Scalar::BOOL
                && counts_fit
                && self.type_at(4)? == result
                && self.type_at(5)? == result,
        )
    }
}
