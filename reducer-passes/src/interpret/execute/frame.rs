//! The cells, as one step sees them.

use crate::interpret::fault::{Fault, Reason, Site};
use crate::interpret::program::{Program, Register, Step};
use crate::interpret::value::{NoResult, Typed, Value};
use crate::semantics::{Scalar, ScalarKind};

pub(super) type Executed<T = ()> = Result<T, Box<Fault>>;
pub(super) type Computed = Result<Value, NoResult>;

pub(super) struct Frame<'a> {
    pub program: &'a Program,
    pub step: &'a Step,
    pub cells: &'a mut [Value],
}

impl Frame<'_> {
    #[inline]
    pub fn site(&self) -> Option<Site> {
        Some(self.program.site(self.step.position))
    }

    /// One component of an operand, with no more bits than the step has to keep.
    #[inline]
    pub fn get(&self, register: Register, index: u32) -> Typed {
        let typed = component(self.cells, register, index);
        match self.step.modifiers.is_relaxed {
            true => typed.relaxed(self.site()).of_type(register.scalar),
            false => typed,
        }
    }

    /// One component of the result.
    #[inline]
    pub fn put(&mut self, index: u32, computed: Computed) {
        let value = match computed {
            Ok(Value::Real(range)) if self.step.is_precise => Value::Real(range.settled()),
            _ => Value::or_flaw(computed, self.site()),
        };

        if index < self.step.result.len {
            self.cells[(self.step.result.cell + index) as usize] = value;
        }
    }

    pub fn put_each(&mut self, mut compute: impl FnMut(&Self, u32) -> Computed) {
        for index in 0..self.step.result.len {
            let computed = compute(self, index);
            self.put(index, computed);
        }
    }
}

/// A scalar stands for each of its components.
#[inline]
pub(super) fn component(cells: &[Value], register: Register, index: u32) -> Typed {
    let index = if register.len == 1 { 0 } else { index };
    let value = match index < register.len {
        true => cells[(register.cell + index) as usize],
        false => Value::flawed(Reason::NotModelled, None),
    };
    value.of_type(register.scalar)
}

pub(super) fn integer(scalar: Scalar, value: i128) -> Value {
    let unsigned = Scalar { kind: ScalarKind::Unsigned, ..scalar };
    Value::Bits(crate::semantics::Number::new(unsigned, value as u64).bits)
}

pub(super) fn unknown_instruction() -> Box<Fault> {
    Fault::not_modelled("this instruction")
}
