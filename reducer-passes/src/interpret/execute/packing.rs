//! Casts between numbers of different widths, and the functions that pack and unpack.

use rspirv::spirv::GlslStd450Op as Glsl;

use super::frame::{Computed, Frame, component, integer};
use crate::interpret::fault::Reason;
use crate::interpret::program::Register;
use crate::interpret::value::{NoResult, Typed, Value};
use crate::semantics::{Number, Operation, Precision, Range, Scalar, ScalarKind};

/// What each of the narrow parts holds.
#[derive(Clone, Copy)]
enum Part {
    Bits,
    Half,
    Normalized { is_signed: bool },
}

impl Frame<'_> {
    pub fn repacked(&self, operation: Operation, operand: Register, index: u32) -> Computed {
        use Glsl::*;

        let part = match operation {
            Operation::Glsl(PackHalf2x16 | UnpackHalf2x16) => Part::Half,
            Operation::Glsl(PackSnorm4x8 | PackSnorm2x16 | UnpackSnorm4x8 | UnpackSnorm2x16) => {
                Part::Normalized { is_signed: true }
            }
            Operation::Glsl(PackUnorm4x8 | PackUnorm2x16 | UnpackUnorm4x8 | UnpackUnorm2x16) => {
                Part::Normalized { is_signed: false }
            }
            _ => Part::Bits,
        };

        let result = self.step.result;
        if result.len < operand.len {
            let count = operand.len / result.len;
            let width = (result.scalar.width / count).max(1);
            let mut bits = 0_u64;
            for at in (0..count).rev() {
                bits = bits << (width % 64)
                    | narrow(part, self.get(operand, index * count + at), width)?;
            }
            return Ok(Value::Bits(bits));
        }

        let count = result.len / operand.len.max(1);
        let width = (operand.scalar.width / count).max(1);
        let bits =
            component(self.cells, operand, index / count).bits()? >> (index % count * width % 64);
        widen(part, Number::new(Scalar { kind: ScalarKind::Unsigned, width }, bits))
    }
}

fn narrow(part: Part, typed: Typed, width: u32) -> Result<u64, NoResult> {
    let scalar = |kind| Scalar { kind, width };

    match part {
        Part::Bits => typed.bits(),
        Part::Half => {
            let half = Precision::HALF.round(typed.range()?.settled())?;
            Value::Real(half).of_type(scalar(ScalarKind::Float)).bits()
        }
        Part::Normalized { is_signed } => {
            let clamped = typed.range()?.clamped(if is_signed { -1.0 } else { 0.0 }, 1.0);
            let scaled = Precision::SINGLE.mul(clamped, greatest(width, is_signed))?;
            let level = Precision::SINGLE.evaluate(Operation::Glsl(Glsl::Round), &[scaled])?;
            if !level.is_point() {
                return Err(Reason::Rounding.into());
            }
            integer(scalar(ScalarKind::Unsigned), level.low as i128)
                .of_type(Scalar::UINT)
                .bits()
        }
    }
}

fn widen(part: Part, number: Number) -> Computed {
    match part {
        Part::Bits => Ok(Value::Bits(number.bits)),
        Part::Half => {
            let half = Scalar { kind: ScalarKind::Float, width: 16 };
            Ok(Value::Real(Value::Bits(number.bits).of_type(half).range()?))
        }
        Part::Normalized { is_signed } => {
            let level = Range::point(number.to_integer(is_signed) as f64);
            let fraction =
                Precision::SINGLE.div(level, greatest(number.scalar.width, is_signed))?;
            Ok(Value::Real(fraction.clamped(-1.0, 1.0)))
        }
    }
}

fn greatest(width: u32, is_signed: bool) -> Range {
    Range::point(2_f64.powi(width as i32 - i32::from(is_signed)) - 1.0)
}
