//! Arithmetic and comparisons on floats of 32 or 64 bits.
//!
//! Only zero and the normal numbers are modelled: an implementation may flush or ignore the rest.

use rspirv::spirv::Op;

use super::comparison::Relation;
use super::number::{Number, Scalar, ScalarKind};
use super::outcome::{Computed, NoValue};

pub(super) fn evaluate(op: Op, arguments: &[Number], result: Scalar) -> Result<Computed, NoValue> {
    match (op, arguments) {
        (Op::FNegate, &[operand]) => rounded(-real(operand)?, true, result),
        (_, &[left, right]) => binary(op, real(left)?, real(right)?, result),
        _ => Err(NoValue::NotModelled),
    }
}

fn binary(op: Op, left: f64, right: f64, result: Scalar) -> Result<Computed, NoValue> {
    match op {
        Op::FAdd => sum(left, right, result),
        Op::FSub => sum(left, -right, result),
        Op::FMul => {
            let product = left * right;
            let error = left.mul_add(right, -product);
            rounded(product, error == 0.0, result)
        }
        // Division may be off in the last places even where the quotient can be represented.
        Op::FDiv => rounded(left / right, false, result),
        _ => {
            let relation = Relation::of_floats(op).ok_or(NoValue::NotModelled)?;
            let order = left.partial_cmp(&right).ok_or(NoValue::NotModelled)?;
            Ok(Computed::exactly(result, relation.holds(order).into()))
        }
    }
}

fn sum(left: f64, right: f64, result: Scalar) -> Result<Computed, NoValue> {
    let sum = left + right;
    let is_exact = sum - left == right && sum - right == left;
    rounded(sum, is_exact, result)
}

/// `is_exact` says that `value` has not been rounded yet.
fn rounded(value: f64, is_exact: bool, result: Scalar) -> Result<Computed, NoValue> {
    let number = nearest(value, result);
    Ok(Computed { number, is_exact: real(number)? == value && is_exact })
}

pub(crate) fn nearest(value: f64, result: Scalar) -> Number {
    let bits = match result.width {
        32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    };
    Number::new(result, bits)
}

pub(super) fn real(number: Number) -> Result<f64, NoValue> {
    let (value, is_normal) = match (number.scalar.kind, number.scalar.width) {
        (ScalarKind::Float, 32) => {
            let single = f32::from_bits(number.bits as u32);
            (single.into(), single.is_normal())
        }
        (ScalarKind::Float, 64) => {
            let double = f64::from_bits(number.bits);
            (double, double.is_normal())
        }
        _ => return Err(NoValue::NotModelled),
    };

    if is_normal || value == 0.0 {
        Ok(value)
    } else {
        Err(NoValue::NotModelled)
    }
}
