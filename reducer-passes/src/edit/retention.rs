//! Decides which of the instructions that a chunk tries to remove really go.
//!
//! What stays retains the constructs and calls around it, operands that have no placeholder, and
//! whatever ends its loops. So the search has to find only the instructions that trigger the bug,
//! and not their scaffolding as well.

use rspirv::spirv::Op;
use rustc_hash::FxHashMap;

use super::branches;
use super::change::Edit;
use super::opportunity::Opportunity;
use super::patch::Patch;
use crate::analysis::hazards::HazardSlice;
use crate::analysis::values::DataDependences;
use crate::analysis::{BlockIndex, FunctionIndex, Snapshot};
use crate::collections::{BackwardSlice, IndexSet, Table};
use crate::ir::{Instruction, Position, opcodes};

/// Adds to the patch the removals that nothing prevents, and clears `took_effect` for the others.
pub(super) fn resolve(
    snapshot: &Snapshot,
    chunk: &[Opportunity],
    took_effect: &mut [bool],
    patch: &mut Patch<'_>,
) {
    let Some(retention) = Retention::new(snapshot, chunk, took_effect, patch) else { return };

    for (opportunity, took_effect) in chunk.iter().zip(took_effect) {
        let Some(position) = tried_removal(opportunity) else { continue };
        *took_effect &= retention.removable.contains(position);
        if !*took_effect {
            continue;
        }

        match snapshot.block_of(position) {
            Some(header) if opcodes::is_merge(snapshot.op_at(position)) => {
                patch.extend(branches::collapse(snapshot, header))
            }
            _ => patch.remove(position),
        }
    }
}

/// The indices of the opportunities that take effect, each after the removals that it waits for.
pub(super) fn working_order(
    snapshot: &Snapshot,
    chunk: &[Opportunity],
    fits: &[bool],
    patch: &Patch<'_>,
) -> Vec<usize> {
    let mut order: Vec<usize> = (0..chunk.len()).filter(|&index| fits[index]).collect();
    let Some(mut retention) = Retention::new(snapshot, chunk, fits, patch) else { return order };
    order.retain(|&index| {
        tried_removal(&chunk[index]).is_none_or(|at| retention.removable.contains(at))
    });

    // Taking the removals back from the last shows which of the earlier ones each holds up.
    let mut released_by = Table::filled(snapshot.instruction_count(), 0);
    for &index in order.iter().rev() {
        retention.retain_all(tried_removal(&chunk[index]));
        retention.propagate(|retained| released_by[retained] = index);
    }

    order.sort_by_key(|&index| {
        let release = tried_removal(&chunk[index]).map_or(index, |at| released_by[at]);
        (release, release != index)
    });
    order
}

fn tried_removal(opportunity: &Opportunity) -> Option<Position> {
    match opportunity.edits[..] {
        [Edit::TryRemove(position)] => Some(position),
        _ => None,
    }
}

struct Retention<'a> {
    snapshot: &'a Snapshot,
    /// What the chunk tries to remove, and nothing has retained so far.
    removable: IndexSet<Position>,
    /// Instructions that stay, and whose needs have not been looked at.
    pending: Vec<Position>,
    /// By the merge instruction of a removable loop, the code inside it that feeds loop exits. That
    /// counts as removable while the loop does, or the two would retain each other.
    loop_control: FxHashMap<Position, Vec<Position>>,
    /// Where behaviour has to stay defined, a hazard retains all that it depends on.
    hazard_slice: Option<HazardSlice<'a>>,
    /// What the exits of the retained loops depend on.
    exit_slice: BackwardSlice<DataDependences<'a>>,
    functions_with_code: IndexSet<FunctionIndex>,
}

impl<'a> Retention<'a> {
    /// `None` if the chunk has no removal to try.
    fn new(
        snapshot: &'a Snapshot,
        chunk: &[Opportunity],
        fits: &[bool],
        patch: &Patch<'_>,
    ) -> Option<Self> {
        let fitting = chunk.iter().zip(fits).filter(|&(_, &fits)| fits);
        let mut tried = fitting
            .filter_map(|(opportunity, _)| tried_removal(opportunity))
            .peekable();
        tried.peek()?;

        let mut removable = IndexSet::new(snapshot.instruction_count());
        removable.extend(tried);
        let loop_control = add_loop_control(snapshot, &mut removable);

        let stays =
            |&position: &Position| !removable.contains(position) && !patch.is_removed(position);
        let mut retention = Self {
            snapshot,
            pending: snapshot.positions().iter().rev().filter(stays).collect(),
            removable,
            loop_control,
            hazard_slice: snapshot.policy().keep_defined.then(|| HazardSlice::new(snapshot)),
            exit_slice: BackwardSlice::empty(DataDependences::new(snapshot)),
            functions_with_code: IndexSet::new(snapshot.functions().len()),
        };

        retention.propagate(|_| {});
        Some(retention)
    }

    fn propagate(&mut self, mut visit: impl FnMut(Position)) {
        while let Some(position) = self.pending.pop() {
            visit(position);
            self.retain_needs_of(self.snapshot.at(position));
        }
    }

    fn retain(&mut self, position: Position) {
        if self.removable.remove(position) {
            self.pending.push(position);
        }
    }

    fn retain_all(&mut self, positions: impl IntoIterator<Item = Position>) {
        for position in positions {
            self.retain(position);
        }
    }

    fn retain_needs_of(&mut self, instruction: Instruction<'a>) {
        let Instruction { op, position, .. } = instruction;

        self.retain_operands(instruction);

        if let Some(slice) = &mut self.hazard_slice {
            let needs = slice.extend(position);
            self.retain_all(needs);
        }

        let is_code = opcodes::is_merge(op) || !opcodes::is_structural(op) && !opcodes::is_line(op);
        if is_code && let Some(block) = self.snapshot.block_of(position) {
            self.retain_construct_around(block);
            self.retain_function(self.snapshot.block(block).function);
        }

        if op == Op::LoopMerge {
            self.retain_loop_exits(position);
            let control = self.loop_control.remove(&position).unwrap_or_default();
            self.retain_all(control);
        }
    }

    fn retain_operands(&mut self, user: Instruction<'a>) {
        for (word, id) in user.references() {
            if let Some(definition) = self.snapshot.position_of(id)
                && self.removable.contains(definition)
                && !user.only_mentions(word)
                && (user.is_opaque() || !has_placeholder(self.snapshot, definition))
            {
                self.retain(definition);
            }
        }
    }

    fn retain_construct_around(&mut self, block: BlockIndex) {
        let constructs = self.snapshot.constructs();

        if let Some(around) = constructs.around(block) {
            self.retain_all(self.snapshot.block(constructs[around].header).merge);
        }
    }

    /// Retains the function, and a call to it unless one stays anyway.
    fn retain_function(&mut self, index: FunctionIndex) {
        if !self.functions_with_code.insert(index) {
            return;
        }

        let snapshot = self.snapshot;
        let function = snapshot.function(index);
        self.retain(function.span.start);

        if let Some(first_call) = snapshot.calls().first_call(index)
            && snapshot
                .calls_to(function.id)
                .all(|call| self.removable.contains(call.position))
        {
            self.retain(first_call);
        }
    }

    /// Retains all that ends the loop with this merge instruction.
    fn retain_loop_exits(&mut self, merge: Position) {
        let snapshot = self.snapshot;
        let header = snapshot.block_of(merge);
        let Some(index) = header.and_then(|header| snapshot.loops().headed_by(header)) else {
            return;
        };

        for &branch in snapshot.loop_exits().branches(index) {
            let block = snapshot.block_of(branch);
            self.retain_all(block.and_then(|block| snapshot.block(block).merge));

            let reached = self.exit_slice.extend([branch]);
            self.retain_all(reached.iter().map(|found| found.node));
        }
    }
}

/// Makes removable what feeds loop exits inside the removable loops, and returns it by loop.
fn add_loop_control(
    snapshot: &Snapshot,
    removable: &mut IndexSet<Position>,
) -> FxHashMap<Position, Vec<Position>> {
    let feeds_exit = |&position: &Position| snapshot.loop_exits().depend_on(position);
    let mut by_loop: FxHashMap<_, Vec<_>> = FxHashMap::default();

    for found in &snapshot.loops().all {
        let merge = snapshot.block(found.header).merge;
        let Some(merge) = merge.filter(|&merge| removable.contains(merge)) else { continue };

        for &block in &found.own_blocks {
            let block = snapshot.block(block);
            let selection = block.merge.filter(|_| feeds_exit(&block.terminator));

            for position in block.body().iter().filter(feeds_exit).chain(selection) {
                if removable.insert(position) {
                    by_loop.entry(merge).or_default().push(position);
                }
            }
        }
    }
    by_loop
}

fn has_placeholder(snapshot: &Snapshot, definition: Position) -> bool {
    let of_type = snapshot.at(definition).result_type();
    snapshot.block_of(definition).is_some() && of_type.is_some_and(|id| snapshot.has_zero(id))
}
