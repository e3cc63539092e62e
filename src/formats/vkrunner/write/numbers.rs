//! Numbers, spelled so that the real tool reads back the same bits.

use half::f16;

use crate::case::{Float, Scalar};
use crate::formats::vkrunner::dialect::Dialect;

const LINE_WIDTH: usize = 100;

/// For a `[test]` section. `None` if the tool cannot read it.
pub fn value(scalar: Scalar, bits: u64, dialect: Dialect) -> Option<String> {
    match scalar {
        Scalar::Float { bits: 16 } if dialect == Dialect::VkScript => None,
        Scalar::Float { bits: 16 } => {
            let half = f16::from_bits(bits as u16);
            let is_plain = half.is_normal() || half == f16::ZERO;
            if is_plain { single(half.into(), dialect) } else { Some(format!("{bits:#x}")) }
        }
        Scalar::Float { bits: 32 } => single(f32::from_bits(bits as u32), dialect),
        Scalar::Float { .. } => double(f64::from_bits(bits), dialect),
        _ => Some(scalar.value_of(bits).to_string()),
    }
}

pub fn single(number: f32, dialect: Dialect) -> Option<String> {
    let has_payload = number.is_nan() && number.to_bits() != f32::NAN.to_bits();
    if has_payload || number.is_subnormal() && dialect == Dialect::VkRunner {
        return None;
    }

    // The tools round twice, first to a double.
    let shortest = format!("{number:?}").parse::<f64>().ok().filter(|&near| near as f32 == number);
    double(shortest.unwrap_or(number.into()), dialect)
}

pub fn double(number: f64, dialect: Dialect) -> Option<String> {
    let sign = if number.is_sign_negative() { "-" } else { "" };
    match dialect {
        Dialect::VkRunner if number.is_nan() || number.is_subnormal() => return None,
        Dialect::VkRunner if number.is_infinite() => return Some(format!("{sign}inf")),
        Dialect::VkScript if number.is_infinite() => return Some(format!("{sign}1.0e999")),
        Dialect::VkScript if number.is_nan() => {
            return (number.to_bits() == f64::NAN.to_bits()).then(|| "nan".into());
        }
        _ => {}
    }

    // Without a point, Amber takes a number for an integer.
    let text = format!("{number:?}");
    Some(match text.strip_suffix(".0") {
        Some(whole) if whole != "-0" => whole.into(),
        _ if !text.contains('.') => text.replace('e', ".0e"),
        _ => text,
    })
}

pub fn floats(numbers: &[Float], dialect: Dialect) -> Result<String, String> {
    let spelled = |number: &Float| single(number.0, dialect).ok_or_else(|| unspellable(number.0));
    Ok(numbers.iter().map(spelled).collect::<Result<Vec<_>, _>>()?.join(" "))
}

pub fn unspellable(number: impl std::fmt::Debug) -> String {
    format!("the number {number:?}")
}

/// A command and its values, on as many lines as they need.
pub fn wrapped(command: &str, values: &[String]) -> String {
    let mut text = command.to_owned();
    let mut width = text.len();
    for value in values {
        if width + value.len() + 3 > LINE_WIDTH {
            text += " \\\n ";
            width = 1;
        }
        text += " ";
        text += value;
        width += 1 + value.len();
    }
    text + "\n"
}
