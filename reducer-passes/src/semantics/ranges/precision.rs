//! The formats of floats, and the operations from which all others inherit their errors.

use half::f16;

use super::range::{Doubt, Range, Ranged, exponent, power_of_two};
use crate::semantics::undefined::Undefined;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Precision {
    fraction_bits: i16,
    /// Of a finite float. One less than its negation is that of the least normal one.
    greatest_exponent: i16,
}

impl Precision {
    /// Also all that `RelaxedPrecision` guarantees.
    pub const HALF: Self = Self { fraction_bits: 10, greatest_exponent: 15 };
    pub const SINGLE: Self = Self { fraction_bits: 23, greatest_exponent: 127 };
    pub const DOUBLE: Self = Self { fraction_bits: 52, greatest_exponent: 1023 };

    #[inline]
    pub fn of_width(width: u32) -> Self {
        match width {
            16 => Self::HALF,
            64 => Self::DOUBLE,
            _ => Self::SINGLE,
        }
    }

    #[inline]
    pub fn decode(self, bits: u64) -> f64 {
        match self {
            Self::HALF => f16::from_bits(bits as u16).into(),
            Self::DOUBLE => f64::from_bits(bits),
            _ => f32::from_bits(bits as u32).into(),
        }
    }

    /// Of the nearest float.
    pub fn encode(self, value: f64) -> u64 {
        match self {
            Self::HALF => f16::from_f64(value).to_bits().into(),
            Self::DOUBLE => value.to_bits(),
            _ => (value as f32).to_bits().into(),
        }
    }

    /// No less than one unit in the last place, relative to the value.
    #[inline]
    fn epsilon(self) -> f64 {
        power_of_two(-self.fraction_bits)
    }

    /// For an error that is stated in such units. Doubles need be no better than single floats.
    pub(super) fn units(self, count: f64) -> f64 {
        count * self.epsilon().max(Self::SINGLE.epsilon())
    }

    #[inline]
    fn least_normal(self) -> f64 {
        power_of_two(1 - self.greatest_exponent)
    }

    #[inline]
    fn greatest(self) -> f64 {
        power_of_two(self.greatest_exponent) * (2.0 - self.epsilon())
    }

    /// As an operand or a result: it must be finite, and a denormal may be flushed.
    #[inline]
    pub fn admit(self, range: Range) -> Ranged {
        let (least, greatest) = (self.least_normal(), self.greatest());
        let Range { low, high, .. } = range;
        if !(-greatest <= low && high <= greatest) {
            let may_be_finite = low <= greatest && -greatest <= high;
            return Err(if may_be_finite { Doubt::Rounding } else { Doubt::NotFinite });
        }

        let is_denormal = |end: f64| end != 0.0 && end.abs() < least;
        if !is_denormal(low) && !is_denormal(high) {
            return Ok(range);
        }
        let spacing = least * self.epsilon();
        let outward_low = if low < 0.0 { low - spacing } else { 0.0 };
        let outward_high = if high > 0.0 { high + spacing } else { 0.0 };
        Ok(Range::new(
            if is_denormal(low) { outward_low } else { low },
            if is_denormal(high) { outward_high } else { high },
        ))
    }

    /// To this precision, in either direction.
    pub fn round(self, range: Range) -> Ranged {
        if range.top - range.grain <= self.fraction_bits {
            return self.admit(range);
        }

        let rounded = |end: f64, direction: fn(f64) -> f64| {
            let unit = power_of_two(exponent(end) - self.fraction_bits);
            direction(end / unit) * unit
        };
        self.admit(Range::new(rounded(range.low, f64::floor), rounded(range.high, f64::ceil)))
    }

    pub fn of_integer(self, integer: i128) -> Ranged {
        let nearest = integer as f64;
        match nearest as i128 == integer {
            true => self.round(Range::point(nearest)),
            false => self.round(Range::new(nearest.next_down(), nearest.next_up())),
        }
    }

    #[inline]
    pub fn add(self, left: Range, right: Range) -> Ranged {
        let (low, high) = (left.low + right.low, left.high + right.high);
        let own = exponent(low.abs().max(high.abs()));
        let top = left.top.max(right.top).max(own);
        let is_sum = left.is_sum || right.is_sum || !left.is_zero() && !right.is_zero();
        let sum = Range { low, high, top, grain: left.grain.min(right.grain), is_sum, swing: 0 };

        let is_exact_in_any_order = top - sum.grain <= self.fraction_bits;
        if is_exact_in_any_order || self.is_lone_exact_sum(left, right) {
            return self.admit(sum);
        }
        self.admit(self.with_rounding(sum))
    }

    fn is_lone_exact_sum(self, left: Range, right: Range) -> bool {
        let sum = Range::point(left.low + right.low);
        let is_lone = |term: Range| Range { swing: 0, ..term } == Range::point(term.low);

        is_lone(left) && left.is_zero()
            || is_lone(right) && right.is_zero()
            || is_lone(left)
                && is_lone(right)
                && sum.low - left.low == right.low
                && sum.low - right.low == left.low
                && sum.top - sum.grain <= self.fraction_bits
    }

    /// Where terms have cancelled, another order of them rounds at their size.
    fn with_rounding(self, exact: Range) -> Range {
        let rounded = match exact.has_cancelled() {
            true => exact.widened(0.0, power_of_two(exact.top - self.fraction_bits)),
            false => exact.widened(self.epsilon(), 0.0),
        };
        Range { top: exact.top, ..rounded }
    }

    #[inline]
    pub fn sub(self, left: Range, right: Range) -> Ranged {
        self.add(left, right.negated())
    }

    #[inline]
    pub fn mul(self, left: Range, right: Range) -> Ranged {
        let (low, high) = corners(left, right, |left, right| left * right);
        let own = exponent(low.abs().max(high.abs()));
        let grain = left.grain + right.grain;

        // A factor may be distributed over the terms of the other.
        let spread = |sum: Range, factor: Range| match sum.has_cancelled() {
            true => sum.top + exponent(factor.magnitude()),
            false => own,
        };
        let top = own.max(spread(left, right)).max(spread(right, left));
        let grain = grain.clamp(-4000, 4000);
        let product = Range { low, high, top, grain, is_sum: false, swing: 0 };

        let only_scales = is_scale(left) || is_scale(right);
        let is_exact = only_scales || top - grain <= self.fraction_bits;
        let rounded = if is_exact { product } else { self.with_rounding(product) };

        let powers = [left, right].map(|factor| exponent(factor.magnitude()));
        self.in_any_order(self.admit(rounded.settled())?, powers, left.swing + right.swing)
    }

    /// Another order of a product's factors may overflow or underflow on the way.
    #[inline]
    fn in_any_order(self, product: Range, [left, right]: [i16; 2], inherited: i16) -> Ranged {
        if product.is_zero() {
            return Ok(product);
        }

        let made_up = if (left < 0) == (right < 0) { 0 } else { left.abs().min(right.abs()) };
        let swing = inherited + made_up;
        let furthest = exponent(product.magnitude()).abs() + swing;

        match inherited > 0 && furthest >= self.greatest_exponent {
            true => Err(Doubt::Rounding),
            false => Ok(Range { swing, ..product }),
        }
    }

    pub fn div(self, dividend: Range, divisor: Range) -> Ranged {
        if divisor.is_zero() {
            return Err(Doubt::Undefined(Undefined::DivisionByZero));
        } else if divisor.contains(0.0) || divisor.magnitude() > self.least_normal().recip() {
            return Err(Doubt::Rounding);
        }

        // Vulkan would allow an error even here, but no reciprocal of a power of two has one.
        if is_scale(divisor) {
            return self.mul(dividend, Range::point(divisor.low.recip()));
        }
        let (low, high) = corners(dividend, divisor, |dividend, divisor| dividend / divisor);
        let quotient = self.admit(Range::new(low, high).widened(self.units(2.5), 0.0))?;

        let powers = [exponent(dividend.magnitude()), -exponent(divisor.magnitude())];
        self.in_any_order(quotient, powers, dividend.swing + divisor.swing)
    }

    pub(super) fn ldexp(self, significand: Range, power: f64) -> Ranged {
        let greatest = f64::from(self.greatest_exponent);
        if power > greatest + 1.0 {
            return Err(Doubt::Undefined(Undefined::OutsideDomain));
        }

        // In two halves, since the whole power of two may be no float.
        let half = (power / 2.0).floor();
        let scale = |power: f64| power_of_two(power.max(-1100.0) as i16);
        let scaled =
            self.admit(significand.through(|end| end * scale(half) * scale(power - half)))?;

        let may_be_flushed = power < 1.0 - greatest;
        Ok(if may_be_flushed { scaled.hull(Range::point(0.0)) } else { scaled })
    }
}

/// Zero, or a power of two.
#[inline]
fn is_scale(range: Range) -> bool {
    range.is_point() && range.low.to_bits() << 12 == 0 && !range.has_cancelled()
}

/// The least and the greatest result.
#[inline]
pub(super) fn corners(left: Range, right: Range, apply: impl Fn(f64, f64) -> f64) -> (f64, f64) {
    let first = apply(left.low, right.low);
    if left.is_point() && right.is_point() {
        return (first, first);
    }

    let others =
        [apply(left.low, right.high), apply(left.high, right.low), apply(left.high, right.high)];
    (others.into_iter().fold(first, f64::min), others.into_iter().fold(first, f64::max))
}

#[cfg(test)]
mod tests {
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::semantics::Relation;

    const SINGLE: Precision = Precision::SINGLE;

    fn point(value: f32) -> Range {
        Range::point(value.into())
    }

    fn sum(terms: &[f32]) -> Range {
        terms
            .iter()
            .fold(point(0.0), |sum, &term| SINGLE.add(sum, point(term)).unwrap())
    }

    #[test]
    fn what_no_order_rounds_is_a_point() {
        assert_eq!(sum(&[0.5, 3.0, -1.25]).settled(), point(2.25));
        assert_eq!(sum(&[0.1, 0.1]).settled(), point(0.2));
        assert_eq!(SINGLE.mul(point(0.1), point(4.0)).unwrap().settled(), point(0.4));
        assert_eq!(SINGLE.div(point(3.0), point(256.0)).unwrap().settled(), point(3.0 / 256.0));
    }

    #[test]
    fn a_sum_allows_for_another_order() {
        let reordered = sum(&[1e8, -1e8, 1.0]);
        assert!(reordered.contains(0.0) && reordered.contains(1.0));
    }

    #[test]
    fn a_product_that_underflows_in_another_order_has_no_value() {
        let product = |factors: [f32; 3]| {
            let [first, second, third] = factors.map(point);
            SINGLE.mul(SINGLE.mul(first, second)?, third)
        };

        assert_eq!(product([1e30, 1e-25, 1e-25]), Err(Doubt::Rounding));
        assert!(product([1e10, 1e-8, 1e-8]).unwrap().contains(1e-6));
    }

    #[test]
    fn ldexp_has_limits_on_its_power() {
        assert_eq!(SINGLE.ldexp(point(0.25), 128.0), Ok(point(2_f32.powi(126))));
        assert!(matches!(SINGLE.ldexp(point(1e-30), 129.0), Err(Doubt::Undefined(_))));
        assert!(SINGLE.ldexp(point(1e30), -127.0).unwrap().contains(0.0));
    }

    #[test]
    fn rounding_decides_no_comparison() {
        let third = SINGLE.div(point(1.0), point(3.0)).unwrap();
        let one = SINGLE.mul(third, point(3.0)).unwrap();

        assert_eq!(one.compare(Relation::Equal, point(1.0)), Err(Doubt::Rounding));
        assert_eq!(one.compare(Relation::Less, point(1.001)), Ok(true));
        assert_eq!(point(1.0).compare(Relation::GreaterOrEqual, point(1.0)), Ok(true));
    }

    #[test]
    fn a_denormal_may_be_flushed_and_an_overflow_has_no_value() {
        let tiny = SINGLE.mul(point(1e-30), point(1e-10)).unwrap();
        assert!(tiny.contains(0.0) && tiny.contains((1e-30_f32 * 1e-10).into()));
        assert_eq!(SINGLE.mul(point(1e30), point(1e30)), Err(Doubt::NotFinite));
    }

    #[test]
    fn a_range_holds_the_fused_and_the_reordered_result() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
        for _ in 0..20_000 {
            let [a, b, c, d] = [(); 4].map(|()| {
                let digits = random.random_range(0..24);
                let whole = random.random_range(-(1 << digits)..=1 << digits) as f32;
                whole * 2_f32.powi(random.random_range(-20..4))
            });

            let product = SINGLE.mul(point(a), point(b)).unwrap();
            let range = SINGLE.add(SINGLE.add(product, point(c)).unwrap(), point(d)).unwrap();
            for result in [a * b + c + d, a.mul_add(b, c) + d, a.mul_add(b, c + d), a * b + d + c] {
                assert!(range.contains(result.into()), "{a:e} * {b:e} + {c:e} + {d:e}: {range:?}");
            }
        }
    }
}
