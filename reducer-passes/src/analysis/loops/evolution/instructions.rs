//! Single instructions as polynomials.

use rspirv::spirv::Op;

use super::polynomial::{Atom, Polynomial};
use crate::analysis::memory::ReachingDefinition;
use crate::analysis::snapshot::Snapshot;
use crate::ir::views::{OpCopyObject, Operator};
use crate::ir::{Id, Instruction};
use crate::semantics::undefined;

impl Snapshot {
    /// An integer as a constant or else as an unknown, whatever computes it.
    pub fn as_leaf(&self, id: Id) -> Option<Polynomial> {
        let width = self.integer_width(self.type_of(id)?)?;

        Some(match self.integer(id) {
            Some(bits) => Polynomial::constant(width, bits as i64),
            None => Polynomial::atom(width, Atom::Value(id)),
        })
    }

    /// The unknown that stands for what a variable holds where this definition reaches.
    pub fn contents_atom(&self, variable: Id, definition: ReachingDefinition) -> Atom {
        let since = match definition {
            ReachingDefinition::Stored { value, .. } => return Atom::Value(value),
            ReachingDefinition::LoopCarried(index) => {
                self.block(self.loops()[index].header).start()
            }
            ReachingDefinition::Unchanged { since } => since,
        };
        Atom::Contents { variable, since }
    }
}

/// What an integer instruction computes, given its operands; `None` if that is no polynomial.
pub fn arithmetic(
    instruction: Instruction<'_>,
    mut value_of: impl FnMut(Id) -> Option<Polynomial>,
) -> Option<Polynomial> {
    if let Some(copy) = OpCopyObject::of(instruction) {
        return value_of(copy.operand());
    }
    let operator = Operator::of(instruction)?;

    match operator.op {
        Op::Bitcast => value_of(operator.left()),
        Op::SNegate => value_of(operator.left())?.scaled(-1),
        Op::Not => {
            let operand = value_of(operator.left())?;
            Polynomial::constant(operand.width, -1).minus(&operand)
        }
        Op::IAdd => value_of(operator.left())?.plus(&value_of(operator.right())?),
        Op::ISub => value_of(operator.left())?.minus(&value_of(operator.right())?),
        Op::IMul => value_of(operator.left())?.times(&value_of(operator.right())?),
        Op::ShiftLeftLogical => {
            let base = value_of(operator.left())?;
            let shift = value_of(operator.right())?.as_constant()?;
            if !undefined::shift_fits(shift, base.width) {
                return None;
            }
            base.scaled(1 << shift)
        }
        _ => None,
    }
}
