//! Operations that yield one of their operands, or a constant whatever the other operand is.

use rspirv::spirv::Op;

use super::lanes;
use crate::analysis::{Comparison, Number, Snapshot};
use crate::edit::Term;
use crate::ir::{Id, Instruction};

/// The constants that have identities. For a boolean, `ONES` is true.
type Pattern = fn(Number) -> bool;
const ZERO: Pattern = |number| number.bits == 0;
const ONE: Pattern = |number| number == Number::one(number.scalar);
const ONES: Pattern = |number| number.signed() == -1;

fn is_all(snapshot: &Snapshot, id: Id, pattern: Pattern) -> bool {
    lanes(snapshot, id).is_some_and(|lanes| lanes.into_iter().all(pattern))
}

pub fn equal_operand(snapshot: &Snapshot, instruction: Instruction<'_>) -> Option<Id> {
    let (left, right) = (instruction.word(3), instruction.word(4));
    let right_is = |pattern| is_all(snapshot, right, pattern).then_some(left);
    let either_is =
        |pattern| right_is(pattern).or_else(|| is_all(snapshot, left, pattern).then_some(right));
    let same = (left == right).then_some(left);
    match instruction.op {
        Op::CopyObject => Some(left),
        Op::IAdd | Op::BitwiseXor | Op::LogicalNotEqual => either_is(ZERO),
        Op::IMul => either_is(ONE),
        Op::LogicalEqual => either_is(ONES),
        Op::BitwiseOr | Op::LogicalOr => same.or_else(|| either_is(ZERO)),
        Op::BitwiseAnd | Op::LogicalAnd => same.or_else(|| either_is(ONES)),
        Op::SDiv | Op::UDiv => right_is(ONE),
        Op::ISub | Op::ShiftLeftLogical | Op::ShiftRightLogical | Op::ShiftRightArithmetic => {
            right_is(ZERO)
        }
        Op::Not | Op::LogicalNot | Op::SNegate | Op::Bitcast => {
            let inner = snapshot.definition(left).filter(|inner| inner.op == instruction.op);
            inner.map(|inner| inner.word(3))
        }
        Op::Select => {
            let otherwise = instruction.word(5);
            let is_first = right == otherwise || is_all(snapshot, left, ONES);
            is_first.then_some(right).or_else(|| is_all(snapshot, left, ZERO).then_some(otherwise))
        }
        Op::Phi => {
            let values = instruction.phi_inputs().map(|(value, _)| value);
            let mut others = values.filter(|&value| value != instruction.word(2));
            others.next().filter(|&first| others.all(|value| value == first))
        }
        _ => None,
    }
}

pub fn forced_constant(snapshot: &Snapshot, instruction: Instruction<'_>) -> Option<Term> {
    let (of_type, left, right) = (instruction.word(1), instruction.word(3), instruction.word(4));
    let either_is = |pattern| is_all(snapshot, left, pattern) || is_all(snapshot, right, pattern);
    let is_zero = match instruction.op {
        Op::IMul | Op::BitwiseAnd | Op::LogicalAnd if either_is(ZERO) => true,
        Op::ISub | Op::BitwiseXor if left == right => true,
        Op::UMod if is_all(snapshot, right, ONE) => true,
        Op::LogicalOr if either_is(ONES) => false,
        op if left == right => !Comparison::of(op)?.holds(std::cmp::Ordering::Equal),
        _ => return None,
    };
    if is_zero { Term::zero(snapshot, of_type) } else { Term::one(snapshot, of_type) }
}
