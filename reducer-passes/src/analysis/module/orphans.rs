//! Finds what nothing needs, by marking from what has an effect.

use rspirv::spirv::{Decoration, Op, StorageClass};
use rustc_hash::FxHashSet;

use crate::analysis::Snapshot;
use crate::ir::{ExtendedSet, Instruction, Position, Tag, opcodes};

/// The functions, declarations and pure instructions that nothing needs, in the order of the
/// module. What `keep` accepts counts as needed. The body of an unneeded function is not listed.
pub fn find(snapshot: &Snapshot, keep: impl Fn(Instruction<'_>) -> bool) -> Vec<Position> {
    let layout = snapshot.layout();
    let is_root =
        |i: Instruction<'_>| !may_be_orphan(snapshot, i) || is_pinned(snapshot, i) || keep(i);
    let is_top_level = |i: Instruction<'_>| i.op == Op::Function || layout.is_global(i.position);
    let mut needed = vec![false; snapshot.instruction_count()];
    let roots = snapshot.instructions().filter(|&i| is_top_level(i) && is_root(i));
    let mut pending: Vec<Position> = roots.map(|root| root.position).collect();
    while let Some(position) = pending.pop() {
        if std::mem::replace(&mut needed[position], true) {
            continue;
        }
        let instruction = snapshot.at(position);
        let used = instruction.references().filter(|&(index, _)| !instruction.only_mentions(index));
        pending.extend(
            used.filter_map(|(_, id)| snapshot.position_of(id)).filter(|&used| !needed[used]),
        );
        if let (Op::Function, Some(function)) = (instruction.op, layout.function_of(position)) {
            let body = snapshot.range(position + 1..layout.functions[function].span.end);
            pending.extend(body.filter(|&i| is_root(i)).map(|root| root.position));
        }
    }
    let is_listed = |position: Position| match layout.function_of(position) {
        Some(function) => {
            let start = layout.functions[function].span.start;
            position == start || needed[start]
        }
        None => true,
    };
    (0..needed.len()).filter(|&position| !needed[position] && is_listed(position)).collect()
}

/// The tags of what nothing uses, or only a cycle that nothing uses. With these kept, the module
/// has no orphans, so any that a later version has are the leftovers of an edit.
pub fn loose_ends(snapshot: &Snapshot) -> FxHashSet<Tag> {
    let is_unused = |i: Instruction<'_>| i.result().is_some_and(|id| !snapshot.is_used(id));
    let cycles = find(snapshot, is_unused).into_iter().flat_map(|at| snapshot.extent(at));
    let unused = snapshot.instructions().filter(|&i| is_unused(i));
    cycles.map(|position| snapshot.at(position)).chain(unused).map(|i| i.tag).collect()
}

fn may_be_orphan(snapshot: &Snapshot, instruction: Instruction<'_>) -> bool {
    if snapshot.layout().is_global(instruction.position) {
        return instruction.result().is_some();
    }
    let is_pure_extension = snapshot.extended_set(instruction) == Some(ExtendedSet::Glsl)
        && !matches!(instruction.word(4), MODF | FREXP);
    matches!(instruction.op, Op::Function | Op::Variable)
        || opcodes::is_pure(instruction.op)
        || is_pure_extension
}

/// The two instructions of `GLSL.std.450` that write through a pointer.
const MODF: u32 = rspirv::spirv::GlslStd450Op::Modf as u32;
const FREXP: u32 = rspirv::spirv::GlslStd450Op::Frexp as u32;

/// The user has asked for this instruction to stay, whether or not it is needed.
pub fn is_pinned(snapshot: &Snapshot, instruction: Instruction<'_>) -> bool {
    let policy = snapshot.policy();
    let is_elsewhere = policy.target_function.is_some_and(|target| {
        let function = snapshot.layout().function_of(instruction.position);
        instruction.op == Op::Function
            || function.is_none_or(|index| snapshot.functions()[index].id != target)
    });
    is_elsewhere || policy.keep_interface && is_interface(snapshot, instruction)
}

/// A variable or constant through which the application or another stage talks to the module.
pub fn is_interface(snapshot: &Snapshot, instruction: Instruction<'_>) -> bool {
    if opcodes::is_variable(instruction.op) {
        let class = StorageClass::from_u32(instruction.word(3));
        !matches!(
            class,
            Some(StorageClass::Function | StorageClass::Private | StorageClass::Workgroup)
        )
    } else {
        opcodes::is_constant(instruction.op)
            && snapshot.is_decorated(instruction.word(2), Decoration::BuiltIn)
    }
}
