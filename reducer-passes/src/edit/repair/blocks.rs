//! Finds the blocks that an edit cut off.

use crate::analysis::Snapshot;

/// For each block, whether it has to go. Declared merge blocks and continue targets stay, and so do
/// blocks that were unreachable already, unless they lead to one that goes.
pub(super) fn cut_off(before: &Snapshot, after: &Snapshot) -> Vec<bool> {
    let constructs = after.constructs();
    let is_cut_off = |block: usize| {
        let was_unreachable = before
            .block_with_label(after.blocks()[block].label)
            .is_some_and(|old| !before.constructs().dominators.is_reachable(old));
        let mut labels = after
            .range(after.blocks()[block].tail()..after.blocks()[block].span.end)
            .flat_map(|i| i.operands());
        !was_unreachable
            || labels.any(|(_, id)| {
                after.position_of(id).is_none() && before.block_with_label(id).is_some()
            })
    };
    let mut dead = vec![false; after.blocks().len()];
    let unreachable = (0..dead.len()).filter(|&block| !constructs.dominators.is_reachable(block));
    let mut pending: Vec<_> = unreachable.filter(|&block| is_cut_off(block)).collect();
    while let Some(block) = pending.pop() {
        if !std::mem::replace(&mut dead[block], true) {
            pending.extend(constructs.graph.predecessors(block));
        }
    }
    dead
}
