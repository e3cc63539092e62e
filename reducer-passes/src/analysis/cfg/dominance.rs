//! The control-flow graph, and dominance between blocks and between instructions.

use crate::analysis::cache::CacheKey;
use crate::analysis::layout::BlockIndex;
use crate::analysis::snapshot::Snapshot;
use crate::collections::{DominatorTree, Graph};
use crate::ir::Position;

impl Snapshot {
    /// The plain control-flow graph of all functions.
    #[inline]
    pub fn cfg(&self) -> &Graph<BlockIndex> {
        self.cached(CacheKey::Cfg, control_flow_graph)
    }

    #[inline]
    pub fn dominators(&self) -> &DominatorTree<BlockIndex> {
        self.cached(CacheKey::Dominators, |snapshot| {
            DominatorTree::new(snapshot.cfg(), &snapshot.entry_blocks())
        })
    }

    /// A block from which no exit can be reached is not in this tree.
    pub fn post_dominators(&self) -> &DominatorTree<BlockIndex> {
        self.cached(CacheKey::PostDominators, |snapshot| {
            DominatorTree::post_dominators(snapshot.cfg())
        })
    }

    /// Some path leads to the block from the entry of its function.
    #[inline]
    pub fn is_reachable(&self, block: BlockIndex) -> bool {
        self.dominators().is_reachable(block)
    }

    /// Whether every path to `later` passes `earlier` first, in constant time. What is outside
    /// blocks dominates all that follows it, a parameter only within its function.
    pub fn strictly_dominates(&self, earlier: Position, later: Position) -> bool {
        match (self.block_of(earlier), self.block_of(later)) {
            (Some(first), Some(second)) if first != second => {
                self.dominators().dominates(first, second)
            }
            (Some(_), None) => false,
            _ => {
                let is_in_scope =
                    self.is_global(earlier) || self.function_of(earlier) == self.function_of(later);
                earlier < later && is_in_scope
            }
        }
    }

    /// Whether every path from `earlier` to an exit passes `later`, in constant time.
    pub fn strictly_post_dominates(&self, later: Position, earlier: Position) -> bool {
        match (self.block_of(later), self.block_of(earlier)) {
            (Some(second), Some(first)) if first != second => {
                self.post_dominators().dominates(second, first)
            }
            (Some(_), Some(_)) => earlier < later,
            _ => false,
        }
    }
}

fn control_flow_graph(snapshot: &Snapshot) -> Graph<BlockIndex> {
    let mut edges = Vec::new();

    for from in snapshot.blocks().indices() {
        for label in snapshot.terminator(from).branch_labels() {
            if let Some(to) = snapshot.target_from(from, label) {
                edges.push((from, to));
            }
        }
    }
    Graph::new(snapshot.blocks().len(), edges)
}
