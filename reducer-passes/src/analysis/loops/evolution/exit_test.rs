//! For how many iterations a comparison of two recurrences holds.

use rspirv::spirv::Op;

use super::polynomial::Polynomial;
use super::tables::BackEdgeCount;
use crate::semantics::{Comparison, Relation};

/// One operand of the comparison.
pub(super) struct LinearOperand {
    pub start: Polynomial,
    pub step: i64,
}

pub(super) fn iterations_while(
    comparison: Comparison,
    left: LinearOperand,
    right: LinearOperand,
) -> Option<BackEdgeCount> {
    let gap = right.start.minus(&left.start)?;
    // How much the left side gains in each iteration.
    let closing = left.step.wrapping_sub(right.step);

    if let (Relation::NotEqual, Some(distance)) = (comparison.relation, gap.as_constant()) {
        return solve_congruence(closing as u64, distance as u64, gap.width)
            .map(BackEdgeCount::Constant);
    }
    if left.start.as_constant().is_some() && right.start.as_constant().is_some() {
        return first_failure(comparison, &left, &right).map(BackEdgeCount::Constant);
    }

    // If one side stands still and the other comes closer by one, neither can wrap.
    let has_fixed_side = left.step == 0 || right.step == 0;
    let needs_guard = match (comparison.relation, closing) {
        (Relation::NotEqual, 1 | -1) => false,
        (Relation::Less, 1) | (Relation::Greater, -1) if has_fixed_side => true,
        _ => return None,
    };

    let (from, to) = if closing == 1 {
        (left.start, right.start)
    } else {
        (right.start, left.start)
    };
    let guard = match comparison.is_signed {
        _ if !needs_guard => None,
        true => Some(Op::SLessThan),
        false if from.is_zero() => None,
        false => Some(Op::ULessThan),
    };
    Some(BackEdgeCount::Distance { from, to, guard })
}

/// The first iteration in which the comparison of two constant recurrences fails. Until a side
/// wraps it can change only once, so a bisection finds it. It is followed one step further.
fn first_failure(
    comparison: Comparison,
    left: &LinearOperand,
    right: &LinearOperand,
) -> Option<u64> {
    let size = 1i128 << left.start.width;
    let lowest = if comparison.is_signed { -size / 2 } else { 0 };

    // Counted from the lowest value, so that both kinds of integer are ordered alike.
    let value = |side: &LinearOperand, iteration: u64| {
        let start = i128::from(side.start.constant_term()) - lowest;
        let progress = i128::from(side.step).wrapping_mul(iteration.into());
        start.wrapping_add(progress).rem_euclid(size)
    };
    let first_wrap = |side: &LinearOperand| {
        let room = if side.step > 0 { size - 1 - value(side, 0) } else { value(side, 0) };
        let steps = room.checked_div(i128::from(side.step).abs());
        steps.map_or(u64::MAX, |steps| (steps as u64).saturating_add(1))
    };
    let holds = |iteration| {
        comparison
            .relation
            .holds(value(left, iteration).cmp(&value(right, iteration)))
    };

    if !holds(0) {
        return Some(0);
    }

    let mut passing = 0;
    let mut limit = first_wrap(left).min(first_wrap(right));
    while limit - passing > 1 {
        let middle = passing + (limit - passing) / 2;
        if holds(middle) {
            passing = middle;
        } else {
            limit = middle;
        }
    }
    (!holds(limit)).then_some(limit)
}

/// The least `n` with `step * n == gap`, modulo 2 to the power of `width`.
fn solve_congruence(step: u64, gap: u64, width: u32) -> Option<u64> {
    let mask = u64::MAX >> (64 - width);
    let step = step & mask;
    let gap = gap & mask;
    if gap == 0 {
        return Some(0);
    }

    let shift = step.trailing_zeros();
    if gap.trailing_zeros() < shift {
        return None;
    }

    // Each round of Newton's iteration doubles the correct bits of the inverse.
    let odd = step >> shift;
    let mut inverse = odd;
    for _ in 0..5 {
        inverse = inverse.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(inverse)));
    }

    Some((gap >> shift).wrapping_mul(inverse) & (mask >> shift))
}
