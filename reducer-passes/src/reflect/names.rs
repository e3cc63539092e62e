//! The words that a module's author chose, which a tool may quote.

use std::collections::BTreeSet;

use rspirv::spirv::Op;

use crate::ir::Module;

/// The names of ids, members and entry points, and the debug strings.
pub fn names(module: &Module) -> BTreeSet<String> {
    let naming = module.instructions().filter(|instruction| {
        matches!(instruction.op, Op::Name | Op::MemberName | Op::EntryPoint | Op::String)
    });
    naming.map(|instruction| String::from_utf8_lossy(&instruction.text()).into_owned()).collect()
}
