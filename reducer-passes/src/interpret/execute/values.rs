//! The steps that need nothing but their operands.

use rspirv::spirv::{GlslStd450Op as Glsl, Op};

use super::componentwise::{self, MOST_ARGUMENTS};
use super::frame::{Computed, Executed, Frame, component, integer, unknown_instruction};
use super::non_finite;
use crate::interpret::fault::{Fault, Flaw, Reason, Sink};
use crate::interpret::program::{Kind, Move, Program, Register, Step};
use crate::interpret::value::{NoResult, Value};
use crate::semantics::{Number, evaluate};
use crate::semantics::{Operation, Precision, Range, Scalar};

/// Carries out the commonest steps, which are on one exact scalar. Returns whether this was one.
#[inline(always)]
pub(super) fn compute_quickly(step: &Step, cells: &mut [Value]) -> bool {
    match (&step.kind, &*step.operands) {
        _ if step.modifiers.is_relaxed => return false,
        (Kind::Move(moves), _) => {
            let [Move { to, from, len: 1 }] = **moves else { return false };
            cells[to as usize] = cells[from as usize];
        }
        (&Kind::Componentwise(operation), &[left, right])
            if step.result.len == 1 && !left.scalar.is_float() =>
        {
            let (Value::Bits(first), Value::Bits(second)) =
                (&cells[left.cell as usize], &cells[right.cell as usize])
            else {
                return false;
            };

            let arguments = [
                Number { scalar: left.scalar, bits: *first },
                Number { scalar: right.scalar, bits: *second },
            ];
            let Ok(computed) = evaluate(operation, step.modifiers, &arguments, step.result.scalar)
            else {
                return false;
            };
            cells[step.result.cell as usize] = Value::Bits(computed.number.bits);
        }
        _ => return false,
    }

    true
}

/// Returns an undefined value that it has used, if that made no difference.
#[inline]
pub(in crate::interpret) fn compute(
    program: &Program,
    step: &Step,
    cells: &mut [Value],
) -> Executed<Option<Flaw>> {
    let mut frame = Frame { program, step, cells };

    match (&step.kind, &*step.operands) {
        (Kind::Move(moves), _) => {
            for one in moves {
                let from = one.from as usize;
                frame.cells.copy_within(from..from + one.len as usize, one.to as usize);
            }
        }
        (&Kind::Componentwise(operation), operands) if operands.len() <= MOST_ARGUMENTS => {
            return frame.componentwise(operation);
        }
        (Kind::Select, &[condition, if_true, if_false]) => {
            frame.select(condition, [if_false, if_true])
        }
        (&Kind::AnyOrAll(op), &[vector]) => return Ok(frame.any_or_all(op, vector)),
        (Kind::ExtractDynamic, &[vector, index]) => {
            let picked = frame.index(index, vector.len)?;
            frame.put(0, Ok(component(frame.cells, vector, picked).value));
        }
        (Kind::InsertDynamic, &[vector, new, index]) => {
            let picked = frame.index(index, vector.len)?;
            frame.put_each(|frame, at| {
                Ok(component(frame.cells, if at == picked { new } else { vector }, at).value)
            });
        }
        (&Kind::Product { rows, terms }, &[left, right]) if rows > 0 => {
            frame.put_each(|frame, at| {
                frame.product([left, right], [at % rows, at / rows], [rows, terms])
            });
        }
        (&Kind::IntegerDot(op), &[left, right]) => frame.put(0, frame.integer_dot(op, left, right)),
        (&Kind::Geometric(op), _) => frame.geometric(op),
        (&Kind::TwoResults(operation), &[first, ..]) => frame.two_results(operation, first),
        (&Kind::Repack(operation), &[operand]) => {
            frame.put_each(|frame, index| frame.repacked(operation, operand, index));
        }
        _ => return Err(unknown_instruction()),
    }
    Ok(None)
}

impl Frame<'_> {
    #[inline]
    fn componentwise(&mut self, operation: Operation) -> Executed<Option<Flaw>> {
        let Step { result, modifiers, operands, .. } = self.step;
        let mut arguments = [Value::Bits(0).of_type(Scalar::UINT); MOST_ARGUMENTS];
        let arguments = &mut arguments[..operands.len()];
        let mut absorbed = None;

        for index in 0..result.len {
            for (argument, &register) in arguments.iter_mut().zip(operands) {
                *argument = self.get(register, index);
            }

            let mut computed =
                componentwise::evaluate(operation, *modifiers, arguments, result.scalar);
            if let Err(no_result) = computed {
                if let (
                    Operation::Core(Op::UDiv | Op::SDiv | Op::UMod | Op::SRem | Op::SMod),
                    [_, divisor],
                ) = (operation, &*arguments)
                {
                    let is_zero =
                        divisor.bits().map_err(|flawed| flawed.reaching(Sink::Divisor))? == 0;
                    match no_result {
                        NoResult::New(reason) if componentwise::traps(reason) => {
                            return Err(Fault::new(reason));
                        }
                        _ if is_zero => return Err(no_result.reaching(Sink::Divisor)),
                        _ => {}
                    }
                }
                if self.program.keeps_non_finite
                    && let Some(value) = non_finite::evaluate(operation, arguments, result.scalar)
                {
                    computed = Ok(value);
                } else if let Some(value) = componentwise::absorbed(operation, arguments) {
                    absorbed = absorbed.or(undefined(no_result));
                    computed = Ok(value);
                }
            }
            self.put(index, computed);
        }
        Ok(absorbed)
    }

    fn select(&mut self, condition: Register, arms: [Register; 2]) {
        let is_numeric = self.program.is_numeric(self.step.result);

        self.put_each(|frame, index| {
            let [if_false, if_true] = arms.map(|arm| component(frame.cells, arm, index));
            match component(frame.cells, condition, index).bits() {
                Ok(0) => Ok(if_false.value),
                Ok(_) => Ok(if_true.value),
                Err(doubt) if is_numeric && undefined(doubt).is_none() => {
                    if_false.hull(if_true.value).map_err(|_| doubt)
                }
                Err(no_result) => Err(no_result),
            }
        });
    }

    fn any_or_all(&mut self, op: Op, vector: Register) -> Option<Flaw> {
        let settling = u64::from(op == Op::Any);
        let bits = || (0..vector.len).map(|index| component(self.cells, vector, index).bits());
        let flawed = bits().find_map(Result::err);

        if bits().any(|bits| bits.is_ok_and(|bits| bits == settling)) {
            self.put(0, Ok(Value::Bits(settling)));
            return flawed.and_then(undefined);
        }
        self.put(0, flawed.map_or(Ok(Value::Bits(settling ^ 1)), Err));
        None
    }

    fn index(&self, index: Register, length: u32) -> Executed<u32> {
        let bits = component(self.cells, index, 0)
            .bits()
            .map_err(|flawed| flawed.reaching(Sink::Address))?;
        let index = u32::try_from(bits).ok().filter(|&index| index < length);
        index.ok_or_else(|| {
            Fault::new(Reason::IndexOutOfRange).with_detail(format!("{bits} of {length}"))
        })
    }

    fn precision(&self) -> Precision {
        match self.step.result.scalar.width {
            32 if self.step.modifiers.is_relaxed => Precision::HALF,
            width => Precision::of_width(width),
        }
    }

    fn product(
        &self,
        [left, right]: [Register; 2],
        [row, column]: [u32; 2],
        [rows, terms]: [u32; 2],
    ) -> Computed {
        let precision = self.precision();
        let mut sum = Range::point(0.0);

        for term in 0..terms {
            let from_left = self.get(left, term * rows + row).range()?;
            let from_right = self.get(right, column * terms + term).range()?;
            sum = precision.add(sum, precision.mul(from_left, from_right)?)?;
        }
        Ok(Value::Real(sum))
    }

    /// A scalar is four bytes.
    fn integer_dot(&self, op: Op, left: Register, right: Register) -> Computed {
        let element = |register: Register, index: u32, is_signed: bool| {
            let number = self.get(register, index).number()?;
            let byte = number.bits.to_le_bytes()[index as usize % 8];
            Ok::<_, NoResult>(match (register.len, is_signed) {
                (1, true) => i128::from(byte as i8),
                (1, false) => i128::from(byte),
                _ => number.to_integer(is_signed),
            })
        };

        let mut sum = 0_i128;
        for index in 0..if left.len == 1 { 4 } else { left.len } {
            let factors =
                (element(left, index, op != Op::UDot)?, element(right, index, op == Op::SDot)?);
            sum = sum.wrapping_add(factors.0.wrapping_mul(factors.1));
        }
        Ok(integer(self.step.result.scalar, sum))
    }

    fn geometric(&mut self, op: Glsl) {
        let evaluate = || {
            let ranges = |&register: &Register| -> Result<Vec<_>, NoResult> {
                (0..register.len)
                    .map(|index| self.get(register, index).range())
                    .collect()
            };
            let arguments = self.step.operands.iter().map(ranges).collect::<Result<Vec<_>, _>>()?;
            let arguments: Vec<_> = arguments.iter().map(Vec::as_slice).collect();
            Ok::<_, NoResult>(self.precision().evaluate_geometric(op, &arguments)?)
        };

        let results = evaluate();
        self.put_each(|_, index| {
            let range = results.as_ref().map_err(|&no_result| no_result)?.get(index as usize);
            Ok(Value::Real(*range.ok_or(Reason::NotModelled)?))
        });
    }

    fn two_results(&mut self, operation: Operation, first: Register) {
        for index in 0..first.len {
            let both = self.pair(operation, first, index);
            self.put(index, both.map(|[first, _]| first));
            self.put(first.len + index, both.map(|[_, second]| second));
        }
    }

    fn pair(
        &self,
        operation: Operation,
        first: Register,
        index: u32,
    ) -> Result<[Value; 2], NoResult> {
        let operand = self.get(first, index);
        if self.program.keeps_non_finite
            && let Some(second) = self.second_scalar()
            && let Some(parts) = non_finite::parts(operation, operand, second)
        {
            return Ok(parts);
        }

        match (operation, &*self.step.operands) {
            (Operation::Core(op), &[_, second]) => {
                let is_signed = op == Op::SMulExtended;
                let left = operand.number()?.to_integer(is_signed);
                let right = self.get(second, index).number()?.to_integer(is_signed);
                let whole = match op {
                    Op::IAddCarry => left + right,
                    Op::ISubBorrow => left - right,
                    _ => left.wrapping_mul(right),
                };
                let high = if op == Op::ISubBorrow {
                    (whole < 0).into()
                } else {
                    whole >> first.scalar.width
                };
                Ok([whole, high].map(|part| integer(first.scalar, part)))
            }
            (Operation::Glsl(Glsl::Modf | Glsl::ModfStruct), _) => {
                let (range, precision) = (operand.range()?, self.precision());
                let whole = precision.evaluate(Operation::Glsl(Glsl::Trunc), &[range])?;
                Ok([precision.fraction(range, f64::trunc)?, whole].map(Value::Real))
            }
            _ => {
                let (significand, exponent) = operand.range()?.split()?;
                let scalar = self.second_scalar().ok_or(Reason::NotModelled)?;
                Ok([Value::Real(significand), integer(scalar, exponent.into())])
            }
        }
    }

    /// Of the second member of the result, or of what the second operand points to.
    fn second_scalar(&self) -> Option<Scalar> {
        let types = &self.program.types;
        let second = match self.step.operands.get(1) {
            Some(pointer) => types[pointer.of_type].pointee()?,
            None => types[self.step.result.of_type].part(types, 1)?.0,
        };
        Some(types[second].scalar)
    }
}

fn undefined(no_result: NoResult) -> Option<Flaw> {
    match no_result {
        NoResult::Inherited(flaw) => Some(flaw).filter(|flaw| flaw.reason.is_undefined()),
        NoResult::New(_) => None,
    }
}
