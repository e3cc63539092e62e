//! Replaces a constant with another that the module has anyway, with a simpler one, or with a value
//! that is computed anyway.

use rspirv::spirv::Op;
use rustc_hash::FxHashMap;

use crate::analysis::Snapshot;
use crate::analysis::values::{Use, operands};
use crate::edit::{Edit, Opportunity, Term};
use crate::ir::{Id, Instruction, Position, opcodes};
use crate::passes::halving;
use crate::semantics::{Number, undefined};

/// How many of the best constants of a type are considered as targets.
const MAX_TARGETS: usize = 6;

/// How many of the values before a use are asked whether they dominate it.
const MAX_EARLIER_VALUES: usize = 8;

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

    let values = values_by_type(snapshot);
    constants.into_iter().flat_map(move |constant| {
        let mut all = replacements(snapshot, constant, &targets_by_type[&constant.type_id()]);
        all.extend(to_computed(snapshot, constant, &values));
        all
    })
}

/// Giving only some of its uses another value gains nothing, since the constant itself would stay.
fn can_become(snapshot: &Snapshot, constant: Id, number: Option<Number>) -> bool {
    let integer = number.filter(|number| number.scalar.is_integer());

    snapshot.uses(constant).all(|found| match integer {
        Some(integer) => operands::takes_integer(snapshot, found, integer.bits),
        None => operands::takes_any_constant(snapshot, found),
    })
}

/// The best to merge into are those that have to stay, and then the simplest.
fn rank_as_target(snapshot: &Snapshot, constant: Instruction<'_>) -> impl Ord + use<> {
    let complexity = match snapshot.number(constant.id()) {
        Some(number) => number.complexity(),
        None => u64::from(constant.op != Op::ConstantNull),
    };
    let is_free = can_become(snapshot, constant.id(), None);

    (is_free, constant.op == Op::Undef, complexity, constant.position)
}

fn replacements(
    snapshot: &Snapshot,
    constant: Instruction<'_>,
    targets: &[Instruction<'_>],
) -> Vec<Opportunity> {
    let is_divisor = snapshot
        .uses(constant.id())
        .any(|found| undefined::is_divisor(found.user, found.word));
    let will_do = |number: Option<Number>| {
        !(is_divisor && number.is_some_and(Number::is_zero))
            && can_become(snapshot, constant.id(), number)
    };
    let replace = |with: Term, number: Option<Number>| {
        Opportunity::replace(constant, with).variant(number.map(|number| number.bits))
    };

    let existing = targets.iter().find(|target| {
        target.position != constant.position
            && !(is_divisor && target.op == Op::ConstantNull)
            && will_do(snapshot.number(target.id()))
    });
    let merged = existing.map(|target| replace(target.id().into(), snapshot.number(target.id())));

    let simpler = snapshot.number(constant.id()).into_iter().flat_map(simpler_numbers);
    let simplified = simpler.filter(|&number| will_do(Some(number)));
    merged
        .into_iter()
        .chain(simplified.map(|number| replace(Term::number(number), Some(number))))
        .collect()
}

/// Zero and one, and for a large integer the powers of two on the way there.
fn simpler_numbers(number: Number) -> impl Iterator<Item = Number> {
    /// A smaller integer reads as well as any.
    const LEAST_POWER: u64 = 4;

    let is_positive = number.scalar.is_integer() && number.signed() > 0;
    let digits = if is_positive { number.bits.ilog2().into() } else { 0 };
    let powers = halving::sizes_below(digits, LEAST_POWER)
        .map(move |power| Number::new(number.scalar, 1 << power));

    [Number::zero(number.scalar), Number::one(number.scalar)]
        .into_iter()
        .chain(powers)
        .filter(move |simpler| simpler.complexity() < number.complexity())
}

fn values_by_type(snapshot: &Snapshot) -> FxHashMap<Id, Vec<Position>> {
    let mut all: FxHashMap<Id, Vec<_>> = FxHashMap::default();
    for value in snapshot.code().filter(|value| value.op != Op::Function) {
        if let Some(of_type) = value.result_type() {
            all.entry(of_type).or_default().push(value.position);
        }
    }
    all
}

/// Each use takes the nearest value that dominates it.
fn to_computed(
    snapshot: &Snapshot,
    constant: Instruction<'_>,
    values_by_type: &FxHashMap<Id, Vec<Position>>,
) -> Option<Opportunity> {
    let values = values_by_type.get(&constant.type_id())?;
    let mut edits = Vec::new();

    for found @ Use { user, word } in snapshot.uses(constant.id()) {
        let must_be_constant = snapshot.is_global(user.position)
            || user.op == Op::Variable
            || opcodes::is_image_access(user.op);
        let may_hang = opcodes::is_branch(user.op) && !snapshot.loops().all.is_empty();
        let may_do_harm = may_hang || undefined::is_divisor(user, word);
        if must_be_constant || may_do_harm || !operands::takes_any_constant(snapshot, found) {
            return None;
        }

        let earlier = &values[..values.partition_point(|&value| value < user.position)];
        let mut nearest = earlier.iter().rev().take(MAX_EARLIER_VALUES);
        let &value = nearest.find(|&&value| snapshot.may_use(user, word, value))?;
        edits.push(Edit::set(user.position, word, snapshot.at(value).id()));
    }

    edits.push(Edit::Remove(constant.position));
    Some(Opportunity::new(constant.position, edits).variant("computed"))
}
