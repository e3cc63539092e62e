//! Removes line information, source text and the instructions of the debug and reflection sets.

use rspirv::spirv::Op;

use crate::analysis::Snapshot;
use crate::edit::{Opportunity, share_risk};
use crate::ir::{ExtendedSet, Instruction, opcodes};

/// The chance that the bug needs any of it.
const TOTAL_RISK: f32 = 0.04;

pub fn find(snapshot: &Snapshot) -> Vec<Opportunity> {
    // Users go before what they use, so that a chunk does not take more than it holds.
    let removals = snapshot
        .instructions()
        .rev()
        .filter(|&instruction| only_describes(snapshot, instruction))
        .map(|instruction| Opportunity::remove(instruction.position).keeping_values());

    share_risk(TOTAL_RISK, removals)
}

fn only_describes(snapshot: &Snapshot, instruction: Instruction<'_>) -> bool {
    let is_used_by_code = || {
        snapshot
            .users(instruction.id())
            .any(|user| is_code(snapshot, user) || user.is_unknown())
    };

    match instruction.op {
        op if opcodes::is_source_information(op) => true,
        Op::String => !is_used_by_code(),
        Op::ExtInstImport => snapshot.is_non_semantic(instruction) && !is_used_by_code(),
        _ => snapshot.is_non_semantic(instruction) && !is_code(snapshot, instruction),
    }
}

/// Inside a function, a non-semantic instruction is code, such as a call of `debugPrintf`.
fn is_code(snapshot: &Snapshot, instruction: Instruction<'_>) -> bool {
    !snapshot.is_global(instruction.position)
        && snapshot.extended_set(instruction) == Some(ExtendedSet::NonSemantic)
}
