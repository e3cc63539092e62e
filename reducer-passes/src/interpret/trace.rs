//! What a module was seen to do, over all its invocations.

use rustc_hash::{FxHashMap, FxHashSet};

use super::value::Value;
use crate::ir::{Id, Position};
use crate::semantics::{Number, Precision, Scalar};

/// Enough for the first iterations of a loop.
const MOST_VALUES: usize = 4;

/// A wider range is no one value.
const NARROW: f64 = 1e-3;

#[derive(Clone, Debug, Default)]
pub struct Trace {
    values: FxHashMap<Position, Seen>,
    arms: FxHashSet<(Position, Id)>,
}

#[derive(Clone, Debug, Default)]
struct Seen {
    distinct: Vec<Vec<Number>>,
    has_others: bool,
}

impl Trace {
    /// The first few different values of a scalar or a vector. A range counts as its middle.
    pub fn first_values(&self, position: Position) -> &[Vec<Number>] {
        self.values.get(&position).map_or(&[], |seen| &seen.distinct)
    }

    pub fn only_value(&self, position: Position) -> Option<&[Number]> {
        match self.values.get(&position)? {
            Seen { distinct, has_others: false } if distinct.len() == 1 => Some(&distinct[0]),
            _ => None,
        }
    }

    pub fn has_taken(&self, terminator: Position, label: Id) -> bool {
        self.arms.contains(&(terminator, label))
    }

    pub(super) fn note_arm(&mut self, terminator: Position, label: Id) {
        self.arms.insert((terminator, label));
    }

    pub(super) fn note_value(&mut self, position: Position, scalar: Scalar, values: &[Value]) {
        let seen = self.values.entry(position).or_default();
        if seen.has_others {
            return;
        }

        let number = |value: &Value| match *value {
            Value::Bits(bits) => Some(Number { scalar, bits }),
            Value::Real(range) if range.high - range.low <= range.magnitude().max(1.0) * NARROW => {
                let bits = Precision::of_width(scalar.width).encode(range.middle());
                Some(Number { scalar, bits })
            }
            _ => None,
        };
        let is_known = |known: &Vec<Number>| {
            known
                .iter()
                .zip(values)
                .all(|(&known, value)| Some(known) == number(value))
        };
        if seen.distinct.iter().any(is_known) {
            return;
        }

        match values.iter().map(number).collect() {
            Some(numbers) if seen.distinct.len() < MOST_VALUES => seen.distinct.push(numbers),
            _ => seen.has_others = true,
        }
    }
}
