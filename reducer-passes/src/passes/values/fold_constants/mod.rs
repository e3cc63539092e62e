//! Replaces an instruction by the constant or the existing value that it is bound to yield.

mod arithmetic;
mod composites;
mod identities;

use crate::analysis::Snapshot;
use crate::edit::Opportunity;
use crate::ir::views::OpCompositeExtract;
use crate::ir::{Id, Instruction};

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    snapshot
        .scheduled()
        .filter(|instruction| {
            instruction.result_type().is_some() && snapshot.is_used(instruction.id())
        })
        .filter_map(|instruction| {
            fold(snapshot, instruction).filter(|_| snapshot.is_replaceable(instruction.id()))
        })
}

fn fold(snapshot: &Snapshot, instruction: Instruction<'_>) -> Option<Opportunity> {
    if let Some(value) = equal_value(snapshot, instruction) {
        return Some(Opportunity::replace(instruction, value).keeping_values());
    }
    if !snapshot.has_zero(instruction.type_id()) {
        return None;
    }

    let constant = identities::forced_constant(snapshot, instruction)
        .or_else(|| composites::constant(snapshot, instruction));
    match constant {
        Some(constant) => Some(Opportunity::replace(instruction, constant).keeping_values()),
        None => arithmetic::fold(snapshot, instruction),
    }
}

/// An earlier value that the instruction is bound to yield.
fn equal_value(snapshot: &Snapshot, instruction: Instruction<'_>) -> Option<Id> {
    let id = match OpCompositeExtract::of(instruction) {
        Some(extract) => composites::extracted(snapshot, extract)?,
        None => identities::equal_operand(snapshot, instruction)?,
    };

    let value = snapshot.definition(id)?;
    let has_same_type = value.result_type() == instruction.result_type();
    (has_same_type && snapshot.strictly_dominates(value.position, instruction.position))
        .then_some(id)
}
