//! Specialisation values as the bytes that a module's constants take.

use std::collections::BTreeMap;

use half::f16;
use reducer_passes::reflect::{self, NumericType, SpecConstant, Specialization, Unsupported};

use super::chain::Chain;
use super::fault::Faults;
use crate::case::{Number, Shader};

/// Leaves out the values that the module has no constant for.
pub fn specialize(
    shader: &Shader,
    values: &BTreeMap<u32, Number>,
) -> Result<Specialization, Unsupported> {
    let mut specialization = Specialization::new();
    if values.is_empty() {
        return Ok(specialization);
    }

    for constant in reflect::spec_constants(&shader.module) {
        let Some(&value) = values.get(&constant.spec_id) else { continue };
        let bytes = encode(constant, value).ok_or_else(|| misfit(shader, constant, value))?;
        specialization.insert(constant.spec_id, bytes);
    }
    Ok(specialization)
}

pub fn check_sizes(chain: &Chain<'_>, faults: &mut Faults) {
    for link in &chain.links {
        for SpecConstant { spec_id, bytes, .. } in &link.interface.spec_constants {
            if link.stage.specialization.get(spec_id).is_some_and(|given| given.len() != *bytes) {
                let name = link.name();
                faults.invalid(format!(
                    "specialisation constant {spec_id} of the {name} stage has another size than its value"
                ));
            }
        }
    }
}

fn encode(constant: SpecConstant, value: Number) -> Option<Vec<u8>> {
    if !matches!(constant.bytes, 1 | 2 | 4 | 8) {
        return None;
    }

    let width = constant.bytes * 8;
    let integer_in = |range: std::ops::Range<i128>| {
        let is_whole = value.to_f64().fract() == 0.0;
        Some(value.to_i128()).filter(|integer| is_whole && range.contains(integer))
    };
    let bits = match constant.number {
        None => integer_in(0..2)? as u64,
        Some(NumericType::Unsigned) => integer_in(0..1 << width)? as u64,
        Some(NumericType::Signed) => integer_in(-(1 << (width - 1))..1 << (width - 1))? as u64,
        Some(NumericType::Float) => float_bits(value.to_f64(), width)?,
    };
    Some(bits.to_le_bytes()[..constant.bytes].to_vec())
}

/// The nearest float, unless that is infinite and the value is not.
fn float_bits(value: f64, width: usize) -> Option<u64> {
    let (bits, is_finite) = match width {
        16 => (f16::from_f64(value).to_bits().into(), f16::from_f64(value).is_finite()),
        32 => ((value as f32).to_bits().into(), (value as f32).is_finite()),
        64 => (value.to_bits(), value.is_finite()),
        _ => return None,
    };
    (is_finite == value.is_finite()).then_some(bits)
}

fn misfit(shader: &Shader, constant: SpecConstant, value: Number) -> Unsupported {
    let width = constant.bytes * 8;
    let of_type = match constant.number {
        None => "a Boolean".into(),
        Some(NumericType::Unsigned) => format!("an unsigned integer of {width} bits"),
        Some(NumericType::Signed) => format!("a signed integer of {width} bits"),
        Some(NumericType::Float) => format!("a float of {width} bits"),
    };
    let value = match value {
        Number::Integer(integer) => integer.to_string(),
        Number::Real(_) => format!("{:?}", value.to_f64()),
    };

    let (id, name) = (constant.spec_id, &shader.name);
    Unsupported(format!(
        "specialisation constant {id} of {name} is {of_type}, and cannot be {value}"
    ))
}
