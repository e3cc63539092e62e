//! What each instruction is computed from, through its operands and through memory.

use rspirv::spirv::Op;

use crate::analysis::snapshot::Snapshot;
use crate::collections::{DependenceGraph, IndexSet};
use crate::ir::views::AnyConditional;
use crate::ir::{Id, Instruction, Position, opcodes};

/// It leaves out control, and does not enter callees. The graph of the hazards has both.
pub struct DataDependences<'a> {
    snapshot: &'a Snapshot,
    /// Visiting the writers of an object for each of its readers would take quadratic time.
    read_roots: IndexSet<Position>,
}

impl<'a> DataDependences<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Self {
        Self { snapshot, read_roots: IndexSet::new(snapshot.instruction_count()) }
    }

    /// A merge instruction stands for its construct, which depends on the selector of its branch.
    fn selector_of(&self, merge: Instruction<'_>) -> Option<Id> {
        if !opcodes::is_merge(merge.op) {
            return None;
        }

        let header = self.snapshot.block_of(merge.position)?;
        AnyConditional::of(self.snapshot.terminator(header)).map(AnyConditional::selector)
    }
}

impl DependenceGraph for DataDependences<'_> {
    type Node = Position;

    fn node_count(&self) -> usize {
        self.snapshot.instruction_count()
    }

    fn visit_causes(&mut self, position: Position, mut visit: impl FnMut(Position)) {
        let snapshot = self.snapshot;
        let user = snapshot.at(position);

        let operands = user.operand_ids().chain(self.selector_of(user));
        for value in operands.filter_map(|id| snapshot.definition(id)) {
            if value.result_type().is_some() && value.op != Op::Function {
                visit(value.position);
            }
        }

        let reads = snapshot.accesses(user).filter(|access| access.usage.may_read());
        for root in reads.filter_map(|access| access.root) {
            if self.read_roots.insert(root.position) {
                snapshot.writers_of(root).iter().copied().for_each(&mut visit);
            }
        }
    }
}
