//! Forwards stores to loads, and removes the stores and variables that nothing reads.
//!
//! Each opportunity holds whatever the others do: a forwarded load was a read when the stores were
//! judged, and a store that writes back is never what makes another one dead.

use rspirv::spirv::{Decoration, Op};
use rustc_hash::FxHashMap;

use crate::analysis::variables::{during, whole_value};
use crate::analysis::{PointerUse, Snapshot, Source, Time, Variable};
use crate::edit::{Edit, Opportunity, Term};
use crate::ir::{Id, Instruction};

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    let mut earlier_loads = FxHashMap::default();
    let found = snapshot.scheduled().filter_map(move |instruction| match instruction.op {
        Op::Variable => remove_unread(snapshot, instruction),
        Op::Load => forward(snapshot, instruction, &mut earlier_loads),
        Op::Store => remove_store(snapshot, instruction),
        _ => None,
    });
    found.map(Opportunity::keeping_values)
}

fn forward<'a>(
    snapshot: &'a Snapshot,
    load: Instruction<'a>,
    earlier_loads: &mut FxHashMap<(Id, Source), Instruction<'a>>,
) -> Option<Opportunity> {
    let value = match snapshot.source_of_load(load)? {
        Source::Stored { value, .. } => snapshot.definition(value)?,
        source => {
            let earlier = earlier_loads.entry((load.word(3), source)).or_insert(load);
            if !snapshot.strictly_dominates(earlier.position, load.position) {
                *earlier = load;
                return None;
            }
            *earlier
        }
    };
    // A sampled image may not leave its block, and `NonUniform` would be lost with the load.
    let may_stand_in = value.result_type() == load.result_type()
        && value.op != Op::SampledImage
        && !snapshot.is_decorated(load.word(2), Decoration::NonUniform);
    may_stand_in.then(|| Opportunity::replace(load.position, load.word(2), Term::Id(value.word(2))))
}

fn remove_store(snapshot: &Snapshot, store: Instruction<'_>) -> Option<Opportunity> {
    let id = snapshot.root_of(store.word(1))?.word(2);
    let variable = snapshot.variables().get(id).filter(|variable| !variable.reads.is_empty())?;
    (writes_back(snapshot, store) || is_never_read(snapshot, store, id, variable))
        .then(|| Opportunity::remove(store.position))
}

fn writes_back(snapshot: &Snapshot, store: Instruction<'_>) -> bool {
    let load = snapshot.definition(store.word(2)).filter(|load| load.word(3) == store.word(1));
    load.and_then(|load| snapshot.source_of_load(load))
        .is_some_and(|source| snapshot.source(store.word(1), store.position) == Some(source))
}

/// The store is overwritten in its block before any read, or no read can follow it at all.
fn is_never_read(snapshot: &Snapshot, store: Instruction<'_>, id: Id, variable: &Variable) -> bool {
    let block_of = |position| snapshot.layout().block_of(position);
    let Some((time, block)) = snapshot.time_of(store.position).zip(block_of(store.position)) else {
        return false;
    };
    let next_read = during(&variable.reads, time..Time::MAX).first();
    let is_overwritten =
        during(&variable.writes, time + 1..Time::MAX).first().is_some_and(|next| {
            block_of(next.position) == Some(block)
                && whole_value(snapshot.at(next.position), id).is_some()
                && next_read.is_none_or(|read| read.time > next.time)
        });
    let runs_once = snapshot.has_regular_flow(block) && snapshot.loops().innermost(block).is_none();
    is_overwritten || next_read.is_none() && runs_once
}

fn remove_unread(snapshot: &Snapshot, variable: Instruction<'_>) -> Option<Opportunity> {
    snapshot.variables().get(variable.word(2)).filter(|found| found.reads.is_empty())?;
    let (mut edits, mut pointers) = (vec![Edit::Remove(variable.position)], vec![variable.word(2)]);
    while let Some(pointer) = pointers.pop() {
        for (user, word) in snapshot.users(pointer) {
            edits.push(Edit::Remove(user.position));
            let is_later = Some(user.position) > snapshot.position_of(pointer);
            if snapshot.pointer_use(user, word) == PointerUse::Derive && is_later {
                pointers.push(user.word(2));
            }
        }
    }
    Some(Opportunity::new(variable.position, edits))
}
