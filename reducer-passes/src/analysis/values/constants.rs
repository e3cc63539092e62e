//! The values of constants.

use rspirv::spirv::Op;

use super::types::Components;
use crate::analysis::snapshot::Snapshot;
use crate::ir::views::{OpComposite, OpConstant};
use crate::ir::{Id, opcodes};
use crate::semantics::Number;

impl Snapshot {
    /// The value of a scalar constant. Specialisation constants have none.
    pub fn number(&self, id: Id) -> Option<Number> {
        self.default_number(id)
            .filter(|_| !opcodes::is_spec_constant(self.op_of(id)))
    }

    /// The value of a scalar constant, or the default of a specialisation constant.
    pub fn default_number(&self, id: Id) -> Option<Number> {
        let constant = self.definition(id)?;
        let bits = match constant.op {
            Op::ConstantTrue | Op::SpecConstantTrue => 1,
            Op::ConstantFalse | Op::SpecConstantFalse | Op::ConstantNull => 0,
            _ => OpConstant::of(constant)?.bits(),
        };

        Some(Number::new(self.scalar(constant.type_id())?, bits))
    }

    /// The bits of an integer constant.
    pub fn integer(&self, id: Id) -> Option<u64> {
        let number = self.number(id)?;
        number.scalar.is_integer().then_some(number.bits)
    }

    /// The components of a constant scalar or vector.
    pub fn numbers(&self, id: Id) -> Option<Vec<Number>> {
        let constant = self.definition(id)?;
        let Components { scalar, count } = self.components(constant.type_id())?;
        if count > Components::MAX_COUNT {
            return None;
        }

        match constant.op {
            Op::ConstantComposite => {
                let parts = OpComposite::of(constant)?.constituents();
                parts.iter().map(|part| self.number(part)).collect()
            }
            Op::ConstantNull => Some(vec![Number::zero(scalar); count as usize]),
            _ => Some(vec![self.number(id)?]),
        }
    }

    pub fn is_constant_or_undef(&self, id: Id) -> bool {
        let op = self.op_of(id);
        op == Op::Undef || opcodes::is_constant(op)
    }
}
