//! Atomics, and whether their order can matter.

use rspirv::spirv::{GlslStd450Op as Glsl, Op};

use super::componentwise;
use super::executor::Executor;
use super::frame::{Executed, component, unknown_instruction};
use crate::interpret::fault::Reason;
use crate::interpret::program::Step;
use crate::interpret::races::Use;
use crate::interpret::value::Value;
use crate::semantics::{Modifiers, Operation};

impl Executor<'_> {
    pub(super) fn atomic(&mut self, step: &Step, op: Op, is_result_used: bool) -> Executed {
        let types = &self.program.types;
        let [register, _scope, _semantics, rest @ ..] = &*step.operands else {
            return Err(unknown_instruction());
        };
        let pointee = &types[types[register.of_type].pointee().ok_or_else(unknown_instruction)?];
        if pointee.cells != 1 {
            return Err(unknown_instruction());
        }

        let (pointer, scalar) = (self.pointer(*register)?, pointee.scalar);
        if pointer.marks.is_picked {
            self.check_uniform(step, [pointer.object; 2])?;
        }
        let target = self.target(pointer, scalar)?;
        let old = self.read(target, scalar).of_type(scalar);

        let operand = |&register| component(&self.me.cells, register, 0);
        let new = match (op, rest) {
            (Op::AtomicLoad, []) => None,
            (Op::AtomicStore | Op::AtomicExchange, [value]) => Some(Ok(operand(value).value)),
            (Op::AtomicCompareExchange, [_unequal, value, comparator]) => {
                let is_equal = old.bits().and_then(|bits| Ok(bits == operand(comparator).bits()?));
                Some(
                    is_equal
                        .map(|is_equal| if is_equal { operand(value).value } else { old.value }),
                )
            }
            _ => {
                let by = rest.first().map_or(Value::Bits(1).of_type(scalar), operand);
                let operation = update(op).ok_or_else(unknown_instruction)?;
                Some(componentwise::evaluate(operation, Modifiers::default(), &[old, by], scalar))
            }
        };

        let is_hidden = self.environment.choices.hides_atomic_results;
        let is_seen = is_result_used && !is_hidden;
        let usage = match new {
            None => Use::AtomicRead,
            Some(_) => Use::AtomicWrite { commutes: commutes_with(op).filter(|_| !is_seen) },
        };
        let conflicts = self.environment.observations.atomic_conflicts;
        self.note_access(step, (target, scalar), usage, true)?;
        let is_unordered = self.environment.observations.atomic_conflicts > conflicts;
        if is_result_used {
            self.me.last_atomic = self.me.steps;
        }

        if let Some(new) = new {
            let site = Some(self.program.site(step.position));
            let new = if is_hidden && is_unordered {
                Err(Reason::AtomicOrder.into())
            } else {
                new
            };
            self.write(target, Value::or_flaw(new, site).of_type(scalar));
        }
        let result = match (self.me.is_helper, is_hidden) {
            (true, _) => Err(Reason::InactiveInvocation.into()),
            (_, true) => Err(Reason::AtomicOrder.into()),
            _ => Ok(old.value),
        };
        self.frame(step).put(0, result);
        Ok(())
    }
}

fn update(op: Op) -> Option<Operation> {
    Some(match op {
        Op::AtomicIAdd | Op::AtomicIIncrement => Operation::Core(Op::IAdd),
        Op::AtomicISub | Op::AtomicIDecrement => Operation::Core(Op::ISub),
        Op::AtomicAnd => Operation::Core(Op::BitwiseAnd),
        Op::AtomicOr => Operation::Core(Op::BitwiseOr),
        Op::AtomicXor => Operation::Core(Op::BitwiseXor),
        Op::AtomicFAddEXT => Operation::Core(Op::FAdd),
        Op::AtomicSMin => Operation::Glsl(Glsl::SMin),
        Op::AtomicSMax => Operation::Glsl(Glsl::SMax),
        Op::AtomicUMin => Operation::Glsl(Glsl::UMin),
        Op::AtomicUMax => Operation::Glsl(Glsl::UMax),
        Op::AtomicFMinEXT => Operation::Glsl(Glsl::FMin),
        Op::AtomicFMaxEXT => Operation::Glsl(Glsl::FMax),
        _ => return None,
    })
}

/// A sum of floats is not among them, since its rounding depends on the order.
fn commutes_with(op: Op) -> Option<Op> {
    match op {
        Op::AtomicIIncrement | Op::AtomicISub | Op::AtomicIDecrement => Some(Op::AtomicIAdd),
        Op::AtomicFAddEXT => None,
        _ => update(op).map(|_| op),
    }
}
