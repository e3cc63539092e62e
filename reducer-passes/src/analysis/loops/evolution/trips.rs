//! How often a loop runs. Only a loop with one exit, tested in every iteration, has a count.

use rspirv::spirv::Op;

use super::{Evolution, Polynomial};
use crate::analysis::{BlockIndex, Comparison, LoopIndex, Snapshot, steering};
use crate::ir::{Id, Instruction, Position};

/// How often the back edge is taken.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Trips {
    Constant(u64),
    /// `to - from`, but none at all if there is a `guard` and `from guard to` does not hold.
    Distance {
        from: Polynomial,
        to: Polynomial,
        guard: Option<Op>,
    },
}

impl Trips {
    fn as_constant(&self) -> Option<u64> {
        if let &Self::Constant(count) = self { Some(count) } else { None }
    }
}

#[derive(Clone)]
pub(super) struct Count {
    trips: Trips,
    /// The block whose branch decides, and its successor that stays in the loop.
    test: BlockIndex,
    stay: BlockIndex,
}

impl Snapshot {
    /// How often the body of a loop runs, if that is a constant.
    pub fn trip_count(&self, index: LoopIndex) -> Option<u64> {
        let count = self.evolution_tables().loops[index].count.as_ref()?;
        let Trips::Constant(back_edges) = count.trips else { return None };
        let found = &self.loops().all[index];
        let follows_body = found.latch == Some(count.test)
            || found.continue_target.is_some_and(|target| {
                target != found.header && self.dominators().dominates(target, count.test)
            });
        back_edges.checked_add(follows_body.into())
    }
}

impl<'a> Evolution<'a> {
    /// A loop for which this has an answer ends, provided that each of its iterations does.
    pub fn trips(self, index: LoopIndex) -> Option<&'a Trips> {
        self.tables.loops[index].count.as_ref().map(|count| &count.trips)
    }

    /// The most back edges that can have been taken when this instruction of the loop runs.
    pub fn last_iteration(self, index: LoopIndex, position: Position) -> Option<u64> {
        let Count { trips, test, stay } = self.tables.loops[index].count.as_ref()?;
        let Trips::Constant(back_edges) = trips else { return None };
        let dominators = self.snapshot.dominators();
        let follows_test = dominators.immediate_dominator(*stay) == Some(*test)
            && dominators.dominates(*stay, self.snapshot.layout().block_of(position)?);
        Some(back_edges.saturating_sub(follows_test.into()))
    }

    /// A constant that the number of back edges taken cannot exceed. Unlike a count, this allows
    /// other exits, and a test that is one part of a conjunction.
    pub fn most_trips(self, index: LoopIndex) -> Option<u64> {
        const MOST_PARTS: usize = 8;
        let (snapshot, latch) = (self.snapshot, self.snapshot.loops().all[index].latch?);
        let blocks = snapshot.loops().own_blocks(index).iter().copied();
        let tests = blocks.filter(|&block| snapshot.dominators().dominates(block, latch));
        let bounds = tests.filter_map(|block| {
            let stays_if = !steering::leaving_condition(snapshot, block)?;
            let joint = if stays_if { Op::LogicalAnd } else { Op::LogicalOr };
            let mut parts = vec![snapshot.terminator(block).word(1)];
            std::iter::from_fn(|| {
                let part = snapshot.definition(parts.pop()?)?;
                parts.extend(part.words_from(3).iter().filter(|_| part.op == joint));
                Some(part)
            })
            .take(MOST_PARTS)
            .find_map(|part| self.trips_while(part, stays_if, index)?.as_constant())
        });
        bounds.chain(self.trips(index).and_then(Trips::as_constant)).min()
    }

    /// The least and the greatest value that an integer can have at this instruction, if it is a
    /// constant or grows evenly in a loop with a constant count.
    pub fn range_at(self, id: Id, position: Position) -> Option<(i64, i64)> {
        let value = self.value_at(id, position)?;
        if let Some(constant) = value.as_constant() {
            return Some((constant, constant));
        }
        let index = self.snapshot.loop_around(position)?;
        let (offset, step) = self.recurrence(&value, index)?;
        let last = self.last_iteration(index, position).or_else(|| self.most_trips(index))?;
        let first = offset.as_constant()?;
        let end = step.as_constant()?.checked_mul(last.try_into().ok()?)?.checked_add(first)?;
        Some((first.min(end), first.max(end)))
    }

    pub(super) fn count(self, index: LoopIndex) -> Option<Count> {
        let snapshot = self.snapshot;
        let (test, leave) = deciding_edge(snapshot, index)?;
        let branch = snapshot.terminator(test);
        let is_tested_always = snapshot.loops().innermost(test) == Some(index)
            && snapshot.dominators().dominates(test, snapshot.loops().all[index].latch?);
        if branch.op != Op::BranchConditional || !is_tested_always {
            return None;
        }
        let mut stays_if = branch.word(2) != snapshot.blocks()[leave].label;
        let stay = snapshot.target_from(test, branch.word(if stays_if { 2 } else { 3 }))?;
        let mut condition = snapshot.definition(branch.word(1))?;
        if condition.op == Op::LogicalNot {
            (condition, stays_if) = (snapshot.definition(condition.word(3))?, !stays_if);
        }
        let trips = match snapshot.number(condition.word(2)) {
            Some(value) => ((value.bits == 1) != stays_if).then_some(Trips::Constant(0))?,
            None => self.trips_while(condition, stays_if, index)?,
        };
        Some(Count { trips, test, stay })
    }

    fn trips_while(self, test: Instruction<'_>, holds: bool, index: LoopIndex) -> Option<Trips> {
        let side = |word| {
            let (start, step) =
                self.recurrence(&self.value_at(test.word(word), test.position)?, index)?;
            Some(Side { start, step: step.as_constant()? })
        };
        let comparison = Comparison::of(test.op)?;
        let comparison = if holds { comparison } else { comparison.negated() };
        let (left, right) = (side(3)?, side(4)?);
        let gap = right.start.minus(&left.start)?;
        let closing = left.step.wrapping_sub(right.step);
        let (from, to) = (left.start.clone(), right.start.clone());
        match (comparison.accepts, closing) {
            ([true, false, true], _) if gap.as_constant().is_some() => {
                solve_congruence(closing as u64, gap.constant_term() as u64, gap.width)
                    .map(Trips::Constant)
            }
            _ if from.as_constant().and(to.as_constant()).is_some() => {
                comparison.first_failure(&left, &right).map(Trips::Constant)
            }
            ([true, false, true], 1) => Some(Trips::Distance { from, to, guard: None }),
            ([true, false, true], -1) => Some(Trips::Distance { from: to, to: from, guard: None }),
            // One side stands still and the other comes closer by one, so neither can wrap.
            ([true, false, false], 1) | ([false, false, true], -1)
                if left.step == 0 || right.step == 0 =>
            {
                let (from, to) = if closing == 1 { (from, to) } else { (to, from) };
                let less = if comparison.is_signed { Op::SLessThan } else { Op::ULessThan };
                let always = !comparison.is_signed && from.as_constant() == Some(0);
                Some(Trips::Distance { from, to, guard: (!always).then_some(less) })
            }
            _ => None,
        }
    }
}

/// The branch that commits to the only exit, as `if (done) break;` does, and its target.
fn deciding_edge(snapshot: &Snapshot, index: LoopIndex) -> Option<(BlockIndex, BlockIndex)> {
    let (exit, cfg) = (snapshot.schedule().only_exit(index)?, snapshot.cfg());
    let (mut from, mut to) = (exit.from, exit.to);
    while cfg.successors(from).len() < 2 {
        let &[before] = cfg.predecessors(from) else { return None };
        (snapshot.loops().all[index].header != from).then_some(())?;
        (from, to) = (before, Some(from));
    }
    Some((from, to?))
}

/// One operand of the comparison.
struct Side {
    start: Polynomial,
    step: i64,
}

impl Comparison {
    /// The first iteration in which the comparison of two constant recurrences fails. Until a side
    /// wraps it can change only once, so a bisection finds it. It is followed one step further.
    fn first_failure(self, left: &Side, right: &Side) -> Option<u64> {
        let size = 1i128 << left.start.width;
        let lowest = if self.is_signed { -size / 2 } else { 0 };
        let value = |side: &Side, n: u64| {
            let unwrapped = i128::from(side.step).wrapping_mul(n.into());
            let unwrapped = unwrapped.wrapping_add(i128::from(side.start.constant_term()) - lowest);
            unwrapped.rem_euclid(size)
        };
        let first_wrap = |side: &Side| {
            let room = if side.step > 0 { size - 1 - value(side, 0) } else { value(side, 0) };
            let steps = room.checked_div(i128::from(side.step).abs());
            steps.map_or(u64::MAX, |steps| (steps as u64).saturating_add(1))
        };
        let holds = |n| self.holds(value(left, n).cmp(&value(right, n)));
        if !holds(0) {
            return Some(0);
        }
        let (mut passing, mut limit) = (0, first_wrap(left).min(first_wrap(right)));
        while limit - passing > 1 {
            let middle = passing + (limit - passing) / 2;
            *(if holds(middle) { &mut passing } else { &mut limit }) = middle;
        }
        (!holds(limit)).then_some(limit)
    }
}

/// The least `n` with `step * n == gap`, modulo 2 to the power of `width`.
fn solve_congruence(step: u64, gap: u64, width: u32) -> Option<u64> {
    let mask = u64::MAX >> (64 - width);
    let (step, gap) = (step & mask, gap & mask);
    let shift = step.trailing_zeros();
    if gap == 0 || gap.trailing_zeros() < shift {
        return (gap == 0).then_some(0);
    }
    // Each round of Newton's iteration doubles the correct bits of the inverse.
    let odd = step >> shift;
    let inverse = (0..5).fold(odd, |x, _| x.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(x))));
    Some((gap >> shift).wrapping_mul(inverse) & mask >> shift)
}
