//! The nodes of the program dependence graph.

use super::aliases::AliasClass;
use crate::analysis::layout::BlockIndex;
use crate::analysis::snapshot::Snapshot;
use crate::collections::{Idx, index_type};
use crate::ir::Position;

/// Something about a run of the module that an edit can change.
#[derive(Clone, Copy, Debug)]
pub(super) enum Node {
    /// What an instruction yields, or which way a branch goes.
    Value(Position),
    /// Whether and how often a block runs.
    Execution(BlockIndex),
    /// What some memory holds.
    Contents(AliasClass),
    /// Which parts of some memory are written, and when.
    Writes(AliasClass),
    /// The barriers, the memory model, the size of the workgroup, and the counts of a mesh.
    Synchronisation,
    /// Which outputs are written, and when.
    OutputWrites,
}

index_type! {
    /// A [`Node`], as an index into dense tables.
    pub struct NodeIndex;
}

/// Each of the indices in a node is below the number of instructions.
const INDEXED_KINDS: usize = 4;
const SINGLE_NODES: usize = 2;

impl Node {
    pub fn count(snapshot: &Snapshot) -> usize {
        INDEXED_KINDS * snapshot.instruction_count() + SINGLE_NODES
    }

    pub fn index(self) -> NodeIndex {
        let indexed = |kind: usize, index: usize| SINGLE_NODES + INDEXED_KINDS * index + kind;

        NodeIndex::new(match self {
            Self::Synchronisation => 0,
            Self::OutputWrites => 1,
            Self::Value(position) => indexed(0, position.index()),
            Self::Execution(block) => indexed(1, block.index()),
            Self::Contents(class) => indexed(2, class.index()),
            Self::Writes(class) => indexed(3, class.index()),
        })
    }
}
