//! Solves what a loop carries from one iteration to the next.

use super::{Atom, Evolution, MAX_NEST, Polynomial, Tables, Trips};
use crate::analysis::{BlockIndex, LoopIndex, Snapshot, Source};
use crate::ir::Id;

/// How many recurrences may build on one another, as a sum does on a counter.
const MAX_ORDER: usize = 4;
const MAX_COUNTERS: usize = 4;

/// A phi or variable that a loop steps by a constant.
#[derive(Clone, Debug)]
pub struct Counter {
    pub atom: Atom,
    pub initial: Polynomial,
    pub step: i64,
}

struct Carried {
    atom: Atom,
    initial: Polynomial,
    next: Polynomial,
}

/// For each loop, the tracked variables that it writes.
pub(super) fn carried_variables(snapshot: &Snapshot) -> Vec<Vec<Id>> {
    let mut carried = vec![Vec::new(); snapshot.loops().all.len()];
    for id in snapshot.scheduled().filter_map(|instruction| instruction.result()) {
        let Some(variable) = snapshot.variables().get(id) else { continue };
        for write in &variable.writes {
            let innermost = snapshot.loop_around(write.position);
            let around = std::iter::successors(innermost, |&at| snapshot.loops().all[at].parent);
            for index in around.take(MAX_NEST) {
                if carried[index].last() != Some(&id) {
                    carried[index].push(id);
                }
            }
        }
    }
    carried
}

impl Tables {
    pub(super) fn solve(&mut self, snapshot: &Snapshot, index: LoopIndex, variables: Vec<Id>) {
        let Some(carried) = Evolution { snapshot, tables: self }.carried(index, variables) else {
            return;
        };
        for item in carried.iter().cycle().take(carried.len() * MAX_ORDER) {
            if !self.solutions.contains_key(&item.atom)
                && let Some(solution) = (Evolution { snapshot, tables: self }).solution(item, index)
            {
                let counters = &mut self.loops[index].counters;
                let step = solution.recurrence(index).and_then(|(_, step)| step.as_constant());
                if let Some(step) = step.filter(|&step| step != 0 && counters.len() < MAX_COUNTERS)
                {
                    counters.push(Counter { atom: item.atom, initial: item.initial.clone(), step });
                }
                self.solutions.insert(item.atom, (index, solution));
            }
        }
        self.loops[index].count = Evolution { snapshot, tables: self }.count(index);
        for item in &carried {
            if let Some(value) = (Evolution { snapshot, tables: self }).final_value(item, index) {
                self.finals.insert(item.atom, (index, value));
            }
        }
    }
}

impl Evolution<'_> {
    fn carried(self, index: LoopIndex, variables: Vec<Id>) -> Option<Vec<Carried>> {
        let snapshot = self.snapshot;
        let found = &snapshot.loops().all[index];
        let latch = found.latch.filter(|_| snapshot.has_regular_flow(found.header))?;
        let entrances: Vec<_> = snapshot.entrances(index).take(MAX_NEST + 1).collect();
        (entrances.len() <= MAX_NEST).then_some(())?;
        let end = |block: BlockIndex| snapshot.blocks()[block].terminator;
        let gather = |atom, from: &dyn Fn(BlockIndex) -> Option<Polynomial>| {
            let initial = from(*entrances.first()?)?;
            let agree = entrances[1..].iter().all(|&other| from(other).as_ref() == Some(&initial));
            // The entrance may be the exit of an earlier loop.
            let initial =
                self.with_finals(initial, |at| !snapshot.loops().contains(at, found.header));
            agree.then_some(Carried { atom, initial, next: from(latch)? })
        };
        let phis = snapshot.phis(found.header).filter_map(|phi| {
            gather(Atom::Value(phi.word(2)), &|block| {
                let label = snapshot.blocks()[block].label;
                self.value_at(phi.phi_inputs().find(|input| input.1 == label)?.0, end(block))
            })
        });
        let variables = variables.into_iter().filter_map(|variable| {
            let atom = snapshot.held_atom(variable, Source::Carried(index));
            gather(atom, &|block| self.held(variable, end(block), MAX_NEST))
        });
        Some(phis.chain(variables).collect())
    }

    fn solution(self, item: &Carried, index: LoopIndex) -> Option<Polynomial> {
        let step = item.next.minus(&Polynomial::atom(item.next.width, item.atom))?;
        item.initial.plus(&self.by_iteration_alone(&step, index)?.summed_over(index)?)
    }

    /// The expression, if nothing in it changes during the loop but the iteration count.
    fn by_iteration_alone(self, value: &Polynomial, index: LoopIndex) -> Option<Polynomial> {
        let is_known = |atom| {
            matches!(atom, Atom::Iteration { of, .. } if of as usize == index)
                || !self.varies_in(atom, index)
        };
        self.in_iterations(value, index).filter(|value| value.atoms().all(is_known))
    }

    fn final_value(self, item: &Carried, index: LoopIndex) -> Option<Polynomial> {
        let solution = self.tables.solutions.get(&item.atom).map(|(_, solution)| solution);
        match (self.trips(index), solution) {
            (Some(Trips::Constant(0)), _) => Some(item.initial.clone()),
            (Some(&Trips::Constant(count)), Some(solution)) => at_iteration(solution, index, count),
            // No recurrence, but perhaps a value that each iteration computes afresh.
            (Some(&Trips::Constant(count)), None) => {
                at_iteration(&self.by_iteration_alone(&item.next, index)?, index, count - 1)
            }
            (trips, solution) => {
                let (offset, step) = solution?.recurrence(index)?;
                match trips {
                    _ if step.as_constant() == Some(0) => Some(offset),
                    Some(Trips::Distance { from, .. }) if from.width == step.width => {
                        let trips = Polynomial::atom(step.width, Atom::Trips(index as u32));
                        offset.plus(&step.times(&trips)?)
                    }
                    _ => None,
                }
            }
        }
    }
}

fn at_iteration(value: &Polynomial, index: LoopIndex, n: u64) -> Option<Polynomial> {
    let order = |atom| match atom {
        Atom::Iteration { of, k } if of as usize == index => Some(k),
        _ => None,
    };
    let binomial = |k: u8| {
        (0..u128::from(k)).try_fold(1u128, |product, taken| {
            Some(product.checked_mul(u128::from(n).saturating_sub(taken))? / (taken + 1))
        })
    };
    let fixed = value.substituted(|atom| {
        Some(Polynomial::constant(value.width, binomial(order(atom)?)? as i64))
    });
    fixed.filter(|fixed| fixed.atoms().all(|atom| order(atom).is_none()))
}
