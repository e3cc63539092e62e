//! Finds the loops that plainly never end.

use crate::analysis::cache::CacheKey;
use crate::analysis::cfg::LoopIndex;
use crate::analysis::layout::BlockIndex;
use crate::analysis::snapshot::Snapshot;
use crate::analysis::values::folding::{fixed_value, stems_from_undef};
use crate::collections::{IndexSet, Table};
use crate::ir::views::{AnyConditional, View};

/// Loops that a branch leads to, even one that is never taken.
#[derive(Default)]
pub struct EndlessLoops {
    /// A block from which no way leads out of its function. An irreducible cycle is in no loop.
    pub first_trap: Option<BlockIndex>,
    /// Those with such a block, if a driver takes each `OpUndef` for the worst.
    pub possible: Vec<LoopIndex>,
}

impl Snapshot {
    pub fn endless_loops(&self) -> &EndlessLoops {
        self.cached(CacheKey::EndlessLoops, EndlessLoops::new)
    }
}

impl EndlessLoops {
    fn new(snapshot: &Snapshot) -> Self {
        if snapshot.loops().all.is_empty() {
            return Self::default();
        }

        let blocks = || snapshot.blocks().indices();
        let only: Table<BlockIndex, _> =
            blocks().map(|block| only_successor(snapshot, block)).collect();
        let certain = traps(snapshot, &only, |_| false);
        let first_trap = certain.first().copied();

        let is_undefined = |block| has_undefined_condition(snapshot, block);
        let at_worst = match blocks().any(is_undefined) {
            true => traps(snapshot, &only, is_undefined),
            false => certain,
        };

        let loops = snapshot.loops();
        let mut seen = IndexSet::new(loops.all.len());
        let around = at_worst.into_iter().filter_map(|block| loops.innermost(block));
        Self { first_trap, possible: around.filter(|&index| seen.insert(index)).collect() }
    }
}

/// The blocks that lead to no end. An `unwilling` one leads to one only if all its successors do.
fn traps(
    snapshot: &Snapshot,
    only: &Table<BlockIndex, Option<BlockIndex>>,
    unwilling: impl Fn(BlockIndex) -> bool,
) -> Vec<BlockIndex> {
    let cfg = snapshot.cfg();
    let may_go = |from: BlockIndex, to| only[from].is_none_or(|only| only == to);

    let mut ending = IndexSet::new(snapshot.blocks().len());
    let mut pending: Vec<_> =
        cfg.nodes().filter(|&block| cfg.successors(block).is_empty()).collect();
    while let Some(block) = pending.pop() {
        let stays =
            unwilling(block) && cfg.successors(block).iter().any(|&to| !ending.contains(to));
        if !stays && ending.insert(block) {
            pending.extend(cfg.predecessors(block).iter().filter(|&&from| may_go(from, block)));
        }
    }

    let is_trap = |&block: &BlockIndex| snapshot.is_reachable(block) && !ending.contains(block);
    cfg.nodes().filter(is_trap).collect()
}

fn has_undefined_condition(snapshot: &Snapshot, block: BlockIndex) -> bool {
    AnyConditional::of(snapshot.terminator(block))
        .is_some_and(|branch| stems_from_undef(snapshot, branch.selector()))
}

/// Where a condition that is always the same sends the block.
fn only_successor(snapshot: &Snapshot, block: BlockIndex) -> Option<BlockIndex> {
    let label = match snapshot.terminator(block).view() {
        View::OpBranchConditional(branch) => {
            match fixed_value(snapshot, branch.condition())?.is_one() {
                true => branch.true_label(),
                false => branch.false_label(),
            }
        }
        View::OpSwitch(switch) => {
            let words = fixed_value(snapshot, switch.selector())?.words();
            let taken = switch.cases().find(|case| *case.literal == *words);
            taken.map_or(switch.default(), |case| case.label)
        }
        _ => return None,
    };
    snapshot.target_from(block, label)
}
