//! The loop nest: declared loops in shaders, natural loops in functions that declare none.

use super::constructs::{Construct, ConstructIndex, ConstructKind};
use crate::analysis::cache::CacheKey;
use crate::analysis::layout::BlockIndex;
use crate::analysis::snapshot::Snapshot;
use crate::collections::{IndexSet, Span, Table, UnionFind, index_type};
use crate::ir::Position;
use crate::ir::views::OpBranchConditional;

index_type! {
    /// A parent comes before its children.
    pub struct LoopIndex;
}

index_type! {
    /// The place of a loop in a pre-order of the nest.
    struct NestNumber;
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Loop {
    pub header: BlockIndex,
    /// A natural loop has neither a merge block nor a continue target.
    pub merge: Option<BlockIndex>,
    pub continue_target: Option<BlockIndex>,
    /// The block with the back edge, if there is exactly one.
    pub latch: Option<BlockIndex>,
    /// The reachable predecessors of the header that are outside the loop.
    pub entering_blocks: Vec<BlockIndex>,
    /// The only entering block, if it has no other successor.
    pub preheader: Option<BlockIndex>,
    pub parent: Option<LoopIndex>,
    pub children: Vec<LoopIndex>,
    /// 1 for an outermost loop.
    pub depth: usize,
    /// The blocks that are in no inner loop, in the order of the module.
    pub own_blocks: Vec<BlockIndex>,
    /// This loop and those inside it.
    nest: Span<NestNumber>,
}

impl Loop {
    /// Unlike a preheader, this block may have other successors.
    pub fn only_entering_block(&self) -> Option<BlockIndex> {
        only(&self.entering_blocks)
    }
}

pub struct Loops {
    pub all: Table<LoopIndex, Loop>,
    outer_first: Table<NestNumber, LoopIndex>,
    innermost: Table<BlockIndex, Option<LoopIndex>>,
}

impl std::ops::Index<LoopIndex> for Loops {
    type Output = Loop;

    fn index(&self, index: LoopIndex) -> &Loop {
        &self.all[index]
    }
}

impl Snapshot {
    #[inline]
    pub fn loops(&self) -> &Loops {
        self.cached(CacheKey::Loops, Loops::new)
    }

    /// The innermost loop around an instruction.
    pub fn loop_around(&self, position: Position) -> Option<LoopIndex> {
        self.loops().innermost(self.block_of(position)?)
    }

    pub fn is_in_loop(&self, index: LoopIndex, position: Position) -> bool {
        self.block_of(position)
            .is_some_and(|block| self.loops().contains(index, block))
    }

    /// The value of the condition with which this block's conditional branch leaves its loop.
    pub fn leaving_condition(&self, block: BlockIndex) -> Option<bool> {
        let branch = OpBranchConditional::of(self.terminator(block))?;
        let index = self.loops().innermost(block)?;
        let leaves = |label| {
            self.target_from(block, label)
                .is_some_and(|to| !self.loops().contains(index, to))
        };

        let leaves_if_true = leaves(branch.true_label());
        (leaves_if_true != leaves(branch.false_label())).then_some(leaves_if_true)
    }
}

impl Loops {
    pub fn innermost(&self, block: BlockIndex) -> Option<LoopIndex> {
        self.innermost[block]
    }

    /// The loop whose header this block is.
    pub fn headed_by(&self, block: BlockIndex) -> Option<LoopIndex> {
        self.innermost(block).filter(|&index| self[index].header == block)
    }

    /// Takes constant time.
    pub fn contains(&self, index: LoopIndex, block: BlockIndex) -> bool {
        self.innermost(block).is_some_and(|inner| self.encloses(index, inner))
    }

    /// Every loop encloses itself.
    pub fn encloses(&self, outer: LoopIndex, inner: LoopIndex) -> bool {
        self[outer].nest.contains(self[inner].nest.start)
    }

    /// This loop, if there is one, and then those around it.
    pub fn outwards_from(&self, first: Option<LoopIndex>) -> impl Iterator<Item = LoopIndex> {
        std::iter::successors(first, |&index| self[index].parent)
    }

    /// The blocks of a loop and of those inside it, in the order of the module.
    pub fn blocks(&self, index: LoopIndex) -> Vec<BlockIndex> {
        let mut blocks = Vec::new();
        for &inner in self.outer_first.slice(self[index].nest) {
            blocks.extend(&self[inner].own_blocks);
        }

        blocks.sort_unstable();
        blocks
    }

    /// Every loop, after all the loops inside it.
    pub fn inner_first(&self) -> impl Iterator<Item = LoopIndex> {
        self.outer_first.iter().rev().copied()
    }

    fn new(snapshot: &Snapshot) -> Self {
        let mut loops = Self {
            all: Table::default(),
            outer_first: Table::default(),
            innermost: Table::filled(snapshot.blocks().len(), None),
        };

        loops.add_declared(snapshot);
        let natural = loops.add_natural_headers(snapshot);
        loops.fill_natural(snapshot, natural);
        loops.number_nest();

        for (block, innermost) in loops.innermost.entries() {
            if let Some(index) = *innermost {
                loops.all[index].own_blocks.push(block);
            }
        }
        for index in loops.all.indices() {
            loops.classify_predecessors(snapshot, index);
        }
        loops
    }

    fn add_declared(&mut self, snapshot: &Snapshot) {
        let constructs = snapshot.constructs();
        let mut loop_of: Table<ConstructIndex, Option<LoopIndex>> = Table::default();

        for construct in &constructs.all {
            let parent = construct.parent.and_then(|parent| loop_of[parent]);
            if construct.kind != ConstructKind::Loop {
                loop_of.push(parent);
                continue;
            }

            let &Construct { header, merge, continue_target, .. } = construct;
            let index =
                self.all
                    .push(Loop { header, merge, continue_target, parent, ..Loop::default() });
            loop_of.push(Some(index));
        }

        for block in self.innermost.indices() {
            self.innermost[block] =
                constructs.innermost(block).and_then(|construct| loop_of[construct]);
        }
    }

    fn add_natural_headers(&mut self, snapshot: &Snapshot) -> Span<LoopIndex> {
        let mut structured = IndexSet::new(snapshot.functions().len());
        structured.extend(self.all.iter().map(|found| snapshot.block(found.header).function));

        let first = self.all.next_index();
        for &header in snapshot.dominators().pre_order() {
            let is_structured = structured.contains(snapshot.block(header).function);
            if !is_structured && natural_latches(snapshot, header).next().is_some() {
                self.all.push(Loop { header, ..Loop::default() });
            }
        }
        Span::new(first, self.all.next_index())
    }

    /// Walks back from the latches, inner loops first, and steps over each loop that it meets.
    fn fill_natural(&mut self, snapshot: &Snapshot, natural: Span<LoopIndex>) {
        let mut outermost = UnionFind::new(self.all.len());

        for index in natural.iter().rev() {
            let header = self[index].header;
            self.innermost[header] = Some(index);

            let mut pending: Vec<_> = natural_latches(snapshot, header).collect();
            while let Some(mut block) = pending.pop() {
                match self.innermost[block].map(|inner| outermost.find(inner)) {
                    Some(inner) if inner == index => continue,
                    Some(inner) => {
                        outermost.union(inner, index);
                        self.all[inner].parent = Some(index);
                        block = self[inner].header;
                    }
                    None => self.innermost[block] = Some(index),
                }

                let predecessors = snapshot.cfg().predecessors(block).iter();
                pending.extend(predecessors.filter(|&&from| snapshot.is_reachable(from)));
            }
        }
    }

    /// Derives children, depths and nests from the parents.
    fn number_nest(&mut self) {
        let mut sizes = Table::filled(self.all.len(), 1);
        for (index, found) in self.all.entries().rev() {
            if let Some(parent) = found.parent {
                sizes[parent] += sizes[index];
            }
        }

        self.outer_first = Table::filled(self.all.len(), LoopIndex::default());
        let mut next_outermost = NestNumber::default();

        for (index, &size) in sizes.entries() {
            let parent = self[index].parent;
            let start = parent.map_or(next_outermost, |parent| self.next_child_number(parent));

            self.all[index].nest = Span::with_len(start, size);
            self.all[index].depth = parent.map_or(1, |parent| self[parent].depth + 1);
            self.outer_first[start] = index;

            match parent {
                Some(parent) => self.all[parent].children.push(index),
                None => next_outermost = start + size,
            }
        }
    }

    fn next_child_number(&self, parent: LoopIndex) -> NestNumber {
        match self[parent].children.last() {
            Some(&sibling) => self[sibling].nest.end,
            None => self[parent].nest.start + 1,
        }
    }

    /// Finds the latch, the entering blocks and the preheader.
    fn classify_predecessors(&mut self, snapshot: &Snapshot, index: LoopIndex) {
        let cfg = snapshot.cfg();
        let predecessors = cfg.predecessors(self[index].header).iter().copied();
        let (inside, mut outside): (Vec<_>, Vec<_>) =
            predecessors.partition(|&block| self.contains(index, block));
        outside.retain(|&block| snapshot.is_reachable(block));

        let found = &mut self.all[index];
        found.latch = only(&inside);
        found.preheader = only(&outside).filter(|&block| cfg.successors(block).len() == 1);
        found.entering_blocks = outside;
    }
}

fn natural_latches(snapshot: &Snapshot, header: BlockIndex) -> impl Iterator<Item = BlockIndex> {
    let dominators = snapshot.dominators();
    let predecessors = snapshot.cfg().predecessors(header).iter().copied();

    predecessors.filter(move |&block| dominators.dominates(header, block))
}

fn only(blocks: &[BlockIndex]) -> Option<BlockIndex> {
    match *blocks {
        [block] => Some(block),
        _ => None,
    }
}
