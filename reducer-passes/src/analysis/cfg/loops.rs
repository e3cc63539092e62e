//! The loop nest: declared loops in shaders, natural loops in functions that declare none.

use std::ops::Range;

use crate::analysis::{BlockIndex, ConstructKind, Snapshot, representative};

pub type LoopIndex = usize;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Loop {
    pub header: BlockIndex,
    /// A natural loop has neither a merge block nor a continue target.
    pub merge: Option<BlockIndex>,
    pub continue_target: Option<BlockIndex>,
    /// The block with the back edge, if there is exactly one.
    pub latch: Option<BlockIndex>,
    /// The only reachable predecessor outside the loop, if it has no other successor.
    pub preheader: Option<BlockIndex>,
    pub parent: Option<LoopIndex>,
    pub children: Vec<LoopIndex>,
    /// 1 for an outermost loop.
    pub depth: usize,
    /// This loop and those inside it, as indices into `Loops::outer_first`.
    nest: Range<usize>,
    /// The blocks that are in no inner loop.
    own_blocks: Vec<BlockIndex>,
}

pub struct Loops {
    /// A parent comes before its children.
    pub all: Vec<Loop>,
    outer_first: Vec<LoopIndex>,
    innermost: Vec<Option<LoopIndex>>,
}

impl Loops {
    pub(in crate::analysis) fn new(snapshot: &Snapshot) -> Self {
        let innermost = vec![None; snapshot.blocks().len()];
        let mut loops = Self { all: Vec::new(), outer_first: Vec::new(), innermost };
        loops.add_declared(snapshot);
        loops.add_natural(snapshot);
        loops.link();
        for index in 0..loops.all.len() {
            (loops.all[index].latch, loops.all[index].preheader) = loops.entrances(snapshot, index);
        }
        loops
    }

    pub fn innermost(&self, block: BlockIndex) -> Option<LoopIndex> {
        self.innermost[block]
    }

    /// Takes constant time.
    pub fn contains(&self, index: LoopIndex, block: BlockIndex) -> bool {
        self.innermost[block]
            .is_some_and(|inner| self.all[index].nest.contains(&self.all[inner].nest.start))
    }

    /// The blocks of a loop and of those inside it, in the order of the module.
    pub fn blocks(&self, index: LoopIndex) -> Vec<BlockIndex> {
        let nest = &self.outer_first[self.all[index].nest.clone()];
        let mut blocks: Vec<_> =
            nest.iter().flat_map(|&inner| &self.all[inner].own_blocks).copied().collect();
        blocks.sort_unstable();
        blocks
    }

    /// The blocks of a loop that are in no inner loop, in the order of the module.
    pub fn own_blocks(&self, index: LoopIndex) -> &[BlockIndex] {
        &self.all[index].own_blocks
    }

    /// Every loop, after all the loops inside it.
    pub fn inner_first(&self) -> impl Iterator<Item = LoopIndex> {
        self.outer_first.iter().rev().copied()
    }

    fn add_declared(&mut self, snapshot: &Snapshot) {
        let constructs = snapshot.constructs();
        let mut loop_of: Vec<Option<LoopIndex>> = Vec::with_capacity(constructs.all.len());
        for construct in &constructs.all {
            let parent = construct.parent.and_then(|parent| loop_of[parent]);
            if construct.kind != ConstructKind::Loop {
                loop_of.push(parent);
                continue;
            }
            loop_of.push(Some(self.all.len()));
            let (header, merge, continue_target) =
                (construct.header, construct.merge, construct.continue_target);
            self.all.push(Loop { header, merge, continue_target, parent, ..Loop::default() });
        }
        for (block, innermost) in self.innermost.iter_mut().enumerate() {
            *innermost = constructs.innermost(block).and_then(|construct| loop_of[construct]);
        }
    }

    fn add_natural(&mut self, snapshot: &Snapshot) {
        let (cfg, dominators) = (snapshot.cfg(), snapshot.dominators());
        let mut is_structured = vec![false; snapshot.functions().len()];
        self.all
            .iter()
            .for_each(|found| is_structured[snapshot.blocks()[found.header].function] = true);
        let latches = |header| {
            let predecessors = cfg.predecessors(header).iter().copied();
            predecessors.filter(move |&block| dominators.dominates(header, block))
        };
        let first = self.all.len();
        for &header in dominators.pre_order() {
            if !is_structured[snapshot.blocks()[header].function]
                && latches(header).next().is_some()
            {
                self.all.push(Loop { header, ..Loop::default() });
            }
        }
        // Walks back from the latches, inner loops first, and steps over each loop that it meets.
        let mut outermost: Vec<LoopIndex> = (0..self.all.len()).collect();
        for index in (first..self.all.len()).rev() {
            let header = self.all[index].header;
            self.innermost[header] = Some(index);
            let mut pending: Vec<_> = latches(header).collect();
            while let Some(mut block) = pending.pop() {
                if let Some(inner) = self.innermost[block] {
                    let inner = representative(&mut outermost, inner);
                    if inner == index {
                        continue;
                    }
                    (outermost[inner], self.all[inner].parent) = (index, Some(index));
                    block = self.all[inner].header;
                } else {
                    self.innermost[block] = Some(index);
                }
                pending.extend(
                    cfg.predecessors(block).iter().filter(|&&from| dominators.is_reachable(from)),
                );
            }
        }
    }

    /// Derives children, depths and nests from the parents.
    fn link(&mut self) {
        let mut sizes = vec![1; self.all.len()];
        for index in (0..self.all.len()).rev() {
            if let Some(parent) = self.all[index].parent {
                sizes[parent] += sizes[index];
            }
        }
        self.outer_first = vec![0; self.all.len()];
        let mut next_outermost = 0;
        for (index, &size) in sizes.iter().enumerate() {
            let (start, depth) = match self.all[index].parent {
                None => (next_outermost, 1),
                Some(parent) => {
                    let sibling =
                        self.all[parent].children.last().map(|&last| self.all[last].nest.end);
                    self.all[parent].children.push(index);
                    (sibling.unwrap_or(self.all[parent].nest.start + 1), self.all[parent].depth + 1)
                }
            };
            next_outermost = next_outermost.max(start + size);
            (self.all[index].nest, self.all[index].depth) = (start..start + size, depth);
            self.outer_first[start] = index;
        }
        for (block, innermost) in self.innermost.iter().enumerate() {
            innermost.inspect(|&index| self.all[index].own_blocks.push(block));
        }
    }

    /// The latch and the preheader.
    fn entrances(
        &self,
        snapshot: &Snapshot,
        index: LoopIndex,
    ) -> (Option<BlockIndex>, Option<BlockIndex>) {
        let predecessors = snapshot.cfg().predecessors(self.all[index].header);
        let (inside, mut outside): (Vec<_>, Vec<_>) =
            predecessors.iter().copied().partition(|&block| self.contains(index, block));
        outside.retain(|&block| snapshot.dominators().is_reachable(block));
        let only = |blocks: &[BlockIndex]| (blocks.len() == 1).then(|| blocks[0]);
        (only(&inside), only(&outside).filter(|&block| snapshot.cfg().successors(block).len() == 1))
    }
}
