//! Constants, and the other numbers that an author chose.

use half::f16;
use rspirv::spirv::Op;

use super::{Remnant, by_rank};
use crate::analysis::Snapshot;
use crate::analysis::values::operands;
use crate::edit::{Edit, Opportunity, Template, Term};
use crate::ir::views::{OpConstant, OpSwitch};
use crate::ir::{Instruction, Role};
use crate::semantics::{Number, ScalarKind, floats};

const LARGEST_PLAIN: u32 = 16;

/// A small one, a power of two, or a mask of low bits.
pub fn is_plain_integer(value: i128) -> bool {
    let size = value.unsigned_abs();
    size <= LARGEST_PLAIN.into() || size.is_power_of_two() || (size + 1).is_power_of_two()
}

/// A small number of quarters, a power of two, or no number at all.
pub fn is_plain_real(value: f64) -> bool {
    let is_power_of_two = value.to_bits() << 12 == 0;
    value.is_nan()
        || is_power_of_two
        || value.abs() <= LARGEST_PLAIN.into() && (value * 4.0).fract() == 0.0
}

pub fn plain_numbers(snapshot: &Snapshot) -> Vec<Opportunity> {
    let constants = unusual_constants(snapshot)
        .map(|(constant, number)| plain_constants(snapshot, constant, number));
    let cases = snapshot
        .every::<OpSwitch<'_>>()
        .flat_map(|switch| plain_cases(snapshot, switch));
    by_rank(constants.chain(cases.map(|one| vec![one])))
}

/// Zero and one are `simplify-constant`'s to try.
fn plain_constants(
    snapshot: &Snapshot,
    constant: Instruction<'_>,
    number: Number,
) -> Vec<Opportunity> {
    if !snapshot
        .uses(constant.id())
        .all(|found| operands::takes_any_constant(snapshot, found))
    {
        return Vec::new();
    }

    let scalar = number.scalar;
    let mut choices = match scalar.is_float() {
        true => [2.0, 0.5, -1.0].map(|value| floats::nearest(value, scalar)).to_vec(),
        false => [2, 3, u64::MAX].map(|bits| Number::new(scalar, bits)).to_vec(),
    };
    // A loop might count down, or up to the largest number.
    if snapshot.loop_exits().depend_on(constant.position) {
        choices.pop();
    }

    let offer = |plain: Number| {
        let literal = plain.words().into_iter().map(Term::Literal);
        Opportunity::rewrite(
            constant.position,
            Template::redefining(constant, constant.op, literal),
        )
        .variant(plain.bits)
    };
    choices.into_iter().map(offer).collect()
}

/// Each unusual case takes a small number that no other has.
fn plain_cases(snapshot: &Snapshot, switch: OpSwitch<'_>) -> Vec<Opportunity> {
    let is_free = |value: &u32| switch.cases().all(|case| case.literal.first() != Some(value));
    let unusual = switch
        .cases()
        .filter(|case| !case.literal.iter().copied().all(is_plain_word));
    let ends_loop = snapshot.loop_exits().depend_on(switch.position);

    let offers = unusual
        .filter(|_| !ends_loop)
        .zip((0..=LARGEST_PLAIN).filter(is_free))
        .map(|(case, plain)| {
            let words = case.words.iter().zip([plain, 0]).take(case.literal.len());
            let edits =
                words.map(|(word, value)| Edit::set(switch.position, word, Term::Literal(value)));
            Opportunity::new(switch.position, edits).variant((case.literal, plain))
        });
    offers.collect()
}

pub(super) fn remnants(snapshot: &Snapshot) -> impl Iterator<Item = Remnant> {
    let constants = unusual_constants(snapshot)
        .map(|(_, number)| Remnant { kind: "constant", text: spelled(number) });

    let is_read_as_number =
        |instruction: &Instruction<'_>| snapshot.default_number(instruction.id()).is_some();
    let holders = snapshot.instructions().filter(move |instruction| {
        !is_read_as_number(instruction)
            && !matches!(instruction.op, Op::ExtInst | Op::SpecConstantOp)
    });
    let literals = holders
        .flat_map(Instruction::words_and_roles)
        .filter(|&(word, role)| role == Role::Literal && !is_plain_word(word));

    constants.chain(literals.map(|(word, _)| Remnant {
        kind: "offset, binding, case or other literal",
        text: word.to_string(),
    }))
}

fn unusual_constants(snapshot: &Snapshot) -> impl Iterator<Item = (Instruction<'_>, Number)> {
    let is_plain = |number: Number| match number.scalar.kind {
        ScalarKind::Float => is_plain_real(real(number)),
        _ => is_plain_integer(number.signed().into()) || is_plain_integer(number.bits.into()),
    };

    let constants = snapshot.every_global::<OpConstant<'_>>();
    constants.filter_map(move |constant| {
        Some((
            *constant,
            snapshot
                .default_number(constant.id())
                .filter(|&number| !is_plain(number))?,
        ))
    })
}

fn is_plain_word(word: u32) -> bool {
    is_plain_integer((word as i32).into())
}

fn real(number: Number) -> f64 {
    match number.scalar.width {
        16 => f16::from_bits(number.bits as u16).into(),
        32 => f32::from_bits(number.bits as u32).into(),
        _ => f64::from_bits(number.bits),
    }
}

fn spelled(number: Number) -> String {
    match number.scalar.kind {
        ScalarKind::Float if number.scalar.width > 32 => format!("{:?}", real(number)),
        ScalarKind::Float => format!("{:?}", real(number) as f32),
        kind => number.to_integer(kind == ScalarKind::Signed).to_string(),
    }
}
