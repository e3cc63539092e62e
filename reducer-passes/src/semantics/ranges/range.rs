//! The values that one float may have.

use crate::semantics::comparison::Relation;
use crate::semantics::undefined::Undefined;

/// Why an operation has no range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Doubt {
    Undefined(Undefined),
    /// Some of the permitted operands give one answer, and some another.
    Rounding,
    /// A driver may assume that there is no infinity and no NaN.
    NotFinite,
    NotModelled,
}

pub type Ranged = Result<Range, Doubt>;

/// Beyond any exponent, and safe to add to another.
const FAR: i16 = 4000;

/// Always finite. A driver may add the terms of a sum in any order, and so the factors of a
/// product, so a range remembers them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Range {
    pub low: f64,
    pub high: f64,
    /// The exponent of the largest term or partial sum.
    pub(super) top: i16,
    /// Each term is a multiple of two to this power.
    pub(super) grain: i16,
    /// It has more than one term.
    pub(super) is_sum: bool,
    /// By how many powers of two its factors make up for one another.
    pub(super) swing: i16,
}

impl Range {
    #[inline]
    pub fn point(value: f64) -> Self {
        Self {
            low: value,
            high: value,
            top: exponent(value),
            grain: lowest_bit(value),
            is_sum: false,
            swing: 0,
        }
    }

    #[inline]
    pub fn new(low: f64, high: f64) -> Self {
        if low == high {
            return Self::point(low);
        }
        let top = exponent(low.abs().max(high.abs()));
        Self { low, high, top, grain: -FAR, is_sum: false, swing: 0 }
    }

    /// Only `low`, and what whole steps from there reach.
    pub fn in_whole_steps(low: f64, high: f64) -> Self {
        match Self::new(low, high) {
            point if low == high => point,
            range => Self { grain: lowest_bit(low).min(0), ..range },
        }
    }

    #[inline]
    pub fn is_point(self) -> bool {
        self.low == self.high
    }

    #[inline]
    pub fn is_zero(self) -> bool {
        self.low == 0.0 && self.high == 0.0
    }

    pub fn contains(self, value: f64) -> bool {
        self.low <= value && value <= self.high
    }

    pub fn middle(self) -> f64 {
        if self.is_point() {
            self.low
        } else {
            self.low / 2.0 + self.high / 2.0
        }
    }

    #[inline]
    pub fn magnitude(self) -> f64 {
        self.low.abs().max(self.high.abs())
    }

    /// One or the other.
    pub fn hull(self, other: Self) -> Self {
        let both = Self::new(self.low.min(other.low), self.high.max(other.high));
        Self { grain: self.grain.min(other.grain), ..both }
    }

    /// As if it had come from memory, so that its terms mix with no later ones.
    #[inline]
    pub fn settled(self) -> Self {
        match Self::new(self.low, self.high) {
            point if self.is_point() => point,
            range => Self { grain: self.grain, ..range },
        }
    }

    #[inline]
    pub fn negated(self) -> Self {
        Self { low: -self.high, high: -self.low, ..self }
    }

    pub fn abs(self) -> Self {
        let least = if self.contains(0.0) {
            0.0
        } else {
            self.low.abs().min(self.high.abs())
        };
        Self { low: least, high: self.magnitude(), ..self }.settled()
    }

    pub fn min(self, other: Self) -> Self {
        if self.high <= other.low {
            self.settled()
        } else if other.high <= self.low {
            other.settled()
        } else {
            Self { high: self.high.min(other.high), ..self.hull(other) }.settled()
        }
    }

    pub fn max(self, other: Self) -> Self {
        self.negated().min(other.negated()).negated()
    }

    pub fn clamped(self, low: f64, high: f64) -> Self {
        self.max(Self::point(low)).min(Self::point(high))
    }

    pub fn widened(self, relative: f64, absolute: f64) -> Self {
        let error = |end: f64| end.abs() * relative + absolute;
        Self::new(self.low - error(self.low), self.high + error(self.high))
    }

    /// Through a function that never falls, or never rises.
    pub fn through(self, function: impl Fn(f64) -> f64) -> Self {
        let (first, last) = (function(self.low), function(self.high));
        Self::new(first.min(last), first.max(last))
    }

    pub fn compare(self, relation: Relation, other: Self) -> Result<bool, Doubt> {
        let least = (self.low - other.high).partial_cmp(&0.0).ok_or(Doubt::NotFinite)?;
        let most = (self.high - other.low).partial_cmp(&0.0).ok_or(Doubt::NotFinite)?;

        let holds = relation.holds(least);
        let may_be_equal = least.is_le() && most.is_ge();
        let is_decided = holds == relation.holds(most)
            && (!may_be_equal || holds == relation.holds(std::cmp::Ordering::Equal));
        if is_decided { Ok(holds) } else { Err(Doubt::Rounding) }
    }

    /// A significand from a half to one, and its exponent.
    pub fn split(self) -> Result<(Self, i16), Doubt> {
        if self.is_zero() {
            return Ok((self, 0));
        } else if self.contains(0.0) || exponent(self.low) != exponent(self.high) {
            return Err(Doubt::Rounding);
        }

        let power = exponent(self.low) + 1;
        Ok((self.through(|end| end / power_of_two(power - 1) / 2.0), power))
    }

    /// Some term is larger than the sum.
    #[inline]
    pub(super) fn has_cancelled(self) -> bool {
        self.top > exponent(self.magnitude())
    }
}

#[inline]
pub(super) fn exponent(value: f64) -> i16 {
    if value == 0.0 {
        -FAR
    } else {
        (value.to_bits() >> 52 & 0x7ff) as i16 - 1023
    }
}

#[inline]
fn lowest_bit(value: f64) -> i16 {
    let zeros = (value.to_bits() | 1 << 52).trailing_zeros() as i16;
    if value == 0.0 { FAR } else { exponent(value) - 52 + zeros }
}

#[inline]
pub(super) fn power_of_two(exponent: i16) -> f64 {
    f64::from_bits(((exponent.clamp(-1022, 1023) + 1023) as u64) << 52)
}
