//! Infinities, NaN and denormals as IEEE 754 has them. Vulkan lets a driver assume that there are none.

use rspirv::spirv::{GlslStd450Op as Glsl, Op};

use super::frame::integer;
use crate::interpret::value::{Typed, Value};
use crate::semantics::{Operation, Precision, Range, Relation, Scalar};

/// `None` unless an argument is not finite, and the result does not depend on rounding.
pub(super) fn evaluate(operation: Operation, arguments: &[Typed], result: Scalar) -> Option<Value> {
    let values: Vec<_> = arguments.iter().copied().map(nominal).collect::<Option<_>>()?;
    if values.iter().all(|value| value.is_finite()) {
        return None;
    }

    let truth = |holds: bool| Some(Value::Bits(holds.into()));
    let value = match (operation, &values[..]) {
        (Operation::Core(Op::IsNan), &[x]) => return truth(x.is_nan()),
        (Operation::Core(Op::IsInf), &[x]) => return truth(x.is_infinite()),
        (Operation::Core(Op::FConvert), &[x]) => x,
        (Operation::Core(Op::FNegate), &[x]) => -x,
        (Operation::Glsl(Glsl::FAbs), &[x]) => x.abs(),
        (Operation::Core(Op::FAdd), &[x, y]) => x + y,
        (Operation::Core(Op::FSub), &[x, y]) => x - y,
        (Operation::Core(Op::FMul | Op::VectorTimesScalar), &[x, y]) => x * y,
        (Operation::Core(Op::FDiv), &[x, y]) => x / y,
        (Operation::Core(op), &[x, y]) => {
            let relation = Relation::of_floats(op)?;
            return truth(
                x.partial_cmp(&y)
                    .map_or(is_unordered(op), |order| relation.holds(order)),
            );
        }
        _ => return None,
    };

    Some(encoded(value, result))
}

/// Of `Modf` and `Frexp`, as C has them.
pub(super) fn parts(operation: Operation, operand: Typed, second: Scalar) -> Option<[Value; 2]> {
    let value = nominal(operand)?;
    if value.is_finite() {
        let is_frexp = matches!(operation, Operation::Glsl(Glsl::Frexp | Glsl::FrexpStruct));
        let is_exact = matches!(operand.value, Value::Bits(_)) && value != 0.0;
        let (significand, power) = Range::point(value)
            .split()
            .ok()
            .filter(|_| is_frexp && is_exact && value.is_normal())?;
        return Some([Value::Real(significand), integer(second, power.into())]);
    }

    let fraction = if value.is_nan() { value } else { 0_f64.copysign(value) };

    Some(match operation {
        Operation::Glsl(Glsl::Modf | Glsl::ModfStruct) => {
            [fraction, value].map(|part| encoded(part, operand.scalar))
        }
        _ => [operand.value, Value::Bits(0)],
    })
}

/// Beside an infinity, only the sign of a range matters.
fn nominal(typed: Typed) -> Option<f64> {
    match typed.value {
        Value::Bits(bits) if typed.scalar.is_float() => Some(typed.precision().decode(bits)),
        Value::Real(range) if range.is_point() || !range.contains(0.0) => Some(range.middle()),
        _ => None,
    }
}

fn encoded(value: f64, scalar: Scalar) -> Value {
    Value::Bits(Precision::of_width(scalar.width).encode(value))
}

fn is_unordered(op: Op) -> bool {
    use Op::*;

    matches!(op, FUnordEqual | FUnordNotEqual | FUnordLessThan | FUnordLessThanEqual)
        || matches!(op, FUnordGreaterThan | FUnordGreaterThanEqual)
}
