//! Which blocks can run, and which branches decide whether they do.

use rspirv::spirv::Op;

use crate::analysis::{BlockIndex, DominatorTree, Graph, Lists, Snapshot};
use crate::ir::{Instruction, Position};

pub struct Flow {
    /// The control-flow graph without the edges that a constant condition rules out.
    pub graph: Graph,
    is_live: Vec<bool>,
    pub dominators: DominatorTree,
    /// A block that is missing here never ends its function.
    pub post_dominators: DominatorTree,
    /// For each block, the branches and the numbers of their arms on which it is control dependent.
    deciders: Lists<(BlockIndex, usize)>,
    is_conditional: Vec<bool>,
}

impl Flow {
    pub fn new(snapshot: &Snapshot) -> Self {
        let count = snapshot.blocks().len();
        let edges = (0..count).flat_map(|from| arms(snapshot, from).map(move |(_, to)| (from, to)));
        let graph = Graph::new(count, edges.collect());
        let entries = snapshot.entry_blocks();
        let exits: Vec<_> =
            (0..count).filter(|&block| graph.successors(block).is_empty()).collect();
        let mut flow = Self {
            is_live: live_blocks(snapshot, &graph),
            dominators: DominatorTree::new(&graph, &entries),
            post_dominators: DominatorTree::new(&graph.reversed(), &exits),
            graph,
            deciders: Lists::default(),
            is_conditional: Vec::new(),
        };
        flow.deciders = flow.control_dependences(snapshot);
        flow.is_conditional = flow.conditional_blocks(snapshot);
        flow
    }

    pub fn live_blocks(&self) -> impl Iterator<Item = BlockIndex> {
        (0..self.is_live.len()).filter(|&block| self.is_live[block])
    }

    pub fn is_live(&self, block: BlockIndex) -> bool {
        self.is_live[block]
    }

    /// The instructions that can run, each with its block.
    pub fn code<'a>(
        &self,
        snapshot: &'a Snapshot,
    ) -> impl Iterator<Item = (BlockIndex, Instruction<'a>)> {
        self.live_blocks().flat_map(|block| {
            let all = snapshot.range(snapshot.blocks()[block].span.clone());
            all.filter(|&i| !snapshot.is_descriptive(i)).map(move |i| (block, i))
        })
    }

    pub fn runs(&self, snapshot: &Snapshot, position: Position) -> bool {
        snapshot.layout().block_of(position).is_some_and(|block| self.is_live[block])
    }

    pub fn deciders(&self, block: BlockIndex) -> &[(BlockIndex, usize)] {
        self.deciders.of(block)
    }

    /// Some branch, here or in a caller, decides whether the block runs.
    pub fn is_conditional(&self, block: BlockIndex) -> bool {
        self.is_conditional[block]
    }

    fn control_dependences(&self, snapshot: &Snapshot) -> Lists<(BlockIndex, usize)> {
        let mut pairs = Vec::new();
        for from in self.live_blocks().filter(|&block| self.graph.successors(block).len() > 1) {
            let join = self.post_dominators.immediate_dominator(from);
            for (arm, to) in arms(snapshot, from) {
                let chain = std::iter::successors(Some(to), |&block| {
                    self.post_dominators.immediate_dominator(block)
                });
                let decided = chain.take_while(|&block| Some(block) != join);
                pairs.extend(decided.map(|block| (block, (from, arm))));
            }
        }
        Lists::new(self.is_live.len(), pairs.iter().copied())
    }

    fn conditional_blocks(&self, snapshot: &Snapshot) -> Vec<bool> {
        let mut is_conditional: Vec<_> =
            (0..self.is_live.len()).map(|block| !self.deciders(block).is_empty()).collect();
        let callers_first = snapshot.calls().graph.post_order(0..snapshot.functions().len());
        for function in callers_first.into_iter().rev().map(|index| &snapshot.functions()[index]) {
            let mut calls = snapshot
                .calls_to(function.id)
                .filter_map(|i| snapshot.layout().block_of(i.position));
            if calls.any(|block| is_conditional[block]) {
                is_conditional[function.blocks.clone()].fill(true);
            }
        }
        is_conditional
    }
}

/// The arms that the block's branch can take, by the word that names them.
fn arms(snapshot: &Snapshot, block: BlockIndex) -> impl Iterator<Item = (usize, BlockIndex)> {
    let branch = snapshot.terminator(block);
    let only = snapshot.number(branch.word(1)).and_then(|value| match branch.op {
        Op::BranchConditional => Some(if value.bits == 0 { 3 } else { 2 }),
        Op::Switch => {
            let literal = value.words();
            let mut cases = branch.targets().skip(1).map(|(word, _)| word);
            Some(cases.find(|&word| branch.words[..word].ends_with(&literal)).unwrap_or(2))
        }
        _ => None,
    });
    let taken = branch.targets().filter(move |&(word, _)| only.is_none_or(|only| only == word));
    taken.filter_map(move |(word, label)| Some((word, snapshot.target_from(block, label)?)))
}

/// In a library, any function may be called.
fn live_blocks(snapshot: &Snapshot, graph: &Graph) -> Vec<bool> {
    let is_library = snapshot.declares(rspirv::spirv::Capability::Linkage);
    let roots = snapshot.functions().iter().filter(|f| is_library || snapshot.is_entry_point(f.id));
    let mut pending: Vec<_> = roots.filter_map(|function| function.blocks.clone().next()).collect();
    let mut is_live = vec![false; graph.node_count()];
    while let Some(block) = pending.pop() {
        if std::mem::replace(&mut is_live[block], true) {
            continue;
        }
        pending.extend(graph.successors(block));
        let code = snapshot.range(snapshot.blocks()[block].body());
        let callees = code
            .filter(|instruction| instruction.op == Op::FunctionCall)
            .filter_map(|call| snapshot.function_with_id(call.word(3)));
        pending.extend(
            callees.filter_map(|callee| snapshot.functions()[callee].blocks.clone().next()),
        );
    }
    is_live
}
