//! Groups the pointers that may name the same memory, and lists what writes to each group.

use rspirv::spirv::Op;

use super::flow::LiveFlow;
use crate::analysis::snapshot::Snapshot;
use crate::collections::{Idx, Lists, Table, UnionFind, index_type};
use crate::ir::views::{OpFunctionCall, OpStore};
use crate::ir::{Id, Instruction, Position, WordIndex, opcodes};

index_type! {
    /// Numbered like the position of its first variable, parameter or computed pointer.
    pub(super) struct AliasClass;
}

pub(super) struct AliasClasses {
    /// By the root of a pointer.
    classes: Table<Position, Position>,
    writers: Lists<AliasClass, Position>,
}

impl AliasClasses {
    pub fn new(snapshot: &Snapshot, flow: &LiveFlow) -> Self {
        let mut aliases = Self { classes: join_roots(snapshot, flow), writers: Lists::default() };

        let mut writes = Vec::new();
        for (_, writer) in flow.live_code(snapshot) {
            let classes = written_pointers(snapshot, writer)
                .filter_map(|pointer| aliases.of(snapshot, pointer));
            writes.extend(classes.map(|class| (class, writer.position)));
        }

        aliases.writers = Lists::new(snapshot.instruction_count(), writes.iter().copied());
        aliases
    }

    pub fn of(&self, snapshot: &Snapshot, pointer: Id) -> Option<AliasClass> {
        Some(self.of_root(snapshot.root_of(pointer)?))
    }

    pub fn of_root(&self, root: Instruction<'_>) -> AliasClass {
        AliasClass::new(self.classes[root.position].index())
    }

    pub fn writers(&self, class: AliasClass) -> &[Position] {
        self.writers.of(class)
    }
}

/// A parameter may be any of its arguments, and a computed pointer any that it is computed from.
fn join_roots(snapshot: &Snapshot, flow: &LiveFlow) -> Table<Position, Position> {
    let mut classes = UnionFind::new(snapshot.instruction_count());
    let mut join = |first: Id, second: Id| {
        if let Some(first) = snapshot.root_of(first)
            && let Some(second) = snapshot.root_of(second)
        {
            classes.union(first.position, second.position);
        }
    };

    for (_, instruction) in flow.live_code(snapshot) {
        if let Some(call) = OpFunctionCall::of(instruction) {
            for (parameter, argument) in snapshot.bindings(call) {
                join(parameter.id(), argument);
            }
        } else if snapshot.yields_pointer(instruction) {
            for operand in instruction.operand_ids() {
                join(instruction.id(), operand);
            }
        }
    }
    classes.into_table()
}

/// The pointers through which the instruction itself reads or writes. A call only passes them on.
pub(super) fn used_pointers<'a>(
    snapshot: &'a Snapshot,
    instruction: Instruction<'a>,
) -> impl Iterator<Item = (WordIndex, Id)> {
    let makes_pointer = instruction.op != Op::Load && snapshot.yields_pointer(instruction);
    let touches = !makes_pointer && !matches!(instruction.op, Op::FunctionCall | Op::ArrayLength);

    instruction
        .operands()
        .filter(move |&(_, id)| touches && snapshot.root_of(id).is_some())
}

pub(super) fn read_pointers<'a>(
    snapshot: &'a Snapshot,
    instruction: Instruction<'a>,
) -> impl Iterator<Item = Id> {
    let only_writes = move |word| {
        matches!(instruction.op, Op::Store | Op::CopyMemory | Op::AtomicStore)
            && word == OpStore::POINTER
    };

    used_pointers(snapshot, instruction)
        .filter(move |&(word, _)| !only_writes(word))
        .map(|(_, id)| id)
}

pub(super) fn written_pointers<'a>(
    snapshot: &'a Snapshot,
    instruction: Instruction<'a>,
) -> impl Iterator<Item = Id> {
    let writes = move |word| match instruction.op {
        Op::Store | Op::CopyMemory | Op::CopyMemorySized => word == OpStore::POINTER,
        op => !opcodes::is_pure(op) && op != Op::AtomicLoad,
    };

    used_pointers(snapshot, instruction)
        .filter(move |&(word, _)| writes(word))
        .map(|(_, id)| id)
}
