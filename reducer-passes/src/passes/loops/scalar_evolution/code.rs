//! Turns polynomials back into instructions.

use rspirv::spirv::Op;

use crate::analysis::evolution::{Atom, Polynomial, Product, Trips};
use crate::analysis::{Number, Scalar, Snapshot};
use crate::edit::{Edit, Template, Term};
use crate::ir::{Id, Position};

/// Instructions to be inserted before one position.
pub struct Code<'a> {
    snapshot: &'a Snapshot,
    before: Position,
    instructions: Vec<Template>,
    /// The definitions of the values and variables that they name.
    pub needs: Vec<Position>,
    /// The unknowns that are at hand, each with its type.
    atoms: Vec<(Atom, Term, Id)>,
    is_in_trips: bool,
}

impl<'a> Code<'a> {
    pub fn new(snapshot: &'a Snapshot, before: Position) -> Self {
        let (instructions, needs, atoms) = Default::default();
        Self { snapshot, before, instructions, needs, atoms, is_in_trips: false }
    }

    pub fn size(&self) -> usize {
        self.instructions.len()
    }

    /// The size without the loads.
    pub fn operations(&self) -> usize {
        self.instructions.iter().filter(|instruction| instruction.op != Op::Load).count()
    }

    pub fn into_edits(self) -> impl Iterator<Item = Edit> + use<> {
        let before = self.before;
        let inserts = self.instructions.into_iter().map(move |new| Edit::Insert { before, new });
        self.needs.into_iter().map(Edit::Rely).chain(inserts)
    }

    /// Computes the value; `None` if one of its unknowns is not available here.
    pub fn compute(&mut self, value: &Polynomial, of_type: Id) -> Option<Term> {
        let scalar = self.snapshot.scalar(of_type).filter(|scalar| scalar.width == value.width)?;
        self.snapshot.facts(of_type).has_zero.then_some(())?;
        // Beginning with a term that needs no negation saves an instruction.
        let mut terms = value.terms().to_vec();
        terms.sort_by_key(|term| {
            (
                term.coefficient < 0,
                term.is_constant() == (term.coefficient > 0),
                term.coefficient == -1,
            )
        });
        let Some((first, rest)) = terms.split_first() else { return Some(number(scalar, 0)) };
        let (mut sum, mut sum_type) = self.product(first, first.coefficient, of_type)?;
        for term in rest {
            let op = if term.coefficient < 0 { Op::ISub } else { Op::IAdd };
            let (operand, _) = self.product(term, term.coefficient.wrapping_abs(), of_type)?;
            (sum, sum_type) = (self.push(op, Term::Id(of_type), [sum, operand]), of_type);
        }
        Some(if sum_type == of_type {
            sum
        } else {
            self.push(Op::Bitcast, Term::Id(of_type), [sum])
        })
    }

    /// The product's atoms times `factor`, and its type, which may differ in signedness.
    fn product(&mut self, term: &Product, factor: i64, of_type: Id) -> Option<(Term, Id)> {
        let mut factors =
            term.atoms().map(|atom| self.atom(atom, of_type)).collect::<Option<Vec<_>>>()?;
        if factor != 1 || factors.is_empty() {
            factors.push((number(self.snapshot.scalar(of_type)?, factor), of_type));
        }
        factors.into_iter().reduce(|(left, _), (right, _)| {
            (self.push(Op::IMul, Term::Id(of_type), [left, right]), of_type)
        })
    }

    fn atom(&mut self, atom: Atom, of_type: Id) -> Option<(Term, Id)> {
        let snapshot = self.snapshot;
        // Looking only at the latest keeps a loop with very many results linear.
        if let Some((_, term, of_type)) = self.atoms.iter().rev().take(32).find(|at| at.0 == atom) {
            return Some((term.clone(), *of_type));
        }
        let (term, of_type) = match atom {
            Atom::Value(id) => {
                let definition = snapshot.position_of(id)?;
                snapshot.strictly_dominates(definition, self.before).then_some(())?;
                self.needs.push(definition);
                (Term::Id(id), snapshot.type_of(id)?)
            }
            Atom::Held { variable, .. } => {
                let source = snapshot.source(variable, self.before)?;
                (snapshot.held_atom(variable, source) == atom).then_some(())?;
                self.needs.push(snapshot.position_of(variable)?);
                let held = snapshot.pointee(snapshot.type_of(variable)?)?;
                (self.push(Op::Load, Term::Id(held), [Term::Id(variable)]), held)
            }
            Atom::Trips(index) => (self.trips(index as usize, of_type)?, of_type),
            Atom::Iteration { .. } => return None,
        };
        self.atoms.push((atom, term.clone(), of_type));
        Some((term, of_type))
    }

    fn trips(&mut self, index: usize, of_type: Id) -> Option<Term> {
        let Trips::Distance { from, to, guard } = self.snapshot.evolution().trips(index)? else {
            return None;
        };
        // One loop's count may be the bound of the next, to any depth.
        (!std::mem::replace(&mut self.is_in_trips, true)).then_some(())?;
        let mut count = self.compute(&to.minus(from)?, of_type)?;
        if let Some(less) = *guard {
            let bounds = [self.compute(from, of_type)?, self.compute(to, of_type)?];
            let runs = self.push(less, Term::scalar_type(Scalar::BOOL), bounds);
            let none = Term::zero(self.snapshot, of_type)?;
            count = self.push(Op::Select, Term::Id(of_type), [runs, count, none]);
        }
        self.is_in_trips = false;
        Some(count)
    }

    fn push(&mut self, op: Op, of_type: Term, operands: impl IntoIterator<Item = Term>) -> Term {
        let result = Term::Fresh(self.instructions.len() as u32);
        self.instructions
            .push(Template::new(op, [of_type, result.clone()].into_iter().chain(operands)));
        result
    }
}

fn number(scalar: Scalar, value: i64) -> Term {
    Term::number(Number::new(scalar, value as u64))
}
