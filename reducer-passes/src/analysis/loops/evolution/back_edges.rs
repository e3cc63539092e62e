//! How often a loop runs. Only a loop with one exit, tested in every iteration, has a count.

use std::ops::RangeInclusive;

use rspirv::spirv::Op;

use super::exit_test;
use super::exit_test::LinearOperand;
use super::polynomial::Recurrence;
use super::queries::ScalarEvolution;
use super::tables::{BackEdgeCount, CountedExit};
use crate::analysis::cfg::{ExitEdge, LoopIndex};
use crate::analysis::layout::BlockIndex;
use crate::analysis::snapshot::Snapshot;
use crate::ir::views::{OpBranchConditional, Operator};
use crate::ir::{Id, Position};
use crate::semantics::Comparison;

/// How many parts of a conjunction are searched for a bound.
const MAX_CONDITION_PARTS: usize = 8;

impl<'a> ScalarEvolution<'a> {
    /// A loop for which this has an answer ends, provided that each of its iterations does.
    pub fn back_edge_count(self, index: LoopIndex) -> Option<&'a BackEdgeCount> {
        self.tables.counted_exits[index].as_ref().map(|exit| &exit.back_edges)
    }

    /// How often the body of a loop runs, if that is a constant.
    pub fn trip_count(self, index: LoopIndex) -> Option<u64> {
        let exit = self.tables.counted_exits[index].as_ref()?;
        let found = &self.snapshot.loops()[index];

        let is_in_continue_construct = found.continue_target.is_some_and(|target| {
            target != found.header && self.snapshot.dominators().dominates(target, exit.test)
        });
        let test_follows_body = found.latch == Some(exit.test) || is_in_continue_construct;

        exit.back_edges.as_constant()?.checked_add(test_follows_body.into())
    }

    /// The most back edges that can have been taken when this instruction of the loop runs.
    pub fn last_iteration(self, index: LoopIndex, position: Position) -> Option<u64> {
        let exit = self.tables.counted_exits[index].as_ref()?;
        let dominators = self.snapshot.dominators();

        let follows_test = dominators.immediate_dominator(exit.stay) == Some(exit.test)
            && dominators.dominates(exit.stay, self.snapshot.block_of(position)?);
        Some(exit.back_edges.as_constant()?.saturating_sub(follows_test.into()))
    }

    /// A constant that the number of back edges taken cannot exceed. Unlike a count, this allows
    /// other exits, and a test that is one part of a conjunction.
    pub fn max_back_edges(self, index: LoopIndex) -> Option<u64> {
        let found = &self.snapshot.loops()[index];
        let latch = found.latch?;
        let exact = self.back_edge_count(index).and_then(BackEdgeCount::as_constant);

        found
            .own_blocks
            .iter()
            .filter(|&&block| self.snapshot.dominators().dominates(block, latch))
            .filter_map(|&block| self.bound_from_branch(block, index))
            .chain(exact)
            .min()
    }

    /// The values that an integer can have at this instruction, if it is a constant or grows evenly
    /// in a loop with a constant bound.
    pub fn range_at(self, id: Id, position: Position) -> Option<RangeInclusive<i64>> {
        let value = self.value_at(id, position)?;
        if let Some(constant) = value.as_constant() {
            return Some(constant..=constant);
        }

        let index = self.snapshot.loop_around(position)?;
        let Recurrence { start, step } = self.recurrence(&value, index)?;
        let steps = self
            .last_iteration(index, position)
            .or_else(|| self.max_back_edges(index))?;

        let first = start.as_constant()?;
        let last = after_steps(first, step.as_constant()?, steps)?;
        Some(first.min(last)..=first.max(last))
    }

    pub(super) fn find_counted_exit(self, index: LoopIndex) -> Option<CountedExit> {
        let snapshot = self.snapshot;
        let (test, leave) = deciding_edge(snapshot, index)?;
        let branch = OpBranchConditional::of(snapshot.terminator(test))?;

        let is_always_tested = snapshot.loops().innermost(test) == Some(index)
            && snapshot.dominators().dominates(test, snapshot.loops()[index].latch?);
        if !is_always_tested {
            return None;
        }

        let stays_if = branch.true_label() != snapshot.label(leave);
        let stay_label = if stays_if { branch.true_label() } else { branch.false_label() };

        Some(CountedExit {
            back_edges: self.count_for_condition(branch.condition(), stays_if, index)?,
            test,
            stay: snapshot.target_from(test, stay_label)?,
        })
    }

    fn count_for_condition(
        self,
        mut condition: Id,
        mut stays_if: bool,
        index: LoopIndex,
    ) -> Option<BackEdgeCount> {
        let snapshot = self.snapshot;

        if let Some(negation) = snapshot.defined_by::<Operator>(condition)
            && negation.op == Op::LogicalNot
        {
            condition = negation.left();
            stays_if = !stays_if;
        }

        match snapshot.number(condition) {
            Some(constant) => (constant.is_one() != stays_if).then_some(BackEdgeCount::Constant(0)),
            None => self.count_for_comparison(snapshot.defined_by(condition)?, stays_if, index),
        }
    }

    fn bound_from_branch(self, block: BlockIndex, index: LoopIndex) -> Option<u64> {
        let snapshot = self.snapshot;
        let stays_if = !snapshot.leaving_condition(block)?;
        // With this operator, each of its operands alone can end the loop.
        let joint = if stays_if { Op::LogicalAnd } else { Op::LogicalOr };

        let mut parts = vec![OpBranchConditional::of(snapshot.terminator(block))?.condition()];
        for _ in 0..MAX_CONDITION_PARTS {
            let Some(part) = snapshot.defined_by::<Operator>(parts.pop()?) else { continue };

            if part.op == joint {
                parts.extend(part.arguments().iter());
            } else if let Some(BackEdgeCount::Constant(count)) =
                self.count_for_comparison(part, stays_if, index)
            {
                return Some(count);
            }
        }
        None
    }

    fn count_for_comparison(
        self,
        test: Operator<'_>,
        stays_if: bool,
        index: LoopIndex,
    ) -> Option<BackEdgeCount> {
        let comparison = Comparison::of(test.op)?;
        let comparison = if stays_if { comparison } else { comparison.negated() };

        let linear = |id| {
            let Recurrence { start, step } =
                self.recurrence(&self.value_at(id, test.position)?, index)?;
            Some(LinearOperand { start, step: step.as_constant()? })
        };
        exit_test::iterations_while(comparison, linear(test.left())?, linear(test.right())?)
    }
}

/// `first + step * steps`, unless that overflows.
pub fn after_steps(first: i64, step: i64, steps: u64) -> Option<i64> {
    let progress = step.checked_mul(steps.try_into().ok()?)?;
    first.checked_add(progress)
}

/// The branch that commits to the only exit, as `if (done) break;` does, and its target.
fn deciding_edge(snapshot: &Snapshot, index: LoopIndex) -> Option<(BlockIndex, BlockIndex)> {
    let cfg = snapshot.cfg();
    let ExitEdge { mut from, mut to } = snapshot.schedule().only_exit(index)?;

    while cfg.successors(from).len() < 2 {
        let &[before] = cfg.predecessors(from) else { return None };
        if from == snapshot.loops()[index].header {
            return None;
        }
        to = Some(from);
        from = before;
    }
    Some((from, to?))
}
