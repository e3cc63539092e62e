//! Solves what a loop carries from one iteration to the next.

use super::polynomial::{Atom, Polynomial, Recurrence};
use super::queries::ScalarEvolution;
use super::tables::{BackEdgeCount, EvolutionTables, InductionVariable};
use crate::analysis::cfg::{Loop, LoopIndex};
use crate::analysis::layout::BlockIndex;
use crate::analysis::memory::ReachingDefinition;
use crate::analysis::snapshot::Snapshot;
use crate::ir::Id;

/// How many recurrences may build on one another, as a sum does on a counter.
const MAX_ORDER: usize = 4;
const MAX_INDUCTION_VARIABLES: usize = 4;
const MAX_ENTERING_BLOCKS: usize = 4;

/// A phi of the header, or a variable that the loop writes.
struct LoopCarried {
    atom: Atom,
    initial: Polynomial,
    /// What the next iteration gets.
    next: Polynomial,
}

impl EvolutionTables {
    pub(super) fn with<'a>(&'a self, snapshot: &'a Snapshot) -> ScalarEvolution<'a> {
        ScalarEvolution { snapshot, tables: self }
    }

    /// `variables` are the tracked ones that the loop writes.
    pub(super) fn solve(&mut self, snapshot: &Snapshot, index: LoopIndex, variables: &[Id]) {
        let Some(carried) = self.with(snapshot).loop_carried(index, variables) else { return };

        for _ in 0..MAX_ORDER {
            for item in &carried {
                if !self.solutions.contains_key(&item.atom)
                    && let Some(solution) = self.with(snapshot).solution(item, index)
                {
                    self.add_solution(item, index, solution);
                }
            }
        }

        self.counted_exits[index] = self.with(snapshot).find_counted_exit(index);

        for item in &carried {
            if let Some(value) = self.with(snapshot).final_value(item, index) {
                self.final_values.insert(item.atom, (index, value));
            }
        }
    }

    fn add_solution(&mut self, item: &LoopCarried, index: LoopIndex, solution: Polynomial) {
        let known = &mut self.induction_variables[index];

        if let Some(step) = solution.recurrence(index).and_then(|found| found.step.as_constant())
            && step != 0
            && known.len() < MAX_INDUCTION_VARIABLES
        {
            known.push(InductionVariable { atom: item.atom, initial: item.initial.clone(), step });
        }
        self.solutions.insert(item.atom, (index, solution));
    }
}

impl ScalarEvolution<'_> {
    /// `None` if the loop is too irregular.
    fn loop_carried(self, index: LoopIndex, variables: &[Id]) -> Option<Vec<LoopCarried>> {
        let snapshot = self.snapshot;
        let found = &snapshot.loops()[index];
        let is_regular = found.latch.is_some()
            && snapshot.has_reducible_flow(found.header)
            && found.entering_blocks.len() <= MAX_ENTERING_BLOCKS;
        if !is_regular {
            return None;
        }

        let mut carried = Vec::new();
        for phi in snapshot.phis(found.header) {
            let at_end_of = |block| {
                let input = phi.inputs().find(|input| input.parent == snapshot.label(block))?;
                self.value_at(input.value, snapshot.block(block).terminator)
            };
            carried.extend(self.follow_edges(found, Atom::Value(phi.id()), at_end_of));
        }
        for &variable in variables {
            let atom = snapshot.contents_atom(variable, ReachingDefinition::LoopCarried(index));
            let at_end_of = |block| self.contents_at(variable, snapshot.block(block).terminator);
            carried.extend(self.follow_edges(found, atom, at_end_of));
        }
        Some(carried)
    }

    /// `None` unless all the entering blocks agree on the initial value.
    fn follow_edges(
        self,
        found: &Loop,
        atom: Atom,
        at_end_of: impl Fn(BlockIndex) -> Option<Polynomial>,
    ) -> Option<LoopCarried> {
        let (&first, others) = found.entering_blocks.split_first()?;
        let initial = at_end_of(first)?;
        if others.iter().any(|&other| at_end_of(other).as_ref() != Some(&initial)) {
            return None;
        }

        // An entering block may be the exit of an earlier loop.
        let has_ended = |other| !self.snapshot.loops().contains(other, found.header);
        Some(LoopCarried {
            atom,
            initial: self.with_final_values(initial, has_ended),
            next: at_end_of(found.latch?)?,
        })
    }

    fn solution(self, item: &LoopCarried, index: LoopIndex) -> Option<Polynomial> {
        let current = Polynomial::atom(item.next.width, item.atom);
        let step = self.by_iteration_alone(&item.next.minus(&current)?, index)?;

        item.initial.plus(&step.summed_over(index)?)
    }

    /// The expression, if nothing in it changes during the loop but the iteration count.
    fn by_iteration_alone(self, value: &Polynomial, index: LoopIndex) -> Option<Polynomial> {
        let is_known =
            |atom: Atom| atom.iteration_order(index).is_some() || !self.varies_in(atom, index);
        self.in_iterations(value, index)
            .filter(|value| value.atoms().all(is_known))
    }

    fn final_value(self, item: &LoopCarried, index: LoopIndex) -> Option<Polynomial> {
        let solution = self.tables.solutions.get(&item.atom).map(|(_, solution)| solution);
        let count = self.back_edge_count(index).and_then(BackEdgeCount::as_constant);

        match (count, solution) {
            (Some(0), _) => Some(item.initial.clone()),
            (Some(count), Some(solution)) => at_iteration(solution, index, count),
            // No recurrence, but perhaps a value that each iteration computes afresh.
            (Some(count), None) => {
                at_iteration(&self.by_iteration_alone(&item.next, index)?, index, count - 1)
            }
            (None, solution) => self.after_variable_count(solution?, index),
        }
    }

    fn after_variable_count(self, solution: &Polynomial, index: LoopIndex) -> Option<Polynomial> {
        let Recurrence { start, step } = solution.recurrence(index)?;
        if step.is_zero() {
            return Some(start);
        }

        match self.back_edge_count(index)? {
            BackEdgeCount::Distance { from, .. } if from.width == step.width => {
                let count = Polynomial::atom(step.width, Atom::BackEdges(index));
                start.plus(&step.times(&count)?)
            }
            _ => None,
        }
    }
}

fn at_iteration(value: &Polynomial, index: LoopIndex, iteration: u64) -> Option<Polynomial> {
    let fixed = value.substituted(|atom| {
        let count = binomial(iteration, atom.iteration_order(index)?)?;
        Some(Polynomial::constant(value.width, count as i64))
    })?;

    let is_complete = fixed.atoms().all(|atom| atom.iteration_order(index).is_none());
    is_complete.then_some(fixed)
}

fn binomial(n: u64, k: u8) -> Option<u128> {
    let mut product = 1u128;
    for taken in 0..u128::from(k) {
        product = product.checked_mul(u128::from(n).saturating_sub(taken))? / (taken + 1);
    }
    Some(product)
}
