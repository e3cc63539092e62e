//! Scalar evolution: each integer as a polynomial in unknowns and in the iteration counts of loops.
//!
//! One walk through the schedule gives each value an expression in which whatever a loop carries,
//! be it in a phi or in a variable, is still an unknown. Those are solved as each loop ends.

mod polynomial;
mod recurrences;
mod trips;

use rspirv::spirv::Op;
use rustc_hash::FxHashMap;

pub use polynomial::{Atom, Polynomial, Product};
pub use recurrences::Counter;
pub use trips::Trips;

use crate::analysis::{BlockIndex, LoopIndex, Snapshot, Source};
use crate::ir::{Id, Instruction, Position, opcodes};

/// Through how many levels of loops a value is followed.
const MAX_NEST: usize = 4;

#[derive(Default)]
pub(in crate::analysis) struct Tables {
    /// Values that are not here are constants or unknowns.
    values: FxHashMap<Id, Polynomial>,
    /// What a loop carries, in terms of its iteration count.
    solutions: FxHashMap<Atom, (LoopIndex, Polynomial)>,
    /// What a loop carried into its last iteration.
    finals: FxHashMap<Atom, (LoopIndex, Polynomial)>,
    loops: Vec<LoopFacts>,
}

#[derive(Clone, Default)]
struct LoopFacts {
    counters: Vec<Counter>,
    count: Option<trips::Count>,
}

/// The first load in a block from each address, since the last instruction that may have written.
type Loads = FxHashMap<(Position, Vec<Option<Polynomial>>), Id>;

impl Tables {
    pub fn new(snapshot: &Snapshot) -> Self {
        let loops = vec![LoopFacts::default(); snapshot.loops().all.len()];
        let mut tables = Self { loops, ..Self::default() };
        let mut carried = recurrences::carried_variables(snapshot);
        for &block in &snapshot.schedule().order {
            tables.add_block(snapshot, block);
            let end = snapshot.time_of(snapshot.blocks()[block].span.end - 1).map(|time| time + 1);
            let mut around = snapshot.loops().innermost(block);
            while let Some(index) =
                around.filter(|&at| Some(snapshot.schedule().span(at).end) == end)
            {
                tables.solve(snapshot, index, std::mem::take(&mut carried[index]));
                around = snapshot.loops().all[index].parent;
            }
        }
        tables
    }

    fn add_block(&mut self, snapshot: &Snapshot, block: BlockIndex) {
        let mut loads = Loads::default();
        for instruction in snapshot.range(snapshot.blocks()[block].body()) {
            let is_harmless = opcodes::is_pure(instruction.op)
                || snapshot.is_descriptive(instruction)
                || instruction.op == Op::Store
                    && snapshot.variables().get(instruction.word(1)).is_some();
            if !is_harmless {
                loads = Loads::default();
            }
            let evolution = Evolution { snapshot, tables: self };
            if let Some(value) = evolution.evaluate(instruction, &mut loads) {
                self.values.insert(instruction.word(2), value);
            }
        }
    }
}

#[derive(Clone, Copy)]
pub struct Evolution<'a> {
    snapshot: &'a Snapshot,
    tables: &'a Tables,
}

impl Snapshot {
    pub fn evolution(&self) -> Evolution<'_> {
        Evolution { snapshot: self, tables: self.evolution_tables() }
    }

    /// The width of a scalar integer type.
    pub fn integer_width(&self, of_type: Id) -> Option<u32> {
        self.scalar(of_type).filter(|scalar| scalar.is_integer()).map(|scalar| scalar.width)
    }

    /// An integer as a constant or else as an unknown, whatever computes it.
    pub fn leaf(&self, id: Id) -> Option<Polynomial> {
        let width = self.integer_width(self.type_of(id)?)?;
        Some(match self.integer(id) {
            Some(bits) => Polynomial::constant(width, bits as i64),
            None => Polynomial::atom(width, Atom::Value(id)),
        })
    }

    /// The unknown that stands for what a variable holds from this source.
    pub fn held_atom(&self, variable: Id, source: Source) -> Atom {
        let since = match source {
            Source::Stored { value, .. } => return Atom::Value(value),
            Source::Carried(index) => self.blocks()[self.loops().all[index].header].span.start,
            Source::Unchanged { since } => since,
        };
        Atom::Held { variable, since: since as u32 }
    }
}

impl<'a> Evolution<'a> {
    /// An integer as the instruction at `position` sees it: loops that have ended by then are in
    /// closed form, if they have one. What the loops around it carry is left unknown.
    pub fn value_at(self, id: Id, position: Position) -> Option<Polynomial> {
        Some(self.with_finals(self.value(id)?, |index| !self.snapshot.is_in_loop(index, position)))
    }

    /// An integer, as soon as the loop that computes it has ended.
    pub fn value_after(self, id: Id, index: LoopIndex) -> Option<Polynomial> {
        self.closed(self.value(id)?, index)
    }

    /// The contents of a tracked integer variable, as soon as the loop has ended.
    pub fn held_after(self, variable: Id, index: LoopIndex) -> Option<Polynomial> {
        self.held_on_exit(variable, index, MAX_NEST)
    }

    /// The expression with what this loop carries written in terms of its iteration count.
    pub fn in_iterations(self, value: &Polynomial, index: LoopIndex) -> Option<Polynomial> {
        value.substituted(|atom| {
            let (of, solution) = self.tables.solutions.get(&atom)?;
            (*of == index).then(|| solution.clone())
        })
    }

    /// The offset and the step of an expression that grows evenly in this loop.
    pub fn recurrence(
        self,
        value: &Polynomial,
        index: LoopIndex,
    ) -> Option<(Polynomial, Polynomial)> {
        let (offset, step) = self.in_iterations(value, index)?.recurrence(index)?;
        (self.is_invariant(&offset, index) && self.is_invariant(&step, index))
            .then_some((offset, step))
    }

    /// The first few things that the loop steps by a constant.
    pub fn counters(self, index: LoopIndex) -> &'a [Counter] {
        &self.tables.loops[index].counters
    }

    fn is_invariant(self, value: &Polynomial, index: LoopIndex) -> bool {
        value.atoms().all(|atom| !self.varies_in(atom, index))
    }

    fn varies_in(self, atom: Atom, index: LoopIndex) -> bool {
        let (snapshot, loops) = (self.snapshot, self.snapshot.loops());
        match atom {
            Atom::Value(id) => {
                snapshot.position_of(id).is_some_and(|at| snapshot.is_in_loop(index, at))
            }
            Atom::Held { since, .. } => snapshot.is_in_loop(index, since as usize),
            Atom::Iteration { of, .. } => loops.contains(index, loops.all[of as usize].header),
            Atom::Trips(of) => {
                of as usize != index && loops.contains(index, loops.all[of as usize].header)
            }
        }
    }

    fn value(self, id: Id) -> Option<Polynomial> {
        self.tables.values.get(&id).cloned().or_else(|| self.snapshot.leaf(id))
    }

    /// Puts in the final values of the loops for which `has_ended` holds.
    fn with_finals(
        self,
        mut value: Polynomial,
        has_ended: impl Fn(LoopIndex) -> bool,
    ) -> Polynomial {
        let final_value = |atom| {
            let (index, value) = self.tables.finals.get(&atom)?;
            has_ended(*index).then(|| value.clone())
        };
        for _ in 0..MAX_NEST {
            let is_open = value.atoms().any(|atom| final_value(atom).is_some());
            match is_open.then(|| value.substituted(final_value)) {
                Some(Some(closed)) => value = closed,
                _ => break,
            }
        }
        value
    }

    /// The value once the loop has ended, if that needs nothing from inside the loop.
    fn closed(self, value: Polynomial, index: LoopIndex) -> Option<Polynomial> {
        let loops = self.snapshot.loops();
        let is_inside = |inner: LoopIndex| loops.contains(index, loops.all[inner].header);
        Some(self.with_finals(value, is_inside)).filter(|value| self.is_invariant(value, index))
    }

    fn held(self, variable: Id, at: Position, levels: usize) -> Option<Polynomial> {
        let snapshot = self.snapshot;
        let width = snapshot.integer_width(snapshot.pointee(snapshot.type_of(variable)?)?)?;
        let (source, time) = (snapshot.source(variable, at)?, snapshot.time_of(at)?);
        let known = match source {
            Source::Stored { value, .. } => self.value_at(value, at),
            Source::Carried(_) => None,
            Source::Unchanged { since } => (|| {
                let index = snapshot.outermost_loop_without(since, time)?;
                let exit = snapshot.blocks()[snapshot.schedule().only_exit(index)?.from].terminator;
                snapshot.strictly_dominates(exit, at).then_some(())?;
                self.held_on_exit(variable, index, levels.checked_sub(1)?)
            })(),
        };
        let unknown = || Polynomial::atom(width, snapshot.held_atom(variable, source));
        Some(known.filter(|value| value.width == width).unwrap_or_else(unknown))
    }

    fn held_on_exit(self, variable: Id, index: LoopIndex, levels: usize) -> Option<Polynomial> {
        let exit = self.snapshot.schedule().only_exit(index)?;
        self.closed(
            self.held(variable, self.snapshot.blocks()[exit.from].terminator, levels)?,
            index,
        )
    }

    fn evaluate(self, instruction: Instruction<'_>, loads: &mut Loads) -> Option<Polynomial> {
        let (snapshot, at) = (self.snapshot, instruction.position);
        let width = snapshot.integer_width(instruction.result_type()?)?;
        let value = match instruction.op {
            Op::Load => (self.held(instruction.word(3), at, MAX_NEST))
                .or_else(|| self.repeated_load(instruction, loads)),
            Op::Phi if instruction.words.len() == 5 => self.value_at(instruction.word(3), at),
            _ => arithmetic(instruction, |id| self.value_at(id, at)),
        };
        value.filter(|value| value.width == width)
    }

    fn repeated_load(self, load: Instruction<'_>, loads: &mut Loads) -> Option<Polynomial> {
        let (root, path) = self.snapshot.access_path(load.word(3))?;
        // Stores to tracked variables do not empty the table.
        if self.snapshot.is_volatile(load) || self.snapshot.variables().get(root.word(2)).is_some()
        {
            return None;
        }
        let indices = path.into_iter().map(|index| self.value_at(index?, load.position)).collect();
        let first = *loads.entry((root.position, indices)).or_insert(load.word(2));
        (first != load.word(2)).then(|| self.snapshot.leaf(first))?
    }
}

/// What an integer instruction computes, given its operands; `None` if that is no polynomial.
pub fn arithmetic(
    instruction: Instruction<'_>,
    mut operand: impl FnMut(Id) -> Option<Polynomial>,
) -> Option<Polynomial> {
    let mut at = |word| operand(instruction.word(word));
    match instruction.op {
        Op::IAdd => at(3)?.plus(&at(4)?),
        Op::ISub => at(3)?.minus(&at(4)?),
        Op::IMul => at(3)?.times(&at(4)?),
        Op::SNegate => at(3)?.scaled(-1),
        Op::Not => at(3).and_then(|value| Polynomial::constant(value.width, -1).minus(&value)),
        Op::ShiftLeftLogical => {
            let (base, shift) = (at(3)?, at(4)?.as_constant()?);
            (0..base.width.into()).contains(&shift).then(|| base.scaled(1 << shift))?
        }
        Op::CopyObject | Op::Bitcast => at(3),
        _ => None,
    }
}
