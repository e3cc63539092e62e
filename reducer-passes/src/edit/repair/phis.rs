//! Matches the inputs of each phi with the predecessors that its block now has.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use crate::analysis::{BlockIndex, Snapshot};
use crate::collections::IndexSet;
use crate::ir::views::{OpPhi, PhiInput};
use crate::ir::{Id, Tag};

/// A predecessor that stays, with the value that the phi has for it, if any.
pub(super) struct MatchedInput {
    pub value: Option<Id>,
    pub from: BlockIndex,
}

/// Knows where the predecessors that phis name have gone.
pub(super) struct PhiMatcher<'a> {
    before: &'a Snapshot,
    after: &'a Snapshot,
    dead_blocks: &'a IndexSet<BlockIndex>,
    blocks_by_terminator: OnceCell<FxHashMap<Tag, BlockIndex>>,
}

impl<'a> PhiMatcher<'a> {
    pub fn new(
        before: &'a Snapshot,
        after: &'a Snapshot,
        dead_blocks: &'a IndexSet<BlockIndex>,
    ) -> Self {
        Self { before, after, dead_blocks, blocks_by_terminator: OnceCell::new() }
    }

    pub fn inputs(&self, phi: OpPhi<'_>, block: BlockIndex) -> Vec<MatchedInput> {
        let predecessors = self.after.cfg().predecessors(block);
        let place_of = |from: BlockIndex| {
            predecessors
                .binary_search(&from)
                .ok()
                .filter(|_| !self.dead_blocks.contains(from))
        };

        let mut is_matched = vec![false; predecessors.len()];
        let mut inputs = Vec::new();

        for PhiInput { value, parent } in phi.inputs() {
            let by_label = self.after.block_with_label(parent).and_then(place_of);
            let by_terminator = || self.block_with_old_terminator(parent).and_then(place_of);

            if let Some(place) = by_label.or_else(by_terminator)
                && !is_matched[place]
            {
                is_matched[place] = true;
                inputs.push(MatchedInput { value: Some(value), from: predecessors[place] });
            }
        }

        for (&from, is_matched) in predecessors.iter().zip(is_matched) {
            if !is_matched && !self.dead_blocks.contains(from) {
                inputs.push(MatchedInput { value: None, from });
            }
        }
        inputs
    }

    /// The block that now ends with the terminator that this label's block had. Following
    /// terminators spares edits that split, join or move blocks from touching phis.
    fn block_with_old_terminator(&self, label: Id) -> Option<BlockIndex> {
        let terminator = self.before.terminator(self.before.block_with_label(label)?);

        let blocks = self.blocks_by_terminator.get_or_init(|| {
            let with_tag = |block| (self.after.terminator(block).tag, block);
            self.after.blocks().indices().map(with_tag).collect()
        });
        blocks.get(&terminator.tag).copied()
    }
}
