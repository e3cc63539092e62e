//! The values that an array index takes in a loop, and which indices can never meet.

use super::evolution;
use super::evolution::{Polynomial, Product, Recurrence};
use crate::analysis::cfg::LoopIndex;
use crate::analysis::snapshot::Snapshot;
use crate::ir::{Id, Position};
use crate::semantics::Number;

/// The values of one index over the whole loop: `base + first + stride * n`, up to `base + last`.
pub(super) struct Subscript {
    pub base: Vec<Product>,
    first: i64,
    stride: u64,
    /// `None` if there is no bound, or the index may wrap.
    last: Option<i64>,
}

impl Subscript {
    /// `None` unless it grows evenly. A missing index is 0.
    pub fn of(snapshot: &Snapshot, id: Option<Id>, index: LoopIndex, at: Position) -> Option<Self> {
        let evolution = snapshot.scalar_evolution();
        let value = match id {
            Some(id) => evolution.value_at(id, at)?,
            None => Polynomial::constant(32, 0),
        };

        let Recurrence { start, step } = evolution.recurrence(&value, index)?;
        let first = start.constant_term();
        let step = step.as_constant()?;

        let steps = if step == 0 { Some(0) } else { evolution.last_iteration(index, at) };
        let last = steps.and_then(|steps| evolution::after_steps(first, step, steps));

        Some(Self {
            base: start
                .terms()
                .iter()
                .copied()
                .filter(|term| !term.is_constant())
                .collect(),
            first,
            stride: step.unsigned_abs(),
            last: last.filter(|&last| Number::wrap(last, value.width) == last),
        })
    }

    /// The lowest and the highest offset from the base.
    fn bounds(&self) -> (i64, i64) {
        match self.last {
            Some(last) => (self.first.min(last), self.first.max(last)),
            None => (i64::MIN, i64::MAX),
        }
    }
}

/// Separates subscripts that differ modulo all strides, and then ranges that do not overlap. They
/// must all have the same base.
pub(super) fn disjoint_parts<T>(mut items: Vec<(&Subscript, T)>) -> Vec<Vec<T>> {
    let mut modulus = items.iter().map(|(subscript, _)| subscript.stride).fold(0, gcd);
    if items.iter().any(|(subscript, _)| subscript.last.is_none()) {
        // Only powers of two survive wrapping.
        modulus &= modulus.wrapping_neg();
    }

    let residue_of =
        |subscript: &Subscript| i128::from(subscript.first).checked_rem_euclid(modulus.into());
    items.sort_by_key(|(subscript, _)| (residue_of(subscript), subscript.bounds()));

    let mut parts: Vec<Vec<T>> = Vec::new();
    let mut part_residue = None;
    let mut part_end = i64::MIN;

    for (subscript, item) in items {
        let (low, high) = subscript.bounds();
        let residue = residue_of(subscript);

        match parts.last_mut() {
            Some(part) if residue == part_residue && low <= part_end => {
                part_end = part_end.max(high);
                part.push(item);
            }
            _ => {
                part_residue = residue;
                part_end = high;
                parts.push(vec![item]);
            }
        }
    }
    parts
}

fn gcd(mut a: u64, mut b: u64) -> u64 {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}
