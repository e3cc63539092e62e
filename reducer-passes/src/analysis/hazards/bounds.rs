//! Operands that are plainly in range.

use rspirv::spirv::Op;

use crate::analysis::snapshot::Snapshot;
use crate::ir::views::{OpSelect, Operator};
use crate::ir::{Id, Instruction, WordIndex};

/// Whether an operand surely lies in the interval that `holds` describes, in every component.
pub(super) fn stays_within(
    snapshot: &Snapshot,
    user: Instruction<'_>,
    word: WordIndex,
    holds: impl Fn(i64) -> bool,
) -> bool {
    let id = user.id_at(word);
    let Some(value) = snapshot.definition(id) else { return false };
    let is_constant_within = |id| snapshot.number(id).is_some_and(|number| holds(number.signed()));

    match value.op {
        Op::ConstantNull => holds(0),
        Op::ConstantComposite => value.operand_ids().all(is_constant_within),
        Op::BitwiseAnd if holds(0) && value.operand_ids().any(is_constant_within) => true,
        Op::Select => guarded_by(snapshot, id, Op::ULessThan).is_some_and(
            |GuardConstants { bound, otherwise }| {
                bound > 0 && holds(0) && holds(bound - 1) && holds(otherwise)
            },
        ),
        _ if is_constant_within(id) => true,
        _ => {
            let range = snapshot.scalar_evolution().range_at(id, user.position);
            range.is_some_and(|range| holds(*range.start()) && holds(*range.end()))
        }
    }
}

pub(super) fn is_safe_divisor(
    snapshot: &Snapshot,
    division: Instruction<'_>,
    word: WordIndex,
) -> bool {
    let is_guarded = |comparison| {
        guarded_by(snapshot, division.id_at(word), comparison)
            .is_some_and(|guard| guard.bound == 0 && guard.otherwise > 0)
    };

    is_guarded(Op::INotEqual)
        || is_guarded(Op::FOrdNotEqual)
        || stays_within(snapshot, division, word, |divisor| divisor > 0)
}

/// The two constants of `comparison(x, bound) ? x : otherwise`.
struct GuardConstants {
    bound: i64,
    otherwise: i64,
}

fn guarded_by(snapshot: &Snapshot, value: Id, comparison: Op) -> Option<GuardConstants> {
    let choice = snapshot.defined_by::<OpSelect>(value)?;
    let test = snapshot.defined_by::<Operator>(choice.condition())?;
    if test.op != comparison || test.left() != choice.if_true() {
        return None;
    }

    Some(GuardConstants {
        bound: each_component(snapshot, test.right())?,
        otherwise: each_component(snapshot, choice.if_false())?,
    })
}

/// Of a constant that has the same in all.
fn each_component(snapshot: &Snapshot, id: Id) -> Option<i64> {
    let constant = snapshot.definition(id)?;
    let first = constant.operand_ids().next().unwrap_or(id);

    match constant.op {
        Op::ConstantNull => Some(0),
        Op::ConstantComposite if constant.operand_ids().all(|part| part == first) => {
            Some(snapshot.number(first)?.signed())
        }
        _ => Some(snapshot.number(id)?.signed()),
    }
}
