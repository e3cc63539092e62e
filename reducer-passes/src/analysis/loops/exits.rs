//! Finds the instructions that decide when loops end. Changing one can make a loop endless.

use crate::analysis::cache::CacheKey;
use crate::analysis::cfg::LoopIndex;
use crate::analysis::layout::BlockIndex;
use crate::analysis::snapshot::Snapshot;
use crate::analysis::values::DataDependences;
use crate::collections::{BackwardSlice, IndexSet, Lists, Table};
use crate::ir::Position;
use crate::ir::views::OpBranchConditional;

pub struct LoopExits {
    branches: Lists<LoopIndex, Position>,
    /// The backward slice of all those branches.
    slice: IndexSet<Position>,
}

impl Snapshot {
    pub fn loop_exits(&self) -> &LoopExits {
        self.cached(CacheKey::LoopExits, LoopExits::new)
    }

    /// The block runs in every iteration, and its condition is the constant that leaves the loop.
    pub fn always_leaves(&self, block: BlockIndex) -> bool {
        let branch = OpBranchConditional::of(self.terminator(block));
        let Some(condition) = branch.and_then(|branch| self.number(branch.condition())) else {
            return false;
        };

        let constructs = self.constructs();
        let is_in_selection = constructs
            .around(block)
            .is_some_and(|around| constructs[around].is_selection_or_switch());
        let is_header = self.loops().headed_by(block).is_some();

        (is_header || !is_in_selection) && self.leaving_condition(block) == Some(condition.is_one())
    }
}

impl LoopExits {
    /// The branches that decide whether the loop is left.
    pub fn branches(&self, index: LoopIndex) -> &[Position] {
        self.branches.of(index)
    }

    /// The instruction is, or feeds, a branch that decides whether some loop is left.
    pub fn depend_on(&self, position: Position) -> bool {
        self.slice.contains(position)
    }

    fn new(snapshot: &Snapshot) -> Self {
        let branches = exit_branches(snapshot);

        let criteria = branches.iter().map(|&(_, branch)| branch);
        let slice = BackwardSlice::of(DataDependences::new(snapshot), criteria);

        Self { branches: Lists::new(snapshot.loops().all.len(), branches.iter().copied()), slice }
    }
}

/// The branches that leave a loop, and the headers of the selections around them.
fn exit_branches(snapshot: &Snapshot) -> Vec<(LoopIndex, Position)> {
    let constructs = snapshot.constructs();
    let mut seen_selections = IndexSet::new(constructs.all.len());
    let mut branches = Vec::new();

    for (index, block) in exiting_blocks(snapshot) {
        branches.push((index, snapshot.block(block).terminator));

        let mut around = constructs.innermost(block);
        while let Some(selection) = around
            && constructs[selection].is_selection_or_switch()
            && seen_selections.insert(selection)
        {
            branches.push((index, snapshot.block(constructs[selection].header).terminator));
            around = constructs[selection].parent;
        }
    }
    branches
}

/// The reachable blocks that leave their innermost loop, in the order of the module.
fn exiting_blocks(snapshot: &Snapshot) -> Vec<(LoopIndex, BlockIndex)> {
    let loops = snapshot.loops();
    let blocks_in_loops = || {
        snapshot
            .blocks()
            .indices()
            .filter_map(|block| Some((loops.innermost(block)?, block)))
    };

    // A loop that always leaves by a constant condition ends whatever its other exits do.
    let mut certain_exits = Table::filled(loops.all.len(), None);
    for (index, block) in blocks_in_loops().filter(|&(_, block)| snapshot.always_leaves(block)) {
        certain_exits[index] = Some(block);
    }

    let matters = |&(index, block): &(LoopIndex, BlockIndex)| {
        let successors = snapshot.cfg().successors(block);
        let leaves =
            successors.is_empty() || successors.iter().any(|&to| !loops.contains(index, to));

        leaves
            && snapshot.is_reachable(block)
            && certain_exits[index].is_none_or(|certain| certain == block)
    };
    blocks_in_loops().filter(matters).collect()
}
