//! Integer expressions in a normal form, so that like terms gather as they are built.

use crate::analysis::{LoopIndex, Number, Scalar, ScalarKind};
use crate::ir::Id;

/// Larger expressions are unknowns, which keeps the work for each instruction constant.
const MAX_TERMS: usize = 8;
const MAX_DEGREE: usize = 3;

/// An unknown. It stands for its latest value at the point where the expression is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Atom {
    Value(Id),
    /// The contents of a variable, unchanged since the instruction at this position.
    Held {
        variable: Id,
        since: u32,
    },
    /// The binomial coefficient "n choose k", where n back edges of the loop have been taken. Every
    /// recurrence is a sum of these.
    Iteration {
        of: u32,
        k: u8,
    },
    /// How often the loop took its back edge in all, where that is a [`super::Trips::Distance`].
    Trips(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Product {
    /// Sorted, with the unused places last.
    factors: [Option<Atom>; MAX_DEGREE],
    pub coefficient: i64,
}

impl Product {
    pub fn new(coefficient: i64, atoms: impl IntoIterator<Item = Atom>) -> Option<Self> {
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
}

/// A sum of products, modulo 2 to the power of `width`. Coefficients are signed and never zero.
///
/// An operation gives `None` if its result would be too large.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Polynomial {
    pub width: u32,
    terms: Box<[Product]>,
}

impl Polynomial {
    pub fn constant(width: u32, value: i64) -> Self {
        let coefficient = wrap(width, value);
        let term = Product { factors: [None; MAX_DEGREE], coefficient };
        Self { width, terms: (coefficient != 0).then_some(term).into_iter().collect() }
    }

    pub fn atom(width: u32, atom: Atom) -> Self {
        Self { width, terms: Product::new(1, [atom]).into_iter().collect() }
    }

    pub fn sum(width: u32, terms: impl IntoIterator<Item = Product>) -> Option<Self> {
        let mut terms: Vec<_> = terms.into_iter().collect();
        terms.sort_unstable_by_key(|term| (term.is_constant(), term.factors));
        terms.dedup_by(|later, kept| {
            let is_like = later.factors == kept.factors;
            if is_like {
                kept.coefficient = kept.coefficient.wrapping_add(later.coefficient);
            }
            is_like
        });
        terms.retain_mut(|term| {
            term.coefficient = wrap(width, term.coefficient);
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
        self.terms.last().filter(|term| term.is_constant()).map_or(0, |term| term.coefficient)
    }

    pub fn as_constant(&self) -> Option<i64> {
        self.atoms().next().is_none().then(|| self.constant_term())
    }

    pub fn plus(&self, other: &Self) -> Option<Self> {
        let terms = self.terms.iter().chain(&other.terms).copied();
        (self.width == other.width).then(|| Self::sum(self.width, terms))?
    }

    pub fn minus(&self, other: &Self) -> Option<Self> {
        self.plus(&other.scaled(-1)?)
    }

    pub fn scaled(&self, factor: i64) -> Option<Self> {
        self.times(&Self::constant(self.width, factor))
    }

    pub fn times(&self, other: &Self) -> Option<Self> {
        let pairs = self.terms.iter().flat_map(|a| other.terms.iter().map(move |b| (a, b)));
        let products = pairs.map(|(a, b)| {
            Product::new(a.coefficient.wrapping_mul(b.coefficient), a.atoms().chain(b.atoms()))
        });
        let products = products.collect::<Option<Vec<_>>>()?;
        (self.width == other.width).then(|| Self::sum(self.width, products))?
    }

    /// `None` unless every coefficient is a multiple of the divisor.
    pub fn divided(&self, divisor: i64) -> Option<Self> {
        let quotients = self.terms.iter().map(|term| {
            let is_exact = term.coefficient.checked_rem(divisor)? == 0;
            is_exact.then(|| Product { coefficient: term.coefficient / divisor, ..*term })
        });
        Self::sum(self.width, quotients.collect::<Option<Vec<_>>>()?)
    }

    /// Replaces, all at once, the atoms for which `value` has an answer.
    pub fn substituted(&self, value: impl Fn(Atom) -> Option<Self>) -> Option<Self> {
        let mut terms = Vec::new();
        for term in &self.terms {
            let mut product = Self::constant(self.width, term.coefficient);
            for atom in term.atoms() {
                let factor = value(atom).unwrap_or_else(|| Self::atom(self.width, atom));
                product = product.times(&factor)?;
            }
            terms.extend(product.terms);
        }
        Self::sum(self.width, terms)
    }

    /// The offset and the step, if the expression grows by the same step in each iteration.
    pub fn recurrence(&self, index: LoopIndex) -> Option<(Self, Self)> {
        let (mut offset, mut step) = (Vec::new(), Vec::new());
        for term in &self.terms {
            match split_iterations(term, index) {
                (orders, _) if orders.is_empty() => offset.push(*term),
                (orders, rest) if orders == [1] => step.push(Product::new(term.coefficient, rest)?),
                _ => return None,
            }
        }
        Some((Self::sum(self.width, offset)?, Self::sum(self.width, step)?))
    }

    /// The sum of the expression over all earlier iterations of the loop.
    pub(super) fn summed_over(&self, index: LoopIndex) -> Option<Self> {
        let mut terms = Vec::new();
        for term in &self.terms {
            let (mut orders, rest) = split_iterations(term, index);
            let mut parts = vec![(orders.pop().unwrap_or(0), term.coefficient)];
            for order in orders {
                // n * C(n, k) = k * C(n, k) + (k + 1) * C(n, k + 1)
                (order == 1).then_some(())?;
                let times_n = |(k, c): (u8, i64)| [k, k + 1].map(|k| (k, c.wrapping_mul(k.into())));
                parts = parts.into_iter().flat_map(times_n).collect();
            }
            for (k, coefficient) in parts {
                let iteration = Atom::Iteration { of: index as u32, k: k + 1 };
                terms.push(Product::new(coefficient, rest.iter().copied().chain([iteration]))?);
            }
        }
        Self::sum(self.width, terms)
    }
}

/// The `k` of each factor that counts this loop's iterations, lowest first, and the other factors.
fn split_iterations(term: &Product, index: LoopIndex) -> (Vec<u8>, Vec<Atom>) {
    let (mut orders, mut rest) = (Vec::new(), Vec::new());
    for atom in term.atoms() {
        match atom {
            Atom::Iteration { of, k } if of as usize == index => orders.push(k),
            _ => rest.push(atom),
        }
    }
    (orders, rest)
}

fn wrap(width: u32, value: i64) -> i64 {
    Number::new(Scalar { kind: ScalarKind::Signed, width }, value as u64).signed()
}
