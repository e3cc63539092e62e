//! Turns polynomials back into instructions.

use rspirv::spirv::Op;

use crate::analysis::Snapshot;
use crate::analysis::cfg::LoopIndex;
use crate::analysis::loops::evolution::{Atom, BackEdgeCount, Polynomial, Product};
use crate::edit::{Edit, Template, Term};
use crate::ir::{Id, Position};
use crate::semantics::{Number, Scalar};

/// Looking only at this many of the latest keeps a loop with very many results linear.
const MAX_REUSED_ATOMS: usize = 32;

/// Collects the instructions to be inserted before one position.
pub(super) struct Expander<'a> {
    snapshot: &'a Snapshot,
    before: Position,
    instructions: Vec<Template>,
    /// The definitions of the values and variables that they name.
    pub needs: Vec<Position>,
    /// The unknowns that are at hand.
    atoms: Vec<(Atom, TypedTerm)>,
    is_expanding_count: bool,
}

/// An integer, whose type may differ in signedness from the one that is wanted.
#[derive(Clone)]
struct TypedTerm {
    term: Term,
    of_type: Id,
}

impl<'a> Expander<'a> {
    pub fn new(snapshot: &'a Snapshot, before: Position) -> Self {
        Self {
            snapshot,
            before,
            instructions: Vec::new(),
            needs: Vec::new(),
            atoms: Vec::new(),
            is_expanding_count: false,
        }
    }

    pub fn size(&self) -> usize {
        self.instructions.len()
    }

    /// The size without the loads.
    pub fn operations(&self) -> usize {
        self.instructions
            .iter()
            .filter(|instruction| instruction.op != Op::Load)
            .count()
    }

    pub fn into_edits(self) -> Vec<Edit> {
        let reliances = self.needs.into_iter().map(Edit::Rely);
        let insertions = self.instructions.into_iter().map(|new| Edit::insert(self.before, new));

        reliances.chain(insertions).collect()
    }

    /// Computes the value; `None` if one of its unknowns is not available here.
    pub fn expand(&mut self, value: &Polynomial, of_type: Id) -> Option<Term> {
        if self.snapshot.scalar(of_type)?.width != value.width || !self.snapshot.has_zero(of_type) {
            return None;
        }

        let mut terms = value.terms().to_vec();
        terms.sort_by_key(cost_of_coming_first);
        let Some((first, rest)) = terms.split_first() else {
            return Some(self.constant(0, of_type)?.term);
        };

        let mut sum = self.product(first, first.coefficient, of_type)?;
        for term in rest {
            let op = if term.coefficient < 0 { Op::ISub } else { Op::IAdd };
            let operand = self.product(term, term.coefficient.wrapping_abs(), of_type)?;
            sum = self.binary(op, of_type, sum, operand);
        }

        if sum.of_type == of_type {
            Some(sum.term)
        } else {
            Some(self.push(Op::Bitcast, of_type, [sum.term]))
        }
    }

    /// The product's atoms times `factor`.
    fn product(&mut self, term: &Product, factor: i64, of_type: Id) -> Option<TypedTerm> {
        let mut factors = Vec::new();
        for atom in term.atoms() {
            factors.push(self.atom(atom, of_type)?);
        }
        if factor != 1 || factors.is_empty() {
            factors.push(self.constant(factor, of_type)?);
        }

        factors
            .into_iter()
            .reduce(|left, right| self.binary(Op::IMul, of_type, left, right))
    }

    fn atom(&mut self, atom: Atom, of_type: Id) -> Option<TypedTerm> {
        let mut latest = self.atoms.iter().rev().take(MAX_REUSED_ATOMS);
        if let Some((_, known)) = latest.find(|(known, _)| *known == atom) {
            return Some(known.clone());
        }

        let value = match atom {
            Atom::Value(id) => self.existing_value(id)?,
            Atom::Contents { variable, .. } => self.load(variable, atom)?,
            Atom::BackEdges(index) => {
                TypedTerm { term: self.back_edge_count(index, of_type)?, of_type }
            }
            Atom::Iteration { .. } => return None,
        };
        self.atoms.push((atom, value.clone()));
        Some(value)
    }

    fn existing_value(&mut self, id: Id) -> Option<TypedTerm> {
        let definition = self.snapshot.definition(id)?;
        if !self.snapshot.strictly_dominates(definition.position, self.before) {
            return None;
        }

        self.needs.push(definition.position);
        Some(TypedTerm { term: id.into(), of_type: definition.result_type()? })
    }

    /// `None` unless the variable still holds these contents here.
    fn load(&mut self, variable: Id, contents: Atom) -> Option<TypedTerm> {
        let snapshot = self.snapshot;
        let definition = snapshot.reaching_definition(variable, self.before)?;
        if snapshot.contents_atom(variable, definition) != contents {
            return None;
        }

        self.needs.push(snapshot.position_of(variable)?);
        let of_type = snapshot.pointee_of(variable)?;
        Some(TypedTerm { term: self.push(Op::Load, of_type, [variable.into()]), of_type })
    }

    fn back_edge_count(&mut self, index: LoopIndex, of_type: Id) -> Option<Term> {
        let evolution = self.snapshot.scalar_evolution();
        let BackEdgeCount::Distance { from, to, guard } = evolution.back_edge_count(index)? else {
            return None;
        };

        // One loop's count may be the bound of the next, to any depth.
        if self.is_expanding_count {
            return None;
        }
        self.is_expanding_count = true;

        let mut count = self.expand(&to.minus(from)?, of_type)?;
        if let Some(comparison) = *guard {
            let bounds = [self.expand(from, of_type)?, self.expand(to, of_type)?];
            let is_entered = self.push(comparison, Term::scalar_type(Scalar::BOOL), bounds);
            let zero = Term::zero(self.snapshot, of_type)?;
            count = self.push(Op::Select, of_type, [is_entered, count, zero]);
        }

        self.is_expanding_count = false;
        Some(count)
    }

    fn constant(&self, value: i64, of_type: Id) -> Option<TypedTerm> {
        let number = Number::new(self.snapshot.scalar(of_type)?, value as u64);
        Some(TypedTerm { term: Term::number(number), of_type })
    }

    fn binary(&mut self, op: Op, of_type: Id, left: TypedTerm, right: TypedTerm) -> TypedTerm {
        TypedTerm { term: self.push(op, of_type, [left.term, right.term]), of_type }
    }

    fn push(
        &mut self,
        op: Op,
        of_type: impl Into<Term>,
        operands: impl IntoIterator<Item = Term>,
    ) -> Term {
        let result = Term::Fresh(self.instructions.len());
        self.instructions
            .push(Template::value(op, of_type, result.clone(), operands));
        result
    }
}

/// Beginning with a term that needs no negation saves an instruction.
fn cost_of_coming_first(term: &Product) -> u8 {
    match (term.coefficient, term.is_constant()) {
        (1.., false) => 0,
        (1.., true) => 1,
        (-1, true) => 3,
        (_, true) => 2,
        (-1, false) => 5,
        (_, false) => 4,
    }
}
