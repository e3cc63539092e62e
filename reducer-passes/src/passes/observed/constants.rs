//! The values that a constant could take the place of.

use rspirv::spirv::Op;

use crate::analysis::Snapshot;
use crate::edit::{Opportunity, Term};
use crate::ir::Instruction;
use crate::semantics::Number;

/// The last first, since each takes with it all that it was computed from.
pub(super) fn replaceable(snapshot: &Snapshot) -> impl Iterator<Item = Instruction<'_>> {
    let in_order = snapshot
        .calls()
        .execution_order
        .iter()
        .map(|&position| snapshot.at(position));

    in_order.rev().filter(|instruction| {
        let has_constants =
            |of_type| snapshot.components(of_type).is_some() && snapshot.has_zero(of_type);
        instruction.op != Op::Function
            && instruction.result_type().is_some_and(has_constants)
            && snapshot.is_used(instruction.id())
            && snapshot.is_replaceable(instruction.id())
    })
}

/// An instruction with an effect goes too: whether that is missed is for the run to say.
pub(super) fn replace(instruction: Instruction<'_>, components: &[Number]) -> Opportunity {
    let constant = match *components {
        [scalar] => Term::number(scalar),
        _ => Term::composite(instruction.type_id(), components.iter().copied().map(Term::number)),
    };

    Opportunity::replace(instruction, constant)
}
