//! Which blocks can run, and which branches decide whether they do.

use rspirv::spirv::Capability;

use crate::analysis::layout::{BlockIndex, Function};
use crate::analysis::snapshot::Snapshot;
use crate::collections::{DominatorTree, Graph, IndexSet, Lists};
use crate::ir::views::{AnyConditional, OpBranchConditional, OpFunctionCall, OpSwitch, SwitchCase};
use crate::ir::{Id, Instruction, Position, WordIndex};

/// One way that a branch can go.
#[derive(Clone, Copy, Default)]
pub(super) struct BranchArm {
    pub from: BlockIndex,
    /// The word that names its target.
    pub word: WordIndex,
}

/// Control flow without the edges that a constant condition rules out.
pub(super) struct LiveFlow {
    pub graph: Graph<BlockIndex>,
    pub dominators: DominatorTree<BlockIndex>,
    /// A block that is missing here never ends its function.
    pub post_dominators: DominatorTree<BlockIndex>,
    live: IndexSet<BlockIndex>,
    /// The instructions of the live blocks, less those that have no semantics.
    live_code: Vec<(BlockIndex, Position)>,
    control_dependences: Lists<BlockIndex, BranchArm>,
    conditional: IndexSet<BlockIndex>,
}

impl LiveFlow {
    pub fn new(snapshot: &Snapshot) -> Self {
        let edges = snapshot
            .blocks()
            .indices()
            .flat_map(|from| possible_arms(snapshot, from).map(move |(_, to)| (from, to)));
        let graph = Graph::new(snapshot.blocks().len(), edges.collect());
        let live = find_live_blocks(snapshot, &graph);

        let mut flow = Self {
            dominators: DominatorTree::new(&graph, &snapshot.entry_blocks()),
            post_dominators: DominatorTree::post_dominators(&graph),
            live_code: semantic_code(snapshot, &live),
            live,
            control_dependences: Lists::default(),
            conditional: IndexSet::default(),
            graph,
        };
        flow.control_dependences = flow.find_control_dependences(snapshot);
        flow.conditional = flow.find_conditional_blocks(snapshot);
        flow
    }

    pub fn live_blocks(&self) -> impl Iterator<Item = BlockIndex> {
        self.live.iter()
    }

    pub fn is_live(&self, block: BlockIndex) -> bool {
        self.live.contains(block)
    }

    /// The instructions that can run, each with its block.
    pub fn live_code<'a>(
        &self,
        snapshot: &'a Snapshot,
    ) -> impl Iterator<Item = (BlockIndex, Instruction<'a>)> {
        self.live_code
            .iter()
            .map(|&(block, position)| (block, snapshot.at(position)))
    }

    /// The calls to a function that can run.
    pub fn live_calls<'a>(
        &self,
        snapshot: &'a Snapshot,
        function: Id,
    ) -> impl Iterator<Item = OpFunctionCall<'a>> {
        snapshot.calls_to(function).filter(|call| {
            snapshot
                .block_of(call.position)
                .is_some_and(|block| self.is_live(block))
        })
    }

    /// The arms on which the block is control dependent.
    pub fn control_dependences(&self, block: BlockIndex) -> &[BranchArm] {
        self.control_dependences.of(block)
    }

    /// Some branch, here or in a caller, decides whether the block runs.
    pub fn is_conditional(&self, block: BlockIndex) -> bool {
        self.conditional.contains(block)
    }

    fn find_control_dependences(&self, snapshot: &Snapshot) -> Lists<BlockIndex, BranchArm> {
        let next_post_dominator =
            |&block: &BlockIndex| self.post_dominators.immediate_dominator(block);
        let mut pairs = Vec::new();

        for from in self
            .live_blocks()
            .filter(|&block| self.graph.successors(block).len() > 1)
        {
            let join = next_post_dominator(&from);

            for (word, to) in possible_arms(snapshot, from) {
                let onward = std::iter::successors(Some(to), next_post_dominator);
                let dependent = onward.take_while(|&block| Some(block) != join);
                pairs.extend(dependent.map(|block| (block, BranchArm { from, word })));
            }
        }
        Lists::new(self.graph.node_count(), pairs.iter().copied())
    }

    fn find_conditional_blocks(&self, snapshot: &Snapshot) -> IndexSet<BlockIndex> {
        let mut conditional = IndexSet::new(self.graph.node_count());
        conditional.extend(
            self.graph
                .nodes()
                .filter(|&block| !self.control_dependences(block).is_empty()),
        );

        for index in snapshot.calls().callees_first().into_iter().rev() {
            let function = snapshot.function(index);
            let mut calling_blocks = snapshot
                .calls_to(function.id)
                .filter_map(|call| snapshot.block_of(call.position));

            if calling_blocks.any(|block| conditional.contains(block)) {
                conditional.extend(function.blocks);
            }
        }
        conditional
    }
}

/// The targets that the block's branch can take, each with the word that names it.
fn possible_arms(
    snapshot: &Snapshot,
    block: BlockIndex,
) -> impl Iterator<Item = (WordIndex, BlockIndex)> {
    let branch = snapshot.terminator(block);
    let certain = certain_arm(snapshot, branch);

    branch
        .branch_targets()
        .filter(move |&(word, _)| certain.is_none_or(|certain| certain == word))
        .filter_map(move |(word, label)| Some((word, snapshot.target_from(block, label)?)))
}

/// The arm that a branch on a constant takes.
fn certain_arm(snapshot: &Snapshot, branch: Instruction<'_>) -> Option<WordIndex> {
    let value = snapshot.number(AnyConditional::of(branch)?.selector())?;

    Some(match OpSwitch::of(branch) {
        Some(switch) => {
            let literal = value.words();
            let case = switch.cases().find(|case| case.literal == literal);
            case.map_or(OpSwitch::DEFAULT, SwitchCase::label_word)
        }
        None if value.is_zero() => OpBranchConditional::FALSE_LABEL,
        None => OpBranchConditional::TRUE_LABEL,
    })
}

fn find_live_blocks(snapshot: &Snapshot, graph: &Graph<BlockIndex>) -> IndexSet<BlockIndex> {
    // In a library, any function may be called.
    let is_library = snapshot.declares(Capability::Linkage);
    let roots = snapshot
        .functions()
        .iter()
        .filter(|function| is_library || snapshot.is_entry_point(function.id));

    let mut live = IndexSet::new(graph.node_count());
    let mut pending: Vec<_> = roots.filter_map(Function::entry_block).collect();

    while let Some(block) = pending.pop() {
        if live.insert(block) {
            let calls = snapshot.body(block).filter_map(OpFunctionCall::of);
            pending.extend(graph.successors(block));
            pending.extend(calls.filter_map(|call| snapshot.callee_entry(call)));
        }
    }
    live
}

fn semantic_code(
    snapshot: &Snapshot,
    blocks: &IndexSet<BlockIndex>,
) -> Vec<(BlockIndex, Position)> {
    let mut code = Vec::new();

    for block in blocks.iter() {
        for instruction in snapshot.instructions_of(block) {
            if !snapshot.is_non_semantic(instruction) {
                code.push((block, instruction.position));
            }
        }
    }
    code
}
