//! A linear order of the reachable code in which only back edges go backwards and each loop is one
//! stretch. "Is there a store between here and there?" then becomes a binary search.

use super::loop_nest::LoopIndex;
use crate::analysis::cache::CacheKey;
use crate::analysis::layout::{BlockIndex, FunctionIndex};
use crate::analysis::snapshot::Snapshot;
use crate::collections::{Ancestors, Idx, IndexSet, Lists, Span, Table, index_type};
use crate::ir::{Instruction, Position};

index_type! {
    /// The place of an instruction in the schedule.
    pub struct ProgramPoint;
}

impl ProgramPoint {
    /// Later than any instruction.
    pub const END: Self = Self(u32::MAX);
}

/// A way out of a loop.
#[derive(Clone, Copy, Debug)]
pub struct ExitEdge {
    pub from: BlockIndex,
    /// `None` if the block ends the function.
    pub to: Option<BlockIndex>,
}

#[derive(Clone, Copy)]
enum ExitEdges {
    None,
    One(ExitEdge),
    Several,
}

pub struct Schedule {
    pub order: Vec<BlockIndex>,
    starts: Table<BlockIndex, Option<ProgramPoint>>,
    spans: Table<LoopIndex, Span<ProgramPoint>>,
    nest: Ancestors<LoopIndex>,
    exits: Table<LoopIndex, ExitEdges>,
    /// The functions with a cycle that is no loop. For them, the order promises nothing.
    irreducible: IndexSet<FunctionIndex>,
}

impl Snapshot {
    #[inline]
    pub fn schedule(&self) -> &Schedule {
        self.cached(CacheKey::Schedule, Schedule::new)
    }

    /// The reachable instructions, in the order of the schedule.
    pub fn scheduled(&self) -> impl DoubleEndedIterator<Item = Instruction<'_>> {
        self.schedule()
            .order
            .iter()
            .flat_map(|&block| self.instructions_of(block))
    }

    pub fn scheduled_with_points(&self) -> impl Iterator<Item = (ProgramPoint, Instruction<'_>)> {
        (0..).map(ProgramPoint::new).zip(self.scheduled())
    }

    /// `None` outside the reachable blocks.
    pub fn point_of(&self, position: Position) -> Option<ProgramPoint> {
        let block = self.block_of(position)?;
        let offset = position - self.block(block).start();

        Some(self.schedule().starts[block]? + offset)
    }

    /// Every cycle in the block's function is a loop.
    pub fn has_reducible_flow(&self, block: BlockIndex) -> bool {
        !self.schedule().irreducible.contains(self.block(block).function)
    }

    /// The outermost loop that holds the instruction but not `point`.
    pub fn outermost_loop_without(
        &self,
        position: Position,
        point: ProgramPoint,
    ) -> Option<LoopIndex> {
        let schedule = self.schedule();
        let excludes = |index| !schedule.span(index).contains(point);

        let innermost = self.loop_around(position).filter(|&index| excludes(index))?;
        Some(schedule.nest.highest_where(innermost, excludes))
    }
}

impl Schedule {
    /// Empty for a loop that is never reached.
    pub fn span(&self, index: LoopIndex) -> Span<ProgramPoint> {
        self.spans[index]
    }

    pub fn only_exit(&self, index: LoopIndex) -> Option<ExitEdge> {
        match self.exits[index] {
            ExitEdges::One(exit) => Some(exit),
            ExitEdges::None | ExitEdges::Several => None,
        }
    }

    fn new(snapshot: &Snapshot) -> Self {
        let loops = &snapshot.loops().all;
        let mut schedule = Self {
            order: Vec::new(),
            starts: Table::filled(snapshot.blocks().len(), None),
            spans: Table::filled(loops.len(), Span::default()),
            nest: Ancestors::new(loops.len()),
            exits: Table::filled(loops.len(), ExitEdges::None),
            irreducible: IndexSet::new(snapshot.functions().len()),
        };

        for (index, found) in loops.entries() {
            if let Some(parent) = found.parent {
                schedule.nest.set_parent(index, parent);
            }
        }
        schedule.place_blocks(snapshot);
        schedule.find_irreducible_functions(snapshot);
        schedule.find_exits(snapshot);
        schedule
    }

    /// Takes the reverse post-order, and pulls the blocks of each loop up to its header.
    fn place_blocks(&mut self, snapshot: &Snapshot) {
        let loops = snapshot.loops();
        let top_level = loops.all.next_index();

        // A header stands for its whole loop among the members of the level around it.
        let level_of = |block| {
            let around = loops
                .headed_by(block)
                .map_or(loops.innermost(block), |own| loops[own].parent);
            around.unwrap_or(top_level)
        };
        let post_order = snapshot.cfg().post_order(snapshot.entry_blocks().into_iter().rev());
        let by_level = post_order.iter().rev().map(|&block| (level_of(block), block));
        let members = Lists::new(loops.all.len() + 1, by_level);

        let mut now = ProgramPoint::default();
        let mut stack = vec![(top_level, members.of(top_level).iter())];
        while let Some((level, rest)) = stack.last_mut() {
            let Some(&block) = rest.next() else {
                if *level != top_level {
                    self.spans[*level].end = now;
                }
                stack.pop();
                continue;
            };

            if let Some(inner) = loops.headed_by(block) {
                self.spans[inner].start = now;
                stack.push((inner, members.of(inner).iter()));
            }
            self.order.push(block);
            self.starts[block] = Some(now);
            now = now + snapshot.block(block).span.len();
        }
    }

    fn find_irreducible_functions(&mut self, snapshot: &Snapshot) {
        let loops = snapshot.loops();

        for &from in &self.order {
            for &to in snapshot.cfg().successors(from) {
                let is_forward = self.starts[to] > self.starts[from];
                let is_back_edge =
                    || loops.headed_by(to).is_some_and(|index| loops.contains(index, from));
                if !is_forward && !is_back_edge() {
                    self.irreducible.insert(snapshot.block(from).function);
                }
            }
        }
    }

    fn find_exits(&mut self, snapshot: &Snapshot) {
        let loops = snapshot.loops();
        let mut reach = Table::filled(loops.all.len(), BranchReach::NOWHERE);

        for &from in &self.order {
            let Some(index) = loops.innermost(from) else { continue };
            let is_reducible = !self.irreducible.contains(snapshot.block(from).function);

            let successors = snapshot.cfg().successors(from);
            let function_end = successors.is_empty().then_some(None);
            for to in successors.iter().copied().map(Some).chain(function_end) {
                let point = to.and_then(|to| self.starts[to]).unwrap_or(ProgramPoint::END);
                reach[index].include(BranchReach { earliest: point, latest: point });

                if !self.spans[index].contains(point) {
                    self.exits[index] = match self.exits[index] {
                        ExitEdges::None if is_reducible => ExitEdges::One(ExitEdge { from, to }),
                        _ => ExitEdges::Several,
                    };
                }
            }
        }

        // An edge that leaves two loops at once is not the only exit of the outer one.
        for index in loops.inner_first() {
            let Some(parent) = loops[index].parent else { continue };
            let inner = reach[index];

            if inner.earliest < self.spans[parent].start || inner.latest >= self.spans[parent].end {
                self.exits[parent] = ExitEdges::Several;
            }
            reach[parent].include(inner);
        }
    }
}

/// The earliest and latest point to which a loop, or one inside it, can branch.
#[derive(Clone, Copy)]
struct BranchReach {
    earliest: ProgramPoint,
    latest: ProgramPoint,
}

impl BranchReach {
    const NOWHERE: Self = Self { earliest: ProgramPoint::END, latest: ProgramPoint(0) };

    fn include(&mut self, other: Self) {
        self.earliest = self.earliest.min(other.earliest);
        self.latest = self.latest.max(other.latest);
    }
}
