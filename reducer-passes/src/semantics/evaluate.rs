//! What an operation computes from scalars. A vector operation is one of these for each component.

use rspirv::spirv::{GlslStd450Op, Op};

use super::number::{Number, Scalar};
use super::outcome::{Computed, NoValue};
use super::{floats, integers};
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
    arguments: &[Number],
    result: Scalar,
) -> Result<Computed, NoValue> {
    let is_on_floats = result.is_float() || arguments.iter().any(|number| number.scalar.is_float());

    let bits = match (operation, arguments) {
        (Operation::Glsl(op), _) => integers::glsl(op, arguments)?,
        (Operation::Core(Op::Bitcast), &[operand]) => operand.bits,
        (Operation::Core(op), _) if is_on_floats => return floats::evaluate(op, arguments, result),
        (Operation::Core(op), &[operand]) => integers::unary(op, operand)?,
        (Operation::Core(op), &[left, right]) => integers::binary(op, left, right)?,
        _ => return Err(NoValue::NotModelled),
    };
    Ok(Computed::exactly(result, bits))
}
