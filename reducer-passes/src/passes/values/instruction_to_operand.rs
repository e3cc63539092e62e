//! Replaces an instruction with one of its operands that has the same type.

use rspirv::spirv::Op;

use crate::analysis::Snapshot;
use crate::edit::{Opportunity, Term};

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    let used = snapshot
        .code()
        .filter(|i| i.op != Op::Phi && i.result_type().is_some() && snapshot.is_used(i.word(2)));
    used.filter(|&i| !snapshot.is_descriptive(i)).flat_map(move |instruction| {
        // A constant operand gives nothing that removing the instruction would not.
        let is_usable = move |id| {
            snapshot.type_of(id) == instruction.result_type()
                && snapshot.op_of(id) != Op::Function
                && !snapshot.is_constant_or_undef(id)
        };
        let operands = instruction.operands().filter(move |&(_, id)| is_usable(id));
        operands.map(move |(word, id)| {
            Opportunity::replace(instruction.position, instruction.word(2), Term::Id(id))
                .variant(word)
        })
    })
}
