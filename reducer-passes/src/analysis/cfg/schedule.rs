//! A linear order of the reachable code in which only back edges go backwards and each loop is one
//! stretch. "Is there a store between here and there?" then becomes a binary search.

use std::ops::Range;

use crate::analysis::{BlockIndex, Lists, LoopIndex, Snapshot};
use crate::ir::Position;

/// The place of an instruction in the schedule.
pub type Time = usize;

/// The only way out of a loop.
#[derive(Clone, Copy, Debug)]
pub struct Exit {
    pub from: BlockIndex,
    /// `None` if the block ends the function.
    pub to: Option<BlockIndex>,
}

pub struct Schedule {
    pub order: Vec<BlockIndex>,
    starts: Vec<Option<Time>>,
    spans: Vec<Range<Time>>,
    /// For each loop an ancestor, so placed that a search through the nest is logarithmic.
    jumps: Vec<LoopIndex>,
    exits: Vec<Option<Exit>>,
    /// For each function, whether all its cycles are loops. If not, the order promises nothing.
    is_regular: Vec<bool>,
}

impl Schedule {
    pub(in crate::analysis) fn new(snapshot: &Snapshot) -> Self {
        let mut schedule = Self {
            order: Vec::new(),
            starts: vec![None; snapshot.blocks().len()],
            spans: vec![0..0; snapshot.loops().all.len()],
            jumps: jumps(snapshot),
            exits: Vec::new(),
            is_regular: vec![true; snapshot.functions().len()],
        };
        schedule.place_blocks(snapshot);
        schedule.check_edges(snapshot);
        schedule.exits = schedule.only_exits(snapshot);
        schedule
    }

    /// Empty for a loop that is never reached.
    pub fn span(&self, index: LoopIndex) -> Range<Time> {
        self.spans[index].clone()
    }

    pub fn only_exit(&self, index: LoopIndex) -> Option<Exit> {
        self.exits[index]
    }

    /// Takes the reverse post-order, and pulls the blocks of each loop up to its header.
    fn place_blocks(&mut self, snapshot: &Snapshot) {
        let loops = snapshot.loops();
        let headed = |block| loops.innermost(block).filter(|&at| loops.all[at].header == block);
        let level = |block| headed(block).map_or(loops.innermost(block), |at| loops.all[at].parent);
        let post_order = snapshot.cfg().post_order(snapshot.entry_blocks().into_iter().rev());
        let top = loops.all.len();
        let levels = post_order.iter().rev().map(|&block| (level(block).unwrap_or(top), block));
        let members = Lists::new(top + 1, levels);
        let (mut now, mut stack) = (0, vec![(top, 0, members.of(top).iter())]);
        while let Some((index, start, rest)) = stack.last_mut() {
            let Some(&block) = rest.next() else {
                if *index != top {
                    self.spans[*index] = *start..now;
                }
                stack.pop();
                continue;
            };
            stack.extend(headed(block).map(|inner| (inner, now, members.of(inner).iter())));
            self.order.push(block);
            self.starts[block] = Some(now);
            now += snapshot.blocks()[block].span.len();
        }
    }

    fn check_edges(&mut self, snapshot: &Snapshot) {
        let loops = snapshot.loops();
        for &from in &self.order {
            let is_back_edge = |to| {
                let index = loops.innermost(to);
                index.is_some_and(|at| loops.all[at].header == to && loops.contains(at, from))
            };
            let mut successors = snapshot.cfg().successors(from).iter();
            if !successors.all(|&to| self.starts[to] > self.starts[from] || is_back_edge(to)) {
                self.is_regular[snapshot.blocks()[from].function] = false;
            }
        }
    }

    fn only_exits(&self, snapshot: &Snapshot) -> Vec<Option<Exit>> {
        let loops = snapshot.loops();
        let mut exits = vec![(0, None); loops.all.len()];
        // The earliest and latest time to which each loop, or one inside it, can branch.
        let mut reach = vec![(Time::MAX, 0); loops.all.len()];
        let widen = |old: (Time, Time), new: (Time, Time)| (old.0.min(new.0), old.1.max(new.1));
        for &from in &self.order {
            let Some(index) = loops.innermost(from) else { continue };
            let successors = snapshot.cfg().successors(from);
            let targets = successors.iter().copied().map(Some);
            for to in targets.chain(successors.is_empty().then_some(None)) {
                let time = to.and_then(|to| self.starts[to]).unwrap_or(Time::MAX);
                reach[index] = widen(reach[index], (time, time));
                if !self.spans[index].contains(&time) {
                    exits[index] = (exits[index].0 + 1, Some(Exit { from, to }));
                }
            }
        }
        for index in loops.inner_first() {
            let Some(parent) = loops.all[index].parent else { continue };
            let ((earliest, latest), span) = (reach[index], &self.spans[parent]);
            if earliest < span.start || latest >= span.end {
                exits[parent].0 += 2;
            }
            reach[parent] = widen(reach[parent], reach[index]);
        }
        let is_regular = |exit: &Exit| self.is_regular[snapshot.blocks()[exit.from].function];
        exits
            .into_iter()
            .map(|(count, exit)| exit.filter(|e| count == 1 && is_regular(e)))
            .collect()
    }
}

/// Myers' skew-binary jump pointers.
fn jumps(snapshot: &Snapshot) -> Vec<LoopIndex> {
    let loops = &snapshot.loops().all;
    let mut jumps: Vec<LoopIndex> = Vec::with_capacity(loops.len());
    for (index, found) in loops.iter().enumerate() {
        jumps.push(found.parent.map_or(index, |parent| {
            let stride = |from: LoopIndex| loops[from].depth - loops[jumps[from]].depth;
            if stride(parent) == stride(jumps[parent]) { jumps[jumps[parent]] } else { parent }
        }));
    }
    jumps
}

impl Snapshot {
    /// `None` outside the reachable blocks.
    pub fn time_of(&self, position: Position) -> Option<Time> {
        let block = self.layout().block_of(position)?;
        Some(self.schedule().starts[block]? + position - self.blocks()[block].span.start)
    }

    /// The reachable instructions, in the order of the schedule.
    pub fn scheduled(&self) -> impl DoubleEndedIterator<Item = crate::ir::Instruction<'_>> {
        let order = self.schedule().order.iter();
        order.flat_map(|&block| self.range(self.blocks()[block].span.clone()))
    }

    /// Every cycle in the block's function is a loop.
    pub fn has_regular_flow(&self, block: BlockIndex) -> bool {
        self.schedule().is_regular[self.blocks()[block].function]
    }

    /// The innermost loop around an instruction.
    pub fn loop_around(&self, position: Position) -> Option<LoopIndex> {
        self.loops().innermost(self.layout().block_of(position)?)
    }

    pub fn is_in_loop(&self, index: LoopIndex, position: Position) -> bool {
        self.layout().block_of(position).is_some_and(|block| self.loops().contains(index, block))
    }

    /// The outermost loop that holds the instruction but not `time`.
    pub fn outermost_loop_without(&self, position: Position, time: Time) -> Option<LoopIndex> {
        let schedule = self.schedule();
        let excludes = |index: &LoopIndex| !schedule.spans[*index].contains(&time);
        let mut index = self.loop_around(position).filter(excludes)?;
        while let Some(parent) = self.loops().all[index].parent.filter(excludes) {
            index = Some(schedule.jumps[index]).filter(excludes).unwrap_or(parent);
        }
        Some(index)
    }

    /// The reachable blocks from which the loop is entered.
    pub fn entrances(&self, index: LoopIndex) -> impl Iterator<Item = BlockIndex> {
        let predecessors = self.cfg().predecessors(self.loops().all[index].header).iter().copied();
        predecessors.filter(move |&block| {
            !self.loops().contains(index, block) && self.dominators().is_reachable(block)
        })
    }

    /// Unlike a preheader, this block may have other successors.
    pub fn only_entrance(&self, index: LoopIndex) -> Option<BlockIndex> {
        let mut entrances = self.entrances(index);
        entrances.next().filter(|_| entrances.next().is_none())
    }
}
