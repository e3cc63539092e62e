//! Replaces an instruction with one of its operands that has the same type.

use rspirv::spirv::Op;

use crate::analysis::Snapshot;
use crate::edit::Opportunity;
use crate::ir::Instruction;

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    snapshot
        .code()
        .filter(|&instruction| instruction.op != Op::Phi && !snapshot.is_non_semantic(instruction))
        .filter(|instruction| {
            instruction.result_type().is_some() && snapshot.is_used(instruction.id())
        })
        .flat_map(|instruction| replace_with_operands(snapshot, instruction))
}

fn replace_with_operands<'a>(
    snapshot: &'a Snapshot,
    instruction: Instruction<'a>,
) -> impl Iterator<Item = Opportunity> {
    // A constant operand gives nothing that removing the instruction would not.
    let is_usable = move |id| {
        snapshot.type_of(id) == instruction.result_type()
            && snapshot.op_of(id) != Op::Function
            && !snapshot.is_constant_or_undef(id)
    };

    instruction
        .operands()
        .filter(move |&(_, id)| is_usable(id))
        .map(move |(word, id)| Opportunity::replace(instruction, id).variant(word))
}
