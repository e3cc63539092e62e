//! The value of an integer, or of an integer variable, at some point.

use super::polynomial::{Atom, Polynomial, Recurrence};
use super::tables::{EvolutionTables, InductionVariable, MAX_NEST};
use crate::analysis::cfg::LoopIndex;
use crate::analysis::memory::ReachingDefinition;
use crate::analysis::snapshot::Snapshot;
use crate::ir::{Id, Position};

#[derive(Clone, Copy)]
pub struct ScalarEvolution<'a> {
    pub(super) snapshot: &'a Snapshot,
    pub(super) tables: &'a EvolutionTables,
}

impl<'a> ScalarEvolution<'a> {
    /// An integer as the instruction at `position` sees it: loops that have ended by then are in
    /// closed form, if they have one. What the loops around it carry is left unknown.
    pub fn value_at(self, id: Id, position: Position) -> Option<Polynomial> {
        let has_ended = |index| !self.snapshot.is_in_loop(index, position);
        Some(self.with_final_values(self.value(id)?, has_ended))
    }

    /// An integer, as soon as the loop that computes it has ended.
    pub fn value_after(self, id: Id, index: LoopIndex) -> Option<Polynomial> {
        self.closed_form(self.value(id)?, index)
    }

    /// The contents of a tracked integer variable, as soon as the loop has ended.
    pub fn contents_after(self, variable: Id, index: LoopIndex) -> Option<Polynomial> {
        self.contents_on_exit(variable, index, MAX_NEST)
    }

    /// The expression with what this loop carries written in terms of its iteration count.
    pub fn in_iterations(self, value: &Polynomial, index: LoopIndex) -> Option<Polynomial> {
        value.substituted(|atom| {
            let (owner, solution) = self.tables.solutions.get(&atom)?;
            (*owner == index).then(|| solution.clone())
        })
    }

    /// `None` unless the expression grows evenly in this loop.
    pub fn recurrence(self, value: &Polynomial, index: LoopIndex) -> Option<Recurrence> {
        let recurrence = self.in_iterations(value, index)?.recurrence(index)?;
        let is_even = self.is_invariant(&recurrence.start, index)
            && self.is_invariant(&recurrence.step, index);

        is_even.then_some(recurrence)
    }

    /// The first few that the loop has.
    pub fn induction_variables(self, index: LoopIndex) -> &'a [InductionVariable] {
        &self.tables.induction_variables[index]
    }

    /// The contents of a tracked integer variable, just before an instruction.
    pub(super) fn contents_at(self, variable: Id, at: Position) -> Option<Polynomial> {
        self.contents_within(variable, at, MAX_NEST)
    }

    pub(super) fn varies_in(self, atom: Atom, index: LoopIndex) -> bool {
        let snapshot = self.snapshot;

        match atom {
            Atom::Value(id) => snapshot
                .position_of(id)
                .is_some_and(|at| snapshot.is_in_loop(index, at)),
            Atom::Contents { since, .. } => snapshot.is_in_loop(index, since),
            Atom::Iteration { of, .. } => snapshot.loops().encloses(index, of),
            Atom::BackEdges(of) => of != index && snapshot.loops().encloses(index, of),
        }
    }

    /// Puts in the final values of the loops for which `has_ended` holds.
    pub(super) fn with_final_values(
        self,
        mut value: Polynomial,
        has_ended: impl Fn(LoopIndex) -> bool,
    ) -> Polynomial {
        let final_value = |atom| {
            let (index, value) = self.tables.final_values.get(&atom)?;
            has_ended(*index).then(|| value.clone())
        };

        for _ in 0..MAX_NEST {
            if value.atoms().all(|atom| final_value(atom).is_none()) {
                break;
            }
            let Some(substituted) = value.substituted(final_value) else { break };
            value = substituted;
        }
        value
    }

    fn value(self, id: Id) -> Option<Polynomial> {
        self.tables
            .values
            .get(&id)
            .cloned()
            .or_else(|| self.snapshot.as_leaf(id))
    }

    fn is_invariant(self, value: &Polynomial, index: LoopIndex) -> bool {
        value.atoms().all(|atom| !self.varies_in(atom, index))
    }

    /// The value once the loop has ended, if that needs nothing from inside the loop.
    fn closed_form(self, value: Polynomial, index: LoopIndex) -> Option<Polynomial> {
        let value =
            self.with_final_values(value, |inner| self.snapshot.loops().encloses(index, inner));
        self.is_invariant(&value, index).then_some(value)
    }

    /// `levels` says through how many loops that have ended the contents may yet be followed.
    fn contents_within(self, variable: Id, at: Position, levels: usize) -> Option<Polynomial> {
        let snapshot = self.snapshot;
        let definition = snapshot.reaching_definition(variable, at)?;
        let width = snapshot.integer_width(snapshot.pointee_of(variable)?)?;

        let known = match definition {
            ReachingDefinition::Stored { value, .. } => self.value_at(value, at),
            ReachingDefinition::Unchanged { since } if levels > 0 => self
                .loop_ended_between(since, at)
                .and_then(|index| self.contents_on_exit(variable, index, levels - 1)),
            _ => None,
        };

        match known {
            Some(value) if value.width == width => Some(value),
            _ => Some(Polynomial::atom(width, snapshot.contents_atom(variable, definition))),
        }
    }

    /// The loop around `inside` whose only exit every path to `after` has taken.
    fn loop_ended_between(self, inside: Position, after: Position) -> Option<LoopIndex> {
        let snapshot = self.snapshot;
        let index = snapshot.outermost_loop_without(inside, snapshot.point_of(after)?)?;
        let exit = snapshot.schedule().only_exit(index)?;

        snapshot
            .strictly_dominates(snapshot.block(exit.from).terminator, after)
            .then_some(index)
    }

    fn contents_on_exit(self, variable: Id, index: LoopIndex, levels: usize) -> Option<Polynomial> {
        let exit = self.snapshot.schedule().only_exit(index)?;
        let contents =
            self.contents_within(variable, self.snapshot.block(exit.from).terminator, levels)?;

        self.closed_form(contents, index)
    }
}
