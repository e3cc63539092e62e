//! Structured selections, switches, loops and continue constructs, as the validator sees them.

use rspirv::spirv::Op;

use crate::analysis::cache::CacheKey;
use crate::analysis::layout::BlockIndex;
use crate::analysis::snapshot::Snapshot;
use crate::collections::{DominatorTree, Graph, Table, index_type};
use crate::ir::views::OpLoopMerge;

index_type! {
    /// An outer construct comes before those inside it.
    pub struct ConstructIndex;
}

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

impl Construct {
    pub fn is_selection_or_switch(&self) -> bool {
        matches!(self.kind, ConstructKind::Selection | ConstructKind::Switch)
    }

    /// The block is its merge block or its continue target.
    pub fn declares(&self, block: BlockIndex) -> bool {
        self.merge == Some(block) || self.continue_target == Some(block)
    }
}

/// The blocks that a header names in its merge instruction.
#[derive(Clone, Copy, Default)]
struct DeclaredBlocks {
    merge: Option<BlockIndex>,
    continue_target: Option<BlockIndex>,
}

impl DeclaredBlocks {
    fn of(snapshot: &Snapshot, header: BlockIndex) -> Self {
        let Some(declaration) = snapshot.merge_instruction(header) else { return Self::default() };
        let continue_label = OpLoopMerge::of(*declaration).map(OpLoopMerge::continue_target);

        Self {
            merge: snapshot.target_from(header, declaration.merge_block()),
            continue_target: continue_label.and_then(|label| snapshot.target_from(header, label)),
        }
    }
}

pub struct Constructs {
    /// The control-flow graph with an edge added from each header to its merge block and continue
    /// target, so these belong to their construct even when nothing branches to them.
    pub graph: Graph<BlockIndex>,
    /// Structural dominance, which is dominance in that graph.
    pub dominators: DominatorTree<BlockIndex>,
    pub all: Table<ConstructIndex, Construct>,
    around: Table<BlockIndex, Option<ConstructIndex>>,
    headed: Table<BlockIndex, Option<ConstructIndex>>,
}

impl Snapshot {
    #[inline]
    pub fn constructs(&self) -> &Constructs {
        self.cached(CacheKey::Constructs, Constructs::new)
    }
}

impl std::ops::Index<ConstructIndex> for Constructs {
    type Output = Construct;

    fn index(&self, index: ConstructIndex) -> &Construct {
        &self.all[index]
    }
}

impl Constructs {
    /// Those that have a header of their own, which is all but the continue constructs.
    pub fn with_headers(&self) -> impl Iterator<Item = &Construct> {
        self.all
            .iter()
            .filter(|construct| construct.kind != ConstructKind::Continue)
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
        let dominator = self.dominators.immediate_dominator(block)?;
        let construct = &self[self.headed[dominator]?];

        construct.declares(block).then_some(construct)
    }

    /// The blocks of a construct with all that is nested in it, in the order of the module.
    pub fn blocks_of(&self, construct: &Construct) -> Vec<BlockIndex> {
        let mut blocks = Vec::new();
        let mut pending = vec![construct.header];

        while let Some(block) = pending.pop() {
            blocks.push(block);
            let children = self.dominators.children(block).iter();
            pending.extend(children.filter(|&&child| Some(child) != construct.merge));
        }

        blocks.sort_unstable();
        blocks
    }

    fn new(snapshot: &Snapshot) -> Self {
        let graph = structural_graph(snapshot);
        let dominators = DominatorTree::new(&graph, &snapshot.entry_blocks());
        let dominators_first = dominators.pre_order().to_vec();

        let mut constructs = Self {
            around: Table::filled(graph.node_count(), None),
            headed: Table::filled(graph.node_count(), None),
            all: Table::default(),
            graph,
            dominators,
        };

        for block in dominators_first {
            let around = constructs.enter(block);
            constructs.around[block] = around;

            if let Some(kind) = kind_headed_by(snapshot, block) {
                let declared = DeclaredBlocks::of(snapshot, block);
                constructs.headed[block] = Some(constructs.add(kind, block, declared, around));
            }
        }
        constructs
    }

    /// Finds the construct around a block whose dominators have been placed.
    fn enter(&mut self, block: BlockIndex) -> Option<ConstructIndex> {
        let dominator = self.dominators.immediate_dominator(block)?;
        let Some(index) = self.headed[dominator] else { return self.around[dominator] };
        let Construct { header, merge, continue_target, parent, .. } = self.all[index];

        if merge == Some(block) {
            parent
        } else if continue_target == Some(block) {
            let declared = DeclaredBlocks { merge, continue_target };
            Some(self.add(ConstructKind::Continue, header, declared, Some(index)))
        } else {
            Some(index)
        }
    }

    fn add(
        &mut self,
        kind: ConstructKind,
        header: BlockIndex,
        declared: DeclaredBlocks,
        parent: Option<ConstructIndex>,
    ) -> ConstructIndex {
        let index = self.all.next_index();
        let outer = parent.map(|parent| &self[parent]);

        let mut construct = Construct {
            kind,
            header,
            merge: declared.merge,
            continue_target: declared.continue_target,
            parent,
            depth: outer.map_or(1, |outer| outer.depth + 1),
            nearest_loop: outer.and_then(|outer| outer.nearest_loop),
            nearest_switch: outer.and_then(|outer| outer.nearest_switch),
        };
        match kind {
            ConstructKind::Loop | ConstructKind::Continue => {
                construct.nearest_loop = Some(index);
                construct.nearest_switch = None;
            }
            ConstructKind::Switch => construct.nearest_switch = Some(index),
            ConstructKind::Selection => {}
        }

        self.all.push(construct)
    }
}

fn structural_graph(snapshot: &Snapshot) -> Graph<BlockIndex> {
    let cfg = snapshot.cfg();
    let mut edges = Vec::new();

    for block in cfg.nodes() {
        let declared = DeclaredBlocks::of(snapshot, block);
        let successors = cfg.successors(block).iter().copied();
        let targets = successors.chain(declared.merge).chain(declared.continue_target);
        edges.extend(targets.map(|target| (block, target)));
    }
    Graph::new(cfg.node_count(), edges)
}

fn kind_headed_by(snapshot: &Snapshot, block: BlockIndex) -> Option<ConstructKind> {
    let declaration = snapshot.merge_instruction(block)?;

    Some(match (declaration.op, snapshot.terminator(block).op) {
        (Op::LoopMerge, _) => ConstructKind::Loop,
        (_, Op::Switch) => ConstructKind::Switch,
        _ => ConstructKind::Selection,
    })
}
