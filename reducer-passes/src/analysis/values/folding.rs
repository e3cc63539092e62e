//! Scalars that are computed from constants alone, or from nothing defined.

use rspirv::spirv::Op;

use crate::analysis::snapshot::Snapshot;
use crate::ir::views::View;
use crate::ir::{Id, Instruction, opcodes};
use crate::semantics::{self, Modifiers, Number, Operation};

/// These keep the look at one value short.
const DEEPEST: u32 = 4;
const MOST_PHI_INPUTS: usize = 4;
const MOST_OPERANDS: usize = 3;

/// It is `OpUndef`, or computed from one in a few steps.
pub fn stems_from_undef(snapshot: &Snapshot, id: Id) -> bool {
    has_undef_within(snapshot, id, DEEPEST)
}

fn has_undef_within(snapshot: &Snapshot, id: Id, depth: u32) -> bool {
    let Some(definition) = snapshot.definition(id) else { return false };
    let passes_it_on = opcodes::is_operator(definition.op)
        || matches!(definition.op, Op::CopyObject | Op::Select | Op::CompositeExtract);
    let is_undefined = |operand| has_undef_within(snapshot, operand, depth - 1);

    definition.op == Op::Undef
        || passes_it_on
            && depth > 0
            && definition.operand_ids().take(MOST_OPERANDS).any(is_undefined)
}

pub fn fixed_value(snapshot: &Snapshot, id: Id) -> Option<Number> {
    value_within(snapshot, id, DEEPEST)
}

fn value_within(snapshot: &Snapshot, id: Id, depth: u32) -> Option<Number> {
    let definition = snapshot.definition(id)?;
    if snapshot.is_global(definition.position) {
        return snapshot.number(id);
    }

    let depth = depth.checked_sub(1)?;
    let value_of = |operand| value_within(snapshot, operand, depth);
    match definition.view() {
        View::OpCopyObject(copy) => value_of(copy.operand()),
        View::OpPhi(phi) if phi.inputs().count() <= MOST_PHI_INPUTS => {
            let mut others = phi.inputs().map(|input| input.value).filter(|&value| value != id);
            let first = value_of(others.next()?)?;
            others.all(|other| value_of(other) == Some(first)).then_some(first)
        }
        _ if opcodes::is_operator(definition.op) || definition.op == Op::Select => {
            evaluate(snapshot, definition, value_of)
        }
        _ => None,
    }
}

pub fn evaluate(
    snapshot: &Snapshot,
    operation: Instruction<'_>,
    value_of: impl Fn(Id) -> Option<Number>,
) -> Option<Number> {
    let arguments: Vec<_> = operation.operand_ids().map(value_of).collect::<Option<_>>()?;
    if let (Op::Select, &[condition, if_true, if_false]) = (operation.op, &arguments[..]) {
        return Some(if condition.is_one() { if_true } else { if_false });
    }

    let result = snapshot.scalar(operation.type_id())?;
    let value = semantics::evaluate(
        Operation::Core(operation.op),
        Modifiers::default(),
        &arguments,
        result,
    );
    value.ok().map(|value| value.number)
}
