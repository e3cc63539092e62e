//! One component of an operator or of a function.

use rspirv::spirv::{GlslStd450Op as Glsl, Op};

use super::frame::{Computed, integer};
use crate::interpret::fault::Reason;
use crate::interpret::value::{NoResult, Typed, Value};
use crate::semantics::{
    self, Modifiers, Number, Operation, Precision, Range, Relation, Scalar, ScalarKind, Undefined,
};

/// No such operation takes more.
pub(super) const MOST_ARGUMENTS: usize = 4;

#[inline]
pub(super) fn evaluate(
    operation: Operation,
    modifiers: Modifiers,
    arguments: &[Typed],
    result: Scalar,
) -> Computed {
    let takes_floats = arguments.first().is_some_and(|first| first.scalar.is_float());
    let is_relaxed = modifiers.is_relaxed && result.width == 32;
    let precision = if is_relaxed {
        Precision::HALF
    } else {
        Precision::of_width(result.width)
    };

    let computed = match (takes_floats, result.is_float()) {
        (false, false) => return on_integers(operation, modifiers, arguments, result),
        (true, false) => from_floats(operation, modifiers, arguments, result),
        (false, true) => to_float(operation, arguments, precision),
        (true, true) => on_floats(operation, arguments, precision),
    };

    // Only a driver that does relax would overflow.
    match computed {
        Err(NoResult::New(Reason::NotFinite)) if is_relaxed => Err(Reason::Rounding.into()),
        other => other,
    }
}

#[inline]
fn on_integers(
    operation: Operation,
    modifiers: Modifiers,
    arguments: &[Typed],
    result: Scalar,
) -> Computed {
    let mut numbers = [Number::zero(result); MOST_ARGUMENTS];
    for (number, argument) in numbers.iter_mut().zip(arguments) {
        *number = argument.number()?;
    }

    let modifiers = Modifiers { is_relaxed: false, ..modifiers };
    let computed = semantics::evaluate(operation, modifiers, &numbers[..arguments.len()], result)?;
    Ok(Value::Bits(computed.number.bits))
}

#[inline]
fn on_floats(operation: Operation, arguments: &[Typed], precision: Precision) -> Computed {
    let mut ranges = [Range::point(0.0); MOST_ARGUMENTS];
    for (range, argument) in ranges.iter_mut().zip(arguments) {
        *range = match operation {
            Operation::Glsl(Glsl::Ldexp) if !argument.scalar.is_float() => {
                Range::point(argument.number()?.signed() as f64)
            }
            _ => argument.range()?,
        };
    }
    Ok(Value::Real(precision.evaluate(operation, &ranges[..arguments.len()])?))
}

fn to_float(operation: Operation, arguments: &[Typed], precision: Precision) -> Computed {
    let (Operation::Core(op @ (Op::ConvertSToF | Op::ConvertUToF)), [operand]) =
        (operation, arguments)
    else {
        return Err(Reason::NotModelled.into());
    };

    match operand.number()?.to_integer(op == Op::ConvertSToF) {
        // No sign can come of an integer.
        0 => Ok(Value::Bits(0)),
        integer => Ok(Value::Real(precision.of_integer(integer)?)),
    }
}

fn from_floats(
    operation: Operation,
    modifiers: Modifiers,
    arguments: &[Typed],
    result: Scalar,
) -> Computed {
    let Operation::Core(op) = operation else { return Err(Reason::NotModelled.into()) };

    match (op, arguments, Relation::of_floats(op)) {
        (_, [left, right], Some(relation)) => {
            Ok(Value::Bits(left.range()?.compare(relation, right.range()?)?.into()))
        }
        (Op::IsNan | Op::IsInf, [operand], _) => operand.range().map(|_| Value::Bits(0)),
        (Op::ConvertFToS | Op::ConvertFToU, [operand], _) => {
            let Range { low, high, .. } = operand.range()?;
            let (low, high) =
                (truncate(op, modifiers, low, result), truncate(op, modifiers, high, result));
            match (low, high) {
                (Ok(low), Ok(high)) if low == high => Ok(integer(result, low.into())),
                (Err(reason), Err(_)) if operand.range()?.abs().low > 0.0 => Err(reason.into()),
                _ => Err(Reason::Rounding.into()),
            }
        }
        _ => Err(Reason::NotModelled.into()),
    }
}

fn truncate(op: Op, modifiers: Modifiers, value: f64, result: Scalar) -> Result<u64, Reason> {
    let double = Number::new(Scalar { kind: ScalarKind::Float, width: 64 }, value.to_bits());
    let modifiers = Modifiers { is_relaxed: false, ..modifiers };
    Ok(semantics::evaluate(Operation::Core(op), modifiers, &[double], result)?
        .number
        .bits)
}

/// The result, if one operand settles it whatever the other is.
pub(super) fn absorbed(operation: Operation, arguments: &[Typed]) -> Option<Value> {
    let settling = match operation {
        Operation::Core(Op::LogicalAnd | Op::BitwiseAnd | Op::IMul) => Value::Bits(0),
        Operation::Core(Op::LogicalOr) => Value::Bits(1),
        _ => return None,
    };
    arguments
        .iter()
        .map(|argument| argument.value)
        .find(|&value| value == settling)
}

/// Behaviour is undefined at once, and not only the result.
pub(super) fn traps(reason: Reason) -> bool {
    matches!(reason, Reason::Arithmetic(Undefined::DivisionByZero | Undefined::DivisionOverflow))
}
