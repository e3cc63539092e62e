//! Arithmetic, comparisons and conversions.

use rspirv::spirv::{GlslStd450Op, Op, StorageClass};

use super::checker::TypeChecker;
use crate::analysis::values::Components;
use crate::ir::views::{OpExtInst, OpSelect, OpTypePointer, Operator};
use crate::ir::{Version, opcodes};
use crate::semantics::{Scalar, ScalarKind};

impl TypeChecker<'_> {
    pub(super) fn operator(self, operator: Operator<'_>) -> Option<bool> {
        use Op::*;

        let result = self.result(*operator)?;
        let left = self.components(operator.left())?;
        let scalar = result.scalar;

        let all_are = |wanted| self.all(operator.arguments(), |argument| argument == wanted);
        let all_are_like =
            |model| self.all(operator.arguments(), |argument| is_integer_like(argument, model));
        let is_comparison_result = result == Components { scalar: Scalar::BOOL, count: left.count };

        Some(match operator.op {
            op if opcodes::is_between(op, ConvertFToU, Bitcast) => {
                conversion_fits(op, left, result)?
            }

            FNegate | FAdd | FSub | FMul | FDiv | FRem | FMod => {
                scalar.is_float() && all_are(result)?
            }
            UDiv | UMod => scalar.kind == ScalarKind::Unsigned && all_are(result)?,
            SNegate | IAdd | ISub | IMul | SDiv | SRem | SMod | Not | BitwiseOr | BitwiseXor
            | BitwiseAnd => scalar.is_integer() && all_are_like(result)?,
            ShiftLeftLogical | ShiftRightLogical | ShiftRightArithmetic => {
                let fits_as_shift =
                    |shift: Components| shift.scalar.is_integer() && shift.count == result.count;
                scalar.is_integer()
                    && is_integer_like(left, result)
                    && fits_as_shift(self.components(operator.right())?)
            }

            VectorTimesScalar => {
                scalar.is_float()
                    && result.is_vector()
                    && left == result
                    && self.components(operator.right())? == Components::one(scalar)
            }
            Dot => {
                scalar.is_float()
                    && is_reduction(left, result)
                    && self.components(operator.right())? == left
            }
            Any | All => scalar == Scalar::BOOL && is_reduction(left, result),
            op if opcodes::is_derivative(op) => {
                scalar.is_float() && scalar.width == 32 && left == result
            }

            op if opcodes::is_between(op, LogicalEqual, LogicalNot) => {
                scalar == Scalar::BOOL && all_are(result)?
            }
            op if opcodes::is_between(op, IEqual, SLessThanEqual) => {
                is_comparison_result && all_are_like(left)?
            }
            op if opcodes::is_between(op, FOrdEqual, FUnordGreaterThanEqual)
                || matches!(op, IsNan | IsInf) =>
            {
                is_comparison_result && left.scalar.is_float() && all_are(left)?
            }
            _ => return None,
        })
    }

    pub(super) fn glsl(self, extended: OpExtInst<'_>) -> Option<bool> {
        use GlslStd450Op::*;

        let op = self.snapshot.glsl_op(*extended)?;
        let result = self.result(*extended)?;
        let is_between = |first: GlslStd450Op, last: GlslStd450Op| {
            (first as u32..=last as u32).contains(&(op as u32))
        };
        let is_on_floats = || {
            Some(
                result.scalar.is_float()
                    && self.all(extended.arguments(), |argument| argument == result)?,
            )
        };

        Some(match op {
            SAbs | SSign | UMin | SMin | UMax | SMax | UClamp | SClamp => {
                result.scalar.is_integer()
                    && self
                        .all(extended.arguments(), |argument| is_integer_like(argument, result))?
            }
            _ if is_between(Radians, Log2) => result.scalar.width <= 32 && is_on_floats()?,
            Round | RoundEven | Trunc | FAbs | FSign | Floor | Ceil | Fract | Sqrt
            | InverseSqrt | FMin | FMax | FClamp | FMix | Step | SmoothStep | Fma | Normalize
            | FaceForward | Reflect | NMin | NMax | NClamp => is_on_floats()?,
            InterpolateAtCentroid | InterpolateAtSample | InterpolateAtOffset => {
                self.interpolation(extended, op)?
            }
            _ => return None,
        })
    }

    fn interpolation(self, extended: OpExtInst<'_>, op: GlslStd450Op) -> Option<bool> {
        let mut arguments = extended.arguments().iter();
        let interpolant = self.snapshot.type_of(arguments.next()?)?;
        let is_input = OpTypePointer::of(self.snapshot.definition(interpolant)?)
            .is_some_and(|pointer| pointer.storage_class() == Some(StorageClass::Input));

        let is_float = |found: Components| found.scalar.is_float() && found.scalar.width == 32;
        let place_fits = match (op, arguments.next().and_then(|place| self.components(place))) {
            (GlslStd450Op::InterpolateAtCentroid, None) => true,
            (GlslStd450Op::InterpolateAtSample, Some(sample)) => {
                sample.is_scalar_integer() && sample.scalar.width == 32
            }
            (GlslStd450Op::InterpolateAtOffset, Some(offset)) => {
                is_float(offset) && offset.count == 2
            }
            _ => false,
        };

        Some(
            is_input
                && place_fits
                && is_float(self.result(*extended)?)
                && self.snapshot.pointee(interpolant) == Some(extended.type_id()),
        )
    }

    pub(super) fn select(self, select: OpSelect<'_>) -> Option<bool> {
        let snapshot = self.snapshot;
        let result_type = select.type_id();
        let condition = self.components(select.condition())?;

        let counts_fit = if condition.count == 1 {
            let is_single =
                snapshot.scalar(result_type).is_some() || snapshot.is_pointer_type(result_type);
            is_single || snapshot.version() >= Version::one_dot(4)
        } else {
            self.result(*select)?.count == condition.count
        };

        Some(
            condition.scalar == Scalar::BOOL
                && counts_fit
                && self.has_type(select.if_true(), result_type)?
                && self.has_type(select.if_false(), result_type)?,
        )
    }
}

/// An integer that differs from the model at most in its signedness.
fn is_integer_like(found: Components, model: Components) -> bool {
    found.scalar.is_integer()
        && found.scalar.width == model.scalar.width
        && found.count == model.count
}

/// The result is one component of the vector.
fn is_reduction(vector: Components, result: Components) -> bool {
    vector.is_vector() && result == Components::one(vector.scalar)
}

fn conversion_fits(op: Op, operand: Components, result: Components) -> Option<bool> {
    let from = operand.scalar;
    let to = result.scalar;
    let changes_width = from.width != to.width;

    let kinds_fit = match op {
        Op::Bitcast => {
            let are_numbers = ![from, to].contains(&Scalar::BOOL);
            return Some(are_numbers && total_bits(operand) == total_bits(result));
        }
        Op::ConvertFToU => from.is_float() && to.kind == ScalarKind::Unsigned,
        Op::ConvertFToS => from.is_float() && to.is_integer(),
        Op::ConvertSToF | Op::ConvertUToF => from.is_integer() && to.is_float(),
        Op::UConvert => from.is_integer() && to.kind == ScalarKind::Unsigned && changes_width,
        Op::SConvert => from.is_integer() && to.is_integer() && changes_width,
        Op::FConvert => from.is_float() && to.is_float() && changes_width,
        _ => return None,
    };
    Some(kinds_fit && operand.count == result.count)
}

fn total_bits(components: Components) -> u64 {
    u64::from(components.scalar.width) * u64::from(components.count)
}
