//! Replaces a constant with another that the module has anyway, or else with 0 or 1.

use rspirv::spirv::Op;
use rustc_hash::FxHashMap;

use crate::analysis::{Number, Snapshot, operands};
use crate::edit::{Opportunity, Term};
use crate::ir::{Id, Instruction, opcodes};

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    let is_fixed = |i: &Instruction<'_>| {
        (i.op == Op::Undef || opcodes::is_constant(i.op) && !opcodes::is_spec_constant(i.op))
            && snapshot.is_used(i.word(2))
    };
    let is_free = |&(user, word): &(Instruction<'_>, usize)| {
        operands::takes_any_constant(snapshot, user, word)
    };
    // The best to merge into are those that have to stay, and then the simplest.
    let rank = move |constant: &Instruction<'_>| {
        let oddness = snapshot
            .number(constant.word(2))
            .map_or(u64::from(constant.op != Op::ConstantNull), Number::oddness);
        (
            snapshot.users(constant.word(2)).all(|site| is_free(&site)),
            constant.op == Op::Undef,
            oddness,
            constant.position,
        )
    };
    let mut by_type: FxHashMap<Id, Vec<_>> = FxHashMap::default();
    snapshot
        .globals()
        .filter(is_fixed)
        .for_each(|constant| by_type.entry(constant.word(1)).or_default().push(constant));
    by_type.values_mut().for_each(|constants| constants.sort_by_cached_key(rank));
    snapshot.globals().filter(is_fixed).flat_map(move |constant| {
        let (id, of_type) = (constant.word(2), constant.word(1));
        let sites: Vec<_> = snapshot.users(id).filter(is_free).collect();
        let is_divisor = sites.iter().any(|&(user, word)| operands::is_divisor(user, word));
        let is_zero = |id| {
            snapshot.number(id).is_some_and(|number| number.bits == 0)
                || snapshot.op_of(id) == Op::ConstantNull
        };
        let others = by_type[&of_type].iter().take(2).filter(|other| {
            other.position != constant.position && !(is_divisor && is_zero(other.word(2)))
        });
        let mut targets: Vec<_> = others
            .take(1)
            .map(|other| (snapshot.number(other.word(2)), Term::Id(other.word(2))))
            .collect();
        if let Some(number) = snapshot.number(id) {
            let simpler = [Number::new(number.scalar, 0), Number::one(number.scalar)]
                .into_iter()
                .skip(is_divisor.into());
            targets.extend(
                simpler
                    .filter(|simpler| simpler.oddness() < number.oddness())
                    .map(|simpler| (Some(simpler), Term::number(simpler))),
            );
        }
        // Giving some of its uses another value gains nothing while the constant itself stays.
        let can_go = sites.len() == snapshot.users(id).len();
        targets.into_iter().filter(move |_| can_go).map(move |(number, with)| {
            Opportunity::replace(constant.position, id, with).variant(number.map(|n| n.bits))
        })
    })
}
