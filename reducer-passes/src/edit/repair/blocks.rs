//! Finds the blocks that an edit cut off.

use rustc_hash::FxHashSet;

use crate::analysis::{BlockIndex, Snapshot};
use crate::collections::{IndexSet, Span};
use crate::ir::{Id, Instruction};

/// The blocks that have to go. Declared merge blocks and continue targets stay, and so do blocks
/// that were unreachable already or are spared, unless they lead to one that goes.
pub(super) fn cut_off(
    before: &Snapshot,
    after: &Snapshot,
    spared: &FxHashSet<Id>,
) -> IndexSet<BlockIndex> {
    let may_stay = |label| was_unreachable(before, label) || spared.contains(&label);
    let constructs = after.constructs();
    let is_cut_off = |&block: &BlockIndex| {
        !constructs.dominators.is_reachable(block)
            && (!may_stay(after.label(block)) || names_deleted_block(before, after, block))
    };

    let mut dead = IndexSet::new(after.blocks().len());
    let mut pending: Vec<_> = after.blocks().indices().filter(is_cut_off).collect();

    while let Some(block) = pending.pop() {
        if dead.insert(block) {
            pending.extend(constructs.graph.predecessors(block));
        }
    }
    dead
}

fn was_unreachable(before: &Snapshot, label: Id) -> bool {
    before
        .block_with_label(label)
        .is_some_and(|block| !before.constructs().dominators.is_reachable(block))
}

fn names_deleted_block(before: &Snapshot, after: &Snapshot, block: BlockIndex) -> bool {
    let block = after.block(block);
    let merge_and_branch = after.range(Span::new(block.tail(), block.span.end));

    merge_and_branch
        .flat_map(Instruction::operand_ids)
        .any(|id| after.position_of(id).is_none() && before.block_with_label(id).is_some())
}
