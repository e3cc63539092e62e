//! Integer expressions in a normal form, so that like terms gather as they are built.

use crate::analysis::cfg::LoopIndex;
use crate::ir::{Id, Position};
use crate::semantics::Number;

/// Larger expressions are unknowns, which keeps the work for each instruction constant.
const MAX_TERMS: usize = 8;
const MAX_DEGREE: usize = 3;

/// An unknown. It stands for its latest value at the point where the expression is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Atom {
    Value(Id),
    /// The contents of a variable, unchanged since the instruction at this position.
    Contents {
        variable: Id,
        since: Position,
    },
    /// The binomial coefficient "n choose k", where n back edges of the loop have been taken. Every
    /// recurrence is a sum of these.
    Iteration {
        of: LoopIndex,
        k: u8,
    },
    /// How often the loop took its back edge in all, where that is not a constant.
    BackEdges(LoopIndex),
}

impl Atom {
    /// The `k` of an atom that counts this loop's iterations.
    pub(super) fn iteration_order(self, index: LoopIndex) -> Option<u8> {
        match self {
            Self::Iteration { of, k } if of == index => Some(k),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Product {
    /// Sorted, with the unused places last.
    factors: [Option<Atom>; MAX_DEGREE],
    pub coefficient: i64,
}

impl Product {
    fn new(coefficient: i64, atoms: impl IntoIterator<Item = Atom>) -> Option<Self> {
        let mut factors = [None; MAX_DEGREE];
        for (index, atom) in atoms.into_iter().enumerate() {
            *factors.get_mut(index)? = Some(atom);
        }

        factors.sort_unstable_by_key(|factor| (factor.is_none(), *factor));
        Some(Self { factors, coefficient })
    }

    pub fn atoms(&self) -> impl Iterator<Item = Atom> + use<> {
        self.factors.into_iter().flatten()
    }

    pub fn is_constant(&self) -> bool {
        self.factors[0].is_none()
    }

    /// The `k` of each factor that counts this loop's iterations, lowest first.
    fn iteration_orders(&self, index: LoopIndex) -> Vec<u8> {
        self.atoms().filter_map(|atom| atom.iteration_order(index)).collect()
    }

    fn other_atoms(&self, index: LoopIndex) -> impl Iterator<Item = Atom> {
        self.atoms().filter(move |atom| atom.iteration_order(index).is_none())
    }
}

/// A sum of products, modulo 2 to the power of `width`. Coefficients are signed and never zero.
///
/// An operation gives `None` if its result would be too large, or if the widths differ.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Polynomial {
    pub width: u32,
    terms: Box<[Product]>,
}

/// A value that is `start + step * n` after a loop has taken `n` back edges.
pub struct Recurrence {
    pub start: Polynomial,
    pub step: Polynomial,
}

impl Polynomial {
    pub fn constant(width: u32, value: i64) -> Self {
        let terms: Box<[Product]> = match Number::wrap(value, width) {
            0 => Box::new([]),
            coefficient => Box::new([Product { factors: [None; MAX_DEGREE], coefficient }]),
        };
        Self { width, terms }
    }

    pub fn atom(width: u32, atom: Atom) -> Self {
        Self { width, terms: Product::new(1, [atom]).into_iter().collect() }
    }

    fn sum(width: u32, mut terms: Vec<Product>) -> Option<Self> {
        terms.sort_unstable_by_key(|term| (term.is_constant(), term.factors));

        terms.dedup_by(|later, kept| {
            let is_like = later.factors == kept.factors;
            if is_like {
                kept.coefficient = kept.coefficient.wrapping_add(later.coefficient);
            }
            is_like
        });
        terms.retain_mut(|term| {
            term.coefficient = Number::wrap(term.coefficient, width);
            term.coefficient != 0
        });

        (terms.len() <= MAX_TERMS).then(|| Self { width, terms: terms.into() })
    }

    /// The constant term comes last.
    pub fn terms(&self) -> &[Product] {
        &self.terms
    }

    pub fn atoms(&self) -> impl Iterator<Item = Atom> {
        self.terms.iter().flat_map(Product::atoms)
    }

    pub fn constant_term(&self) -> i64 {
        match self.terms.last() {
            Some(term) if term.is_constant() => term.coefficient,
            _ => 0,
        }
    }

    pub fn as_constant(&self) -> Option<i64> {
        self.atoms().next().is_none().then(|| self.constant_term())
    }

    pub fn is_zero(&self) -> bool {
        self.terms.is_empty()
    }

    pub fn plus(&self, other: &Self) -> Option<Self> {
        if self.width != other.width {
            return None;
        }
        Self::sum(self.width, [self.terms(), other.terms()].concat())
    }

    pub fn minus(&self, other: &Self) -> Option<Self> {
        self.plus(&other.scaled(-1)?)
    }

    pub fn scaled(&self, factor: i64) -> Option<Self> {
        self.times(&Self::constant(self.width, factor))
    }

    pub fn times(&self, other: &Self) -> Option<Self> {
        if self.width != other.width {
            return None;
        }

        let mut products = Vec::new();
        for left in self.terms() {
            for right in other.terms() {
                let coefficient = left.coefficient.wrapping_mul(right.coefficient);
                products.push(Product::new(coefficient, left.atoms().chain(right.atoms()))?);
            }
        }
        Self::sum(self.width, products)
    }

    /// `None` unless every coefficient is a multiple of the divisor.
    pub fn divided(&self, divisor: i64) -> Option<Self> {
        let mut quotients = self.terms.to_vec();

        for term in &mut quotients {
            if term.coefficient.checked_rem(divisor)? != 0 {
                return None;
            }
            term.coefficient /= divisor;
        }
        Self::sum(self.width, quotients)
    }

    /// Replaces, all at once, the atoms for which `value` has an answer.
    pub fn substituted(&self, value: impl Fn(Atom) -> Option<Self>) -> Option<Self> {
        let mut terms = Vec::new();

        for term in self.terms() {
            let mut product = Self::constant(self.width, term.coefficient);
            for atom in term.atoms() {
                let factor = value(atom).unwrap_or_else(|| Self::atom(self.width, atom));
                product = product.times(&factor)?;
            }
            terms.extend(product.terms);
        }
        Self::sum(self.width, terms)
    }

    /// `None` unless the expression grows by the same step in each iteration.
    pub fn recurrence(&self, index: LoopIndex) -> Option<Recurrence> {
        let mut start = Vec::new();
        let mut step = Vec::new();

        for term in self.terms() {
            match term.iteration_orders(index)[..] {
                [] => start.push(*term),
                [1] => step.push(Product::new(term.coefficient, term.other_atoms(index))?),
                _ => return None,
            }
        }
        Some(Recurrence {
            start: Self::sum(self.width, start)?,
            step: Self::sum(self.width, step)?,
        })
    }

    /// The sum of the expression over all earlier iterations of the loop.
    pub(super) fn summed_over(&self, index: LoopIndex) -> Option<Self> {
        let mut terms = Vec::new();

        for term in self.terms() {
            for (k, coefficient) in as_binomials(term, index)? {
                // The sum of C(i, k) for all i below n is C(n, k + 1).
                let summed = Atom::Iteration { of: index, k: k + 1 };
                terms.push(Product::new(coefficient, term.other_atoms(index).chain([summed]))?);
            }
        }
        Self::sum(self.width, terms)
    }
}

/// The term's coefficient and iteration counts, as a sum of `coefficient * C(n, k)`.
fn as_binomials(term: &Product, index: LoopIndex) -> Option<Vec<(u8, i64)>> {
    // n * C(n, k) = k * C(n, k) + (k + 1) * C(n, k + 1)
    let times_n =
        |(k, coefficient): (u8, i64)| [k, k + 1].map(|k| (k, coefficient.wrapping_mul(k.into())));

    let mut orders = term.iteration_orders(index);
    let highest = orders.pop().unwrap_or(0);
    let mut binomials = vec![(highest, term.coefficient)];

    for order in orders {
        if order != 1 {
            return None;
        }
        binomials = binomials.into_iter().flat_map(times_n).collect();
    }
    Some(binomials)
}
