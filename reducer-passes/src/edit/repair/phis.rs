//! Gives each phi one input for each predecessor.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use crate::analysis::{BlockIndex, Snapshot};
use crate::ir::{Id, Instruction, Tag};

/// Knows where the predecessors that phis name have gone.
pub(super) struct Predecessors<'a> {
    before: &'a Snapshot,
    after: &'a Snapshot,
    dead: &'a [bool],
    by_terminator: OnceCell<FxHashMap<Tag, BlockIndex>>,
}

impl<'a> Predecessors<'a> {
    pub fn new(before: &'a Snapshot, after: &'a Snapshot, dead: &'a [bool]) -> Self {
        Self { before, after, dead, by_terminator: OnceCell::new() }
    }

    /// Each predecessor that stays, with the value that the phi has for it, if any.
    pub fn inputs(&self, phi: Instruction<'_>, block: BlockIndex) -> Vec<(Option<Id>, BlockIndex)> {
        let predecessors = self.after.cfg().predecessors(block);
        let is_predecessor =
            |from: &BlockIndex| predecessors.binary_search(from).is_ok() && !self.dead[*from];
        let mut covered = vec![false; predecessors.len()];
        let mut inputs = Vec::new();
        for (value, label) in phi.phi_inputs() {
            let named = self.after.block_with_label(label).filter(is_predecessor);
            if let Some(from) = named.or_else(|| self.heir_of(label).filter(is_predecessor))
                && let Ok(index) = predecessors.binary_search(&from)
                && !std::mem::replace(&mut covered[index], true)
            {
                inputs.push((Some(value), from));
            }
        }
        let added = predecessors
            .iter()
            .zip(covered)
            .filter(|&(&from, covered)| !covered && !self.dead[from]);
        inputs.extend(added.map(|(&from, _)| (None, from)));
        inputs
    }

    /// The block that now ends with the terminator that this label's block had. Following
    /// terminators spares edits that split, join or move blocks from touching phis.
    fn heir_of(&self, label: Id) -> Option<BlockIndex> {
        let tag = self.before.terminator(self.before.block_with_label(label)?).tag;
        let index = || {
            (0..self.dead.len()).map(|block| (self.after.terminator(block).tag, block)).collect()
        };
        self.by_terminator.get_or_init(index).get(&tag).copied()
    }
}
