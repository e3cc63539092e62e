//! Operations that yield one of their operands, or a constant whatever the other operand is.

use std::cmp::Ordering;

use rspirv::spirv::Op;

use crate::analysis::Snapshot;
use crate::edit::Term;
use crate::ir::views::{OpPhi, OpSelect, Operator, View};
use crate::ir::{Id, Instruction};
use crate::semantics::{Comparison, Number};

/// Picks out the constants that have some identity.
type Pattern = fn(Number) -> bool;

const ZERO: Pattern = Number::is_zero;
const ONE: Pattern = Number::is_one;
const ALL_ONES: Pattern = Number::is_all_ones;

/// The value is a constant of which every component fits the pattern.
fn is(snapshot: &Snapshot, value: Id, pattern: Pattern) -> bool {
    snapshot
        .numbers(value)
        .is_some_and(|numbers| numbers.into_iter().all(pattern))
}

pub(super) fn equal_operand(snapshot: &Snapshot, instruction: Instruction<'_>) -> Option<Id> {
    match instruction.view() {
        View::OpCopyObject(copy) => Some(copy.operand()),
        View::OpSelect(select) => selected(snapshot, select),
        View::OpPhi(phi) => only_input(phi),
        _ => unchanged_operand(snapshot, Operator::of(instruction)?),
    }
}

fn selected(snapshot: &Snapshot, select: OpSelect<'_>) -> Option<Id> {
    if select.if_true() == select.if_false() || is(snapshot, select.condition(), ALL_ONES) {
        return Some(select.if_true());
    }
    is(snapshot, select.condition(), ZERO).then(|| select.if_false())
}

/// The one value that a phi takes, apart from its own.
fn only_input(phi: OpPhi<'_>) -> Option<Id> {
    let mut values = phi.inputs().map(|input| input.value).filter(|&value| value != phi.id());
    let first = values.next()?;

    values.all(|value| value == first).then_some(first)
}

fn unchanged_operand(snapshot: &Snapshot, operator: Operator<'_>) -> Option<Id> {
    let left = operator.left();
    let right = operator.right();
    let if_right_is = |pattern| is(snapshot, right, pattern).then_some(left);
    let if_either_is =
        |pattern| if_right_is(pattern).or_else(|| is(snapshot, left, pattern).then_some(right));

    match operator.op {
        Op::BitwiseOr | Op::LogicalOr | Op::BitwiseAnd | Op::LogicalAnd if left == right => {
            Some(left)
        }
        Op::IAdd | Op::BitwiseXor | Op::BitwiseOr | Op::LogicalOr | Op::LogicalNotEqual => {
            if_either_is(ZERO)
        }
        Op::BitwiseAnd | Op::LogicalAnd | Op::LogicalEqual => if_either_is(ALL_ONES),
        Op::IMul => if_either_is(ONE),
        Op::SDiv | Op::UDiv => if_right_is(ONE),
        Op::ISub | Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic => {
            if_right_is(ZERO)
        }
        // Each of these undoes itself.
        Op::Not | Op::LogicalNot | Op::SNegate | Op::Bitcast => {
            let inner = snapshot.defined_by::<Operator>(left)?;
            (inner.op == operator.op).then(|| inner.left())
        }
        _ => None,
    }
}

pub(super) fn forced_constant(snapshot: &Snapshot, instruction: Instruction<'_>) -> Option<Term> {
    let operator = Operator::of(instruction)?;
    let left = operator.left();
    let right = operator.right();

    let either_is = |pattern| is(snapshot, left, pattern) || is(snapshot, right, pattern);
    let zero = || Term::zero(snapshot, operator.type_id());
    let one = || Term::one(snapshot, operator.type_id());

    match operator.op {
        Op::IMul | Op::BitwiseAnd | Op::LogicalAnd if either_is(ZERO) => zero(),
        Op::ISub | Op::BitwiseXor if left == right => zero(),
        Op::UMod if is(snapshot, right, ONE) => zero(),
        Op::LogicalOr if either_is(ALL_ONES) => one(),
        op if left == right => {
            let holds = Comparison::of(op)?.relation.holds(Ordering::Equal);
            if holds { one() } else { zero() }
        }
        _ => None,
    }
}
