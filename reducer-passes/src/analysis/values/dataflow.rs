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

    /// `None` for a label, a function, a type and the like.
    #[inline]
    fn position_of_value(&self, id: Id) -> Option<Position> {
        let value = self.snapshot.definition(id)?;
        (value.result_type().is_some() && value.op != Op::Function).then_some(value.position)
    }

    /// A merge instruction stands for its construct, which depends on the selector of its branch.
    fn selector_of(&self, merge: Instruction<'_>) -> Option<Position> {
        if !opcodes::is_merge(merge.op) {
            return None;
        }

        let header = self.snapshot.block_of(merge.position)?;
        let branch = AnyConditional::of(self.snapshot.terminator(header))?;
        self.position_of_value(branch.selector())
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

        for operand in user.operand_ids() {
            if let Some(value) = self.position_of_value(operand) {
                visit(value);
            }
        }
        if let Some(selector) = self.selector_of(user) {
            visit(selector);
        }

        for root in snapshot.reads(user).filter_map(|read| read.root) {
            if self.read_roots.insert(root.position) {
                snapshot.writers_of(root).iter().copied().for_each(&mut visit);
            }
        }
    }
}
