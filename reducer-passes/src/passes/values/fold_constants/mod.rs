//! Replaces an instruction by the constant or the existing value that it is bound to yield.

mod composites;
mod identities;
mod numbers;

use rspirv::spirv::{Decoration, Op};

use crate::analysis::{Number, Snapshot};
use crate::edit::{Opportunity, Term};
use crate::ir::{ExtendedSet, Id, Instruction, opcodes};

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    snapshot.scheduled().filter_map(|instruction| {
        let id = instruction.result_type().and(instruction.result())?;
        let (with, is_exact) = folded(snapshot, instruction)?;
        let opportunity = Opportunity::replace(instruction.position, id, with);
        (snapshot.is_used(id) && !snapshot.is_decorated(id, Decoration::NonUniform))
            .then(|| if is_exact { opportunity.keeping_values() } else { opportunity })
    })
}

/// The value, and whether every implementation would compute just that.
fn folded(snapshot: &Snapshot, instruction: Instruction<'_>) -> Option<(Term, bool)> {
    let is_available = |id: &Id| {
        snapshot.definition(*id).is_some_and(|value| {
            value.result_type() == instruction.result_type()
                && snapshot.strictly_dominates(value.position, instruction.position)
        })
    };
    let existing = identities::equal_operand(snapshot, instruction)
        .or_else(|| composites::extracted(snapshot, instruction));
    if let Some(id) = existing.filter(is_available) {
        return Some((Term::Id(id), true));
    }
    snapshot.facts(instruction.word(1)).has_zero.then_some(())?;
    let exact = identities::forced_constant(snapshot, instruction)
        .or_else(|| composites::constant(snapshot, instruction));
    exact.map(|term| (term, true)).or_else(|| evaluated(snapshot, instruction))
}

/// Arithmetic on constants, one component at a time.
fn evaluated(snapshot: &Snapshot, instruction: Instruction<'_>) -> Option<(Term, bool)> {
    let is_glsl = snapshot.extended_set(instruction) == Some(ExtendedSet::Glsl);
    (is_glsl || opcodes::is_arithmetic(instruction.op)).then_some(())?;
    let (scalar, count) = snapshot.components(instruction.word(1))?;
    let operands = instruction.words_from(if is_glsl { 5 } else { 3 }).iter();
    let operands: Vec<_> = operands.map(|&id| lanes(snapshot, id)).collect::<Option<_>>()?;
    operands.iter().all(|lanes| lanes.len() == count as usize).then_some(())?;
    let results = (0..operands.first()?.len()).map(|lane| {
        let inputs: Vec<_> = operands.iter().map(|lanes| lanes[lane]).collect();
        match is_glsl {
            true => Some((numbers::extended(instruction.word(4), &inputs, scalar)?, true)),
            false => numbers::evaluate(instruction.op, &inputs, scalar),
        }
    });
    let results: Vec<(Number, bool)> = results.collect::<Option<_>>()?;
    let mut terms = results.iter().map(|&(number, _)| Term::number(number));
    let term = match count {
        1 => terms.next()?,
        _ => Term::declared(
            Op::ConstantComposite,
            [Term::of(instruction, 1)].into_iter().chain(terms),
        ),
    };
    Some((term, results.iter().all(|&(_, is_exact)| is_exact)))
}

/// The components of a constant scalar or vector.
fn lanes(snapshot: &Snapshot, id: Id) -> Option<Vec<Number>> {
    let constant = snapshot.definition(id)?;
    let (scalar, count) = snapshot.components(constant.word(1)).filter(|parts| parts.1 <= 16)?;
    match constant.op {
        Op::ConstantComposite => {
            constant.words_from(3).iter().map(|&id| snapshot.number(id)).collect()
        }
        Op::ConstantNull => Some(vec![Number::new(scalar, 0); count as usize]),
        _ => Some(vec![snapshot.number(id)?]),
    }
}
