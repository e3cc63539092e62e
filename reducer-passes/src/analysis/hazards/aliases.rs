//! Groups the pointers and images that may name the same memory, and lists the writers of each.

use super::flow::LiveFlow;
use crate::analysis::memory::Access;
use crate::analysis::snapshot::Snapshot;
use crate::collections::{Idx, IndexSet, Lists, Table, UnionFind, index_type};
use crate::ir::views::{OpFunctionCall, View};
use crate::ir::{Id, Instruction, Position, opcodes};
use crate::semantics::{OperandUse, SideEffect};

index_type! {
    /// Numbered like the position of its first variable, parameter or computed pointer.
    pub(super) struct AliasClass;
}

/// An access that an instruction makes itself, rather than through a callee.
#[derive(Clone, Copy)]
pub(super) struct DirectAccess<'a> {
    pub operand: Id,
    pub usage: OperandUse,
    pub root: Instruction<'a>,
    pub class: AliasClass,
}

pub(super) struct AliasClasses {
    /// By the root of a pointer or image.
    classes: Table<Position, Position>,
    writers: Lists<AliasClass, Position>,
    /// The classes with an access that is not atomic.
    plainly_accessed: IndexSet<AliasClass>,
}

impl AliasClasses {
    pub fn new(snapshot: &Snapshot, flow: &LiveFlow) -> Self {
        let count = snapshot.instruction_count();
        let aliases = Self {
            classes: join_roots(snapshot, flow),
            writers: Lists::default(),
            plainly_accessed: IndexSet::default(),
        };

        let mut writes = Vec::new();
        let mut plainly_accessed = IndexSet::new(count);

        for (_, instruction) in flow.live_code(snapshot) {
            for access in aliases.accesses(snapshot, instruction) {
                if access.usage.may_write() {
                    writes.push((access.class, instruction.position));
                }
                if snapshot.behaviour(instruction).side_effect != SideEffect::Atomic {
                    plainly_accessed.insert(access.class);
                }
            }
        }

        Self { writers: Lists::new(count, writes.iter().copied()), plainly_accessed, ..aliases }
    }

    /// A call is left out, since the hazards are followed into its callee.
    pub fn accesses<'a>(
        &self,
        snapshot: &'a Snapshot,
        instruction: Instruction<'a>,
    ) -> impl Iterator<Item = DirectAccess<'a>> {
        snapshot
            .accesses(instruction)
            .filter_map(|Access { operand, usage, root }| {
                let root = root.filter(|_| usage != OperandUse::Pass)?;
                Some(DirectAccess { operand, usage, root, class: self.of_root(root) })
            })
    }

    pub fn of_root(&self, root: Instruction<'_>) -> AliasClass {
        AliasClass::new(self.classes[root.position].index())
    }

    pub fn writers(&self, class: AliasClass) -> &[Position] {
        self.writers.of(class)
    }

    /// Something writes to it, and not every access is atomic.
    pub fn may_race(&self, class: AliasClass) -> bool {
        !self.writers(class).is_empty() && self.plainly_accessed.contains(class)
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

    join_unknown_images(snapshot, flow, &mut classes);
    classes.into_table()
}

/// An image that does not come straight from a descriptor may be any of them.
fn join_unknown_images(snapshot: &Snapshot, flow: &LiveFlow, classes: &mut UnionFind<Position>) {
    let mut roots = Vec::new();

    for (_, instruction) in flow.live_code(snapshot) {
        match instruction.view() {
            View::OpImageTexelPointer(texel) => roots.extend(snapshot.root_of(texel.image())),
            _ if opcodes::is_image_access(instruction.op) => {
                roots.extend(snapshot.accesses(instruction).filter_map(|access| access.root))
            }
            _ => {}
        }
    }

    if let Some(unknown) = roots.iter().find(|root| !snapshot.points_to_descriptor(root.id())) {
        for root in &roots {
            classes.union(unknown.position, root.position);
        }
    }
}
