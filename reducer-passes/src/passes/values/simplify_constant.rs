//! Replaces a constant with another that the module has anyway, or else with 0 or 1.

use rspirv::spirv::Op;
use rustc_hash::FxHashMap;

use crate::analysis::Snapshot;
use crate::analysis::values::operands;
use crate::edit::{Opportunity, Term};
use crate::ir::{Id, Instruction, opcodes};
use crate::semantics::{Number, undefined};

/// How many of the best constants of a type are considered as targets.
const MAX_TARGETS: usize = 2;

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    let is_fixed = |op| op == Op::Undef || opcodes::is_fixed_constant(op);
    let constants: Vec<_> = snapshot
        .globals()
        .filter(|global| is_fixed(global.op) && snapshot.is_used(global.id()))
        .collect();

    let mut targets_by_type: FxHashMap<Id, Vec<Instruction<'_>>> = FxHashMap::default();
    for &constant in &constants {
        targets_by_type.entry(constant.type_id()).or_default().push(constant);
    }
    for targets in targets_by_type.values_mut() {
        targets.sort_by_cached_key(|&target| rank_as_target(snapshot, target));
        targets.truncate(MAX_TARGETS);
    }

    // Giving some of its uses another value gains nothing while the constant itself stays.
    let replaceable = constants.into_iter().filter(|constant| can_go(snapshot, constant.id()));
    replaceable.flat_map(move |constant| {
        replacements(snapshot, constant, &targets_by_type[&constant.type_id()])
    })
}

fn can_go(snapshot: &Snapshot, constant: Id) -> bool {
    snapshot
        .uses(constant)
        .all(|found| operands::takes_any_constant(snapshot, found))
}

/// The best to merge into are those that have to stay, and then the simplest.
fn rank_as_target(snapshot: &Snapshot, constant: Instruction<'_>) -> impl Ord + use<> {
    let complexity = match snapshot.number(constant.id()) {
        Some(number) => number.complexity(),
        None => u64::from(constant.op != Op::ConstantNull),
    };

    (can_go(snapshot, constant.id()), constant.op == Op::Undef, complexity, constant.position)
}

fn replacements(
    snapshot: &Snapshot,
    constant: Instruction<'_>,
    targets: &[Instruction<'_>],
) -> Vec<Opportunity> {
    let is_divisor = snapshot
        .uses(constant.id())
        .any(|found| undefined::is_divisor(found.user, found.word));
    let is_zero = |target: Instruction<'_>| {
        target.op == Op::ConstantNull || snapshot.number(target.id()).is_some_and(Number::is_zero)
    };
    let replace = |with: Term, number: Option<Number>| {
        Opportunity::replace(constant, with).variant(number.map(|number| number.bits))
    };

    let mut all = Vec::new();

    let mut others = targets.iter().filter(|target| target.position != constant.position);
    if let Some(existing) = others.find(|&&target| !(is_divisor && is_zero(target))) {
        all.push(replace(existing.id().into(), snapshot.number(existing.id())));
    }

    if let Some(number) = snapshot.number(constant.id()) {
        for simpler in [Number::zero(number.scalar), Number::one(number.scalar)] {
            if simpler.complexity() < number.complexity() && !(is_divisor && simpler.is_zero()) {
                all.push(replace(Term::number(simpler), Some(simpler)));
            }
        }
    }
    all
}
