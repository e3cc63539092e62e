//! The words that a module's author chose, which a tool may quote.

use std::collections::BTreeSet;

use rspirv::spirv::Op;

use crate::ir::{Instruction, Module};

/// The names of ids, members and entry points, and the debug strings.
pub fn names(module: &Module) -> BTreeSet<String> {
    module
        .instructions()
        .filter(|instruction| {
            matches!(instruction.op, Op::Name | Op::MemberName | Op::EntryPoint | Op::String)
        })
        .map(Instruction::text_lossy)
        .collect()
}
