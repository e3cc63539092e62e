//! Structured selections, switches, loops and continue constructs, as the validator sees them.

use rspirv::spirv::Op;

use crate::analysis::{BlockIndex, DominatorTree, Graph, Snapshot};

pub type ConstructIndex = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConstructKind {
    Selection,
    Switch,
    Loop,
    /// The part of a loop from its continue target on. Its parent is the loop.
    Continue,
}

#[derive(Clone, Debug)]
pub struct Construct {
    pub kind: ConstructKind,
    /// For a continue construct, these three are those of its loop.
    pub header: BlockIndex,
    pub merge: Option<BlockIndex>,
    pub continue_target: Option<BlockIndex>,
    pub parent: Option<ConstructIndex>,
    /// 1 for an outermost construct.
    pub depth: usize,
    /// The nearest loop or continue construct, which may be this one.
    pub nearest_loop: Option<ConstructIndex>,
    /// The nearest switch inside that loop, which may be this one.
    pub nearest_switch: Option<ConstructIndex>,
}

/// Built on the control-flow graph with an edge added from each header to its merge block and
/// continue target, so these belong to their construct even when nothing branches to them.
pub struct Constructs {
    pub graph: Graph,
    pub dominators: DominatorTree,
    /// Outer constructs come first.
    pub all: Vec<Construct>,
    around: Vec<Option<ConstructIndex>>,
    headed: Vec<Option<ConstructIndex>>,
}

impl Constructs {
    pub(in crate::analysis) fn new(snapshot: &Snapshot) -> Self {
        let count = snapshot.blocks().len();
        let edges = (0..count).flat_map(|block| {
            let (merge, continue_target) = declared_targets(snapshot, block);
            let successors = snapshot.cfg().successors(block).iter().copied();
            successors.chain(merge).chain(continue_target).map(move |to| (block, to))
        });
        let graph = Graph::new(count, edges.collect());
        let dominators = DominatorTree::new(&graph, &snapshot.entry_blocks());
        let order = dominators.pre_order().to_vec();
        let (around, headed) = (vec![None; count], vec![None; count]);
        let mut constructs = Self { graph, dominators, all: Vec::new(), around, headed };
        for block in order {
            constructs.around[block] = constructs.enter(block);
            let Some(declaration) = snapshot.blocks()[block].merge else { continue };
            let kind = match (snapshot.at(declaration).op, snapshot.terminator(block).op) {
                (Op::LoopMerge, _) => ConstructKind::Loop,
                (_, Op::Switch) => ConstructKind::Switch,
                _ => ConstructKind::Selection,
            };
            let (targets, parent) = (declared_targets(snapshot, block), constructs.around[block]);
            constructs.headed[block] = Some(constructs.add(kind, block, targets, parent));
        }
        constructs
    }

    /// The construct whose header this block is.
    pub fn headed_by(&self, block: BlockIndex) -> Option<ConstructIndex> {
        self.headed[block]
    }

    /// The innermost construct that holds the block, other than the one that it heads.
    pub fn around(&self, block: BlockIndex) -> Option<ConstructIndex> {
        self.around[block]
    }

    /// The innermost construct that holds the block. A header is in its own construct.
    pub fn innermost(&self, block: BlockIndex) -> Option<ConstructIndex> {
        self.headed[block].or(self.around[block])
    }

    /// The construct that declares this block as its merge block or continue target.
    pub fn declaring(&self, block: BlockIndex) -> Option<&Construct> {
        let construct = &self.all[self.headed[self.dominators.immediate_dominator(block)?]?];
        [construct.merge, construct.continue_target].contains(&Some(block)).then_some(construct)
    }

    /// The blocks of a construct with all that is nested in it, dominators first.
    pub fn blocks_of(&self, construct: &Construct) -> Vec<BlockIndex> {
        let (mut blocks, mut pending) = (Vec::new(), vec![construct.header]);
        while let Some(block) = pending.pop() {
            blocks.push(block);
            let children = self.dominators.children(block).iter().rev();
            pending.extend(children.filter(|&&child| Some(child) != construct.merge));
        }
        blocks
    }

    /// Finds the construct around a block whose dominators have been placed.
    fn enter(&mut self, block: BlockIndex) -> Option<ConstructIndex> {
        let dominator = self.dominators.immediate_dominator(block)?;
        let Some(index) = self.headed[dominator] else { return self.around[dominator] };
        let Construct { header, merge, continue_target, parent, .. } = self.all[index];
        if merge == Some(block) {
            parent
        } else if continue_target == Some(block) {
            Some(self.add(ConstructKind::Continue, header, (merge, continue_target), Some(index)))
        } else {
            Some(index)
        }
    }

    fn add(
        &mut self,
        kind: ConstructKind,
        header: BlockIndex,
        (merge, continue_target): (Option<BlockIndex>, Option<BlockIndex>),
        parent: Option<ConstructIndex>,
    ) -> ConstructIndex {
        let (index, outer) = (self.all.len(), parent.map(|parent| &self.all[parent]));
        let outer_loop = outer.and_then(|outer| outer.nearest_loop);
        let (nearest_loop, nearest_switch) = match kind {
            ConstructKind::Loop | ConstructKind::Continue => (Some(index), None),
            ConstructKind::Switch => (outer_loop, Some(index)),
            ConstructKind::Selection => (outer_loop, outer.and_then(|outer| outer.nearest_switch)),
        };
        let depth = outer.map_or(1, |outer| outer.depth + 1);
        self.all.push(Construct {
            kind,
            header,
            merge,
            continue_target,
            parent,
            depth,
            nearest_loop,
            nearest_switch,
        });
        index
    }
}

/// The merge block and continue target that a block names.
fn declared_targets(
    snapshot: &Snapshot,
    block: BlockIndex,
) -> (Option<BlockIndex>, Option<BlockIndex>) {
    let Some(position) = snapshot.blocks()[block].merge else { return (None, None) };
    let declaration = snapshot.at(position);
    let target = |index| snapshot.target_from(block, declaration.word(index));
    (target(1), target(2).filter(|_| declaration.op == Op::LoopMerge))
}
