//! Removes line information, source text and the instructions of the debug and reflection sets.

use rspirv::spirv::Op;

use crate::analysis::Snapshot;
use crate::edit::Opportunity;
use crate::edit::share_risk;
use crate::ir::{ExtendedSet, Instruction, opcodes};

pub fn find(snapshot: &Snapshot) -> Vec<Opportunity> {
    // Users go before what they use, so that a chunk does not take more than it holds.
    let debug =
        snapshot.instructions().rev().filter(|&instruction| is_debug_info(snapshot, instruction));
    share_risk(
        0.04,
        debug.map(|instruction| Opportunity::remove(instruction.position).keeping_values()),
    )
}

fn is_debug_info(snapshot: &Snapshot, instruction: Instruction<'_>) -> bool {
    // Inside a function, a non-semantic instruction is code, such as a call of `debugPrintf`.
    let is_code = |user: Instruction<'_>| {
        !snapshot.layout().is_global(user.position)
            && snapshot.extended_set(user) == Some(ExtendedSet::NonSemantic)
    };
    match instruction.op {
        Op::Source | Op::SourceContinued | Op::SourceExtension | Op::ModuleProcessed => true,
        Op::String | Op::ExtInstImport => {
            let is_descriptive =
                instruction.op == Op::String || snapshot.is_descriptive(instruction);
            is_descriptive
                && !snapshot
                    .users(instruction.word(1))
                    .any(|(user, _)| is_code(user) || user.is_unknown())
        }
        op => opcodes::is_line(op) || snapshot.is_descriptive(instruction) && !is_code(instruction),
    }
}
