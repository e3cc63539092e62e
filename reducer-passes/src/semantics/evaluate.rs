//! What an operation computes from scalars. A vector operation is one of these for each component.

use rspirv::spirv::{GlslStd450Op, Op};

use super::modifiers::Modifiers;
use super::number::{Number, Scalar};
use super::outcome::{Computed, NoValue};
use super::undefined::Undefined;
use super::{conversions, floats, integers};
use crate::ir::views::{IdList, OpExtInst, Operator};
use crate::ir::{Instruction, Module};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Core(Op),
    Glsl(GlslStd450Op),
}

impl Operation {
    /// The operation and its arguments, if the instruction is an operator or is in `GLSL.std.450`.
    pub fn of<'a>(module: &Module, instruction: Instruction<'a>) -> Option<(Self, IdList<'a>)> {
        if let Some(operator) = Operator::of(instruction) {
            return Some((Self::Core(instruction.op), operator.arguments()));
        }

        let extended = OpExtInst::of(instruction)?;
        Some((Self::Glsl(module.glsl_op(instruction)?), extended.arguments()))
    }
}

pub fn evaluate(
    operation: Operation,
    modifiers: Modifiers,
    arguments: &[Number],
    result: Scalar,
) -> Result<Computed, NoValue> {
    let computed = match (operation, arguments) {
        (Operation::Core(op), &[operand]) if conversions::accepts(op) => {
            conversions::evaluate(op, modifiers, operand, result)?
        }
        (Operation::Core(op), _) => core(op, modifiers, arguments, result)?,
        (Operation::Glsl(op), _) => Computed::exactly(result, integers::glsl(op, arguments)?),
    };

    let mut numbers = arguments.iter().chain([&computed.number]);
    let may_lose_precision = modifiers.is_relaxed && !numbers.all(survives_relaxation);
    Ok(Computed { is_exact: computed.is_exact && !may_lose_precision, ..computed })
}

fn core(
    op: Op,
    modifiers: Modifiers,
    arguments: &[Number],
    result: Scalar,
) -> Result<Computed, NoValue> {
    if modifiers.no_signed_wrap && integers::wraps(op, arguments, true)
        || modifiers.no_unsigned_wrap && integers::wraps(op, arguments, false)
    {
        return Err(Undefined::ForbiddenWrap.into());
    }

    let is_on_floats = arguments.iter().any(|number| number.scalar.is_float());
    let bits = match (op, arguments) {
        (Op::Bitcast, &[operand]) => operand.bits,
        _ if is_on_floats => return on_floats(op, modifiers, arguments, result),
        (_, &[operand]) => integers::unary(op, operand)?,
        (_, &[left, right]) => integers::binary(op, left, right)?,
        _ => integers::bit_field(op, arguments)?,
    };
    Ok(Computed::exactly(result, bits))
}

/// Only for conversions is a rounding mode modelled.
fn on_floats(
    op: Op,
    modifiers: Modifiers,
    arguments: &[Number],
    result: Scalar,
) -> Result<Computed, NoValue> {
    let computed = floats::evaluate(op, arguments, result)?;

    if modifiers.rounding.is_some() && !computed.is_exact {
        return Err(NoValue::NotModelled);
    }
    Ok(computed)
}

/// It is the same in 16 bits, whether those are then extended with their sign or with zeros.
fn survives_relaxation(number: &Number) -> bool {
    !number.scalar.is_float() && i16::try_from(number.bits).is_ok()
}

#[cfg(test)]
mod tests {
    use rspirv::spirv::FPRoundingMode::{RTE, RTN, RTP, RTZ};

    use super::*;
    use crate::semantics::ScalarKind;

    const BYTE: Scalar = Scalar { kind: ScalarKind::Unsigned, width: 8 };
    const FLOAT: Scalar = Scalar { kind: ScalarKind::Float, width: 32 };
    const DOUBLE: Scalar = Scalar { kind: ScalarKind::Float, width: 64 };

    fn int(value: i32) -> Number {
        Number::new(Scalar::UINT, value as u64)
    }

    fn float(value: f32) -> Number {
        Number::new(FLOAT, value.to_bits().into())
    }

    fn double(value: f64) -> Number {
        Number::new(DOUBLE, value.to_bits())
    }

    fn exactly(number: Number) -> Result<Computed, NoValue> {
        Ok(Computed { number, is_exact: true })
    }

    fn plain(op: Op, arguments: &[Number], result: Scalar) -> Result<Computed, NoValue> {
        evaluate(Operation::Core(op), Modifiers::default(), arguments, result)
    }

    #[test]
    fn what_is_undefined_has_a_reason_and_no_value() {
        let cases = [
            (Op::UDiv, [1, 0], Undefined::DivisionByZero),
            (Op::SDiv, [i32::MIN, -1], Undefined::DivisionOverflow),
            (Op::SMod, [-7, 2], Undefined::NegativeRemainder),
            (Op::ShiftLeftLogical, [1, 32], Undefined::ShiftTooWide),
        ];

        for (op, arguments, reason) in cases {
            assert_eq!(plain(op, &arguments.map(int), Scalar::UINT), Err(reason.into()));
        }
    }

    #[test]
    fn a_rounded_or_relaxed_result_is_not_exact() {
        let sum = |left, right| plain(Op::FAdd, &[float(left), float(right)], FLOAT).unwrap();
        assert!(sum(1.0, 0.5).is_exact);
        assert!(!sum(1.0, 1e-10).is_exact);

        let relaxed = Modifiers { is_relaxed: true, ..Modifiers::default() };
        let square = |value| {
            evaluate(Operation::Core(Op::IMul), relaxed, &[int(value); 2], Scalar::UINT).unwrap()
        };
        assert!(square(100).is_exact);
        assert!(!square(200).is_exact);
    }

    #[test]
    fn a_saturated_conversion_clamps() {
        let saturated = Modifiers { saturates: true, ..Modifiers::default() };
        let cases = [
            (Op::UConvert, int(300), 255),
            (Op::UConvert, int(-1), 255),
            (Op::SConvert, int(300), 127),
            (Op::SConvert, int(-300), -128),
            (Op::ConvertFToU, float(-4.0), 0),
            (Op::ConvertFToS, float(1e30), 127),
        ];

        for (op, operand, expected) in cases {
            let computed = evaluate(Operation::Core(op), saturated, &[operand], BYTE);
            assert_eq!(computed, exactly(Number::new(BYTE, expected as u64)), "{op:?}");
        }

        assert_eq!(plain(Op::UConvert, &[int(300)], BYTE), exactly(Number::new(BYTE, 44)));
        assert_eq!(
            plain(Op::ConvertFToS, &[float(1e30)], BYTE),
            Err(Undefined::ConversionOutOfRange.into())
        );
    }

    #[test]
    fn a_conversion_rounds_as_its_mode_says() {
        // Floats are two apart from here on.
        const LARGE: i32 = 1 << 24;
        let near_large = |offset: i32| float((LARGE + offset) as f32);
        let near_minus_large = |offset: i32| float((offset - LARGE) as f32);

        let cases = [
            (Op::ConvertFToS, float(2.5), [2, 2, 3, 2].map(int)),
            (Op::ConvertFToS, float(-3.5), [-4, -3, -3, -4].map(int)),
            (Op::ConvertSToF, int(LARGE + 1), [0, 0, 2, 0].map(near_large)),
            (Op::ConvertSToF, int(LARGE + 3), [4, 2, 4, 2].map(near_large)),
            (Op::ConvertSToF, int(-LARGE - 3), [-4, -2, -2, -4].map(near_minus_large)),
            (Op::FConvert, double(-0.5 - LARGE as f64), [0, 0, 0, -2].map(near_minus_large)),
        ];

        for (op, operand, results) in cases {
            for (mode, expected) in [RTE, RTZ, RTP, RTN].into_iter().zip(results) {
                let modifiers = Modifiers { rounding: Some(mode), ..Modifiers::default() };
                let computed =
                    evaluate(Operation::Core(op), modifiers, &[operand], expected.scalar);

                assert_eq!(computed, exactly(expected), "{op:?} {operand:?} {mode:?}");
            }
        }
    }

    #[test]
    fn only_the_forbidden_kind_of_wrap_is_undefined() {
        let signed = Modifiers { no_signed_wrap: true, ..Modifiers::default() };
        let unsigned = Modifiers { no_unsigned_wrap: true, ..Modifiers::default() };
        let increment = |modifiers, value| {
            evaluate(Operation::Core(Op::IAdd), modifiers, &[int(value), int(1)], Scalar::UINT)
        };

        assert_eq!(increment(signed, i32::MAX), Err(Undefined::ForbiddenWrap.into()));
        assert_eq!(increment(signed, -1), exactly(int(0)));
        assert_eq!(increment(unsigned, i32::MAX), exactly(int(i32::MIN)));
        assert_eq!(increment(unsigned, -1), Err(Undefined::ForbiddenWrap.into()));
    }
}
