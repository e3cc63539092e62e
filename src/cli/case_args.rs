//! The flags that say how files become a case.

use clap::Args;

use crate::case::Number;
use crate::formats::CaseOptions;

#[derive(Debug, Args)]
pub struct CaseArgs {
    /// A specialisation constant of the modules, such as 3=1, 3=0x10, 4=0.5 or 5=true; may be
    /// given several times
    #[arg(long, value_name = "ID=VALUE", value_parser = parse_specialization)]
    spec: Vec<(u32, Number)>,

    /// Let a script read files outside its own folder
    #[arg(long)]
    pub read_outside: bool,
}

impl CaseArgs {
    pub fn options(&self) -> CaseOptions<'static> {
        CaseOptions {
            specialization: self.spec.iter().copied().collect(),
            may_read_outside: self.read_outside,
            ..CaseOptions::default()
        }
    }
}

fn parse_specialization(text: &str) -> Result<(u32, Number), &'static str> {
    let (id, value) = text.split_once('=').ok_or("expected ID=VALUE, such as 3=1")?;
    let id = id.trim().parse().map_err(|_| "the ID must be the number of a SpecId")?;
    let value = parse_value(&value.trim().to_lowercase());
    Ok((id, value.ok_or("the VALUE must be an integer of 64 bits, a float, true or false")?))
}

/// Also with the suffix of a shading language, as in `3u` and `1.0f`.
pub fn parse_value(text: &str) -> Option<Number> {
    parse_bare_value(text).or_else(|| parse_bare_value(text.strip_suffix(['u', 'f'])?))
}

fn parse_bare_value(text: &str) -> Option<Number> {
    let (sign, digits) = match text.strip_prefix('-') {
        Some(digits) => (-1, digits),
        None => (1, text.strip_prefix('+').unwrap_or(text)),
    };
    let magnitude = match (text, digits.strip_prefix("0x")) {
        ("true", _) => 1,
        ("false", _) => 0,
        (_, Some(hex)) => u64::from_str_radix(hex, 16).ok()?,
        _ if digits.bytes().all(|byte| byte.is_ascii_digit()) => digits.parse().ok()?,
        _ => return text.parse().ok().map(Number::real),
    };
    Some(Number::Integer(sign * i128::from(magnitude)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_an_integer_a_float_or_a_truth_value() {
        let integers = [("3=7", 7), ("3=-7", -7), ("3=0x1F", 31), ("3=TRUE", 1), ("3=false", 0)];
        for (text, value) in integers {
            assert_eq!(parse_specialization(text), Ok((3, Number::Integer(value))));
        }
        for (text, value) in [("3=0.5", 0.5), ("3=-1e3", -1000.0), ("3=inf", f64::INFINITY)] {
            assert_eq!(parse_specialization(text), Ok((3, Number::real(value))));
        }
        for text in ["3", "3=", "=1", "x=1", "3=one", "3=0x", "3=--1", "3=18446744073709551616"] {
            assert!(parse_specialization(text).is_err(), "{text}");
        }
    }
}
