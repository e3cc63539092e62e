//! Forwards stores to loads, and removes the stores and variables that nothing reads.
//!
//! Each opportunity holds whatever the others do: a forwarded load was a read when the stores were
//! judged, and a store that writes back is never what makes another one dead.

use rspirv::spirv::Op;
use rustc_hash::FxHashMap;

use crate::analysis::Snapshot;
use crate::analysis::cfg::ProgramPoint;
use crate::analysis::memory::{ReachingDefinition, TrackedVariable};
use crate::analysis::values::Use;
use crate::collections::Span;
use crate::edit::{Edit, Opportunity};
use crate::ir::Id;
use crate::ir::views::{OpLoad, OpStore, OpVariable, View};
use crate::semantics::OperandUse;

/// By variable and reaching definition, the load that later ones may be able to reuse.
type EarlierLoads<'a> = FxHashMap<(Id, ReachingDefinition), OpLoad<'a>>;

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    let mut earlier_loads = EarlierLoads::default();

    let found = snapshot
        .scheduled()
        .filter_map(move |instruction| match instruction.view() {
            View::OpVariable(variable) => remove_unread(snapshot, variable),
            View::OpLoad(load) => forward(snapshot, load, &mut earlier_loads),
            View::OpStore(store) => remove_store(snapshot, store),
            _ => None,
        });
    found.map(Opportunity::keeping_values)
}

fn forward<'a>(
    snapshot: &'a Snapshot,
    load: OpLoad<'a>,
    earlier_loads: &mut EarlierLoads<'a>,
) -> Option<Opportunity> {
    let value = match snapshot.definition_reaching(load)? {
        ReachingDefinition::Stored { value, .. } => snapshot.definition(value)?,
        definition => {
            let earlier = earlier_loads.entry((load.pointer(), definition)).or_insert(load);
            if !snapshot.strictly_dominates(earlier.position, load.position) {
                *earlier = load;
                return None;
            }
            **earlier
        }
    };

    // A sampled image may not leave its block.
    let can_replace = value.result_type() == load.result_type()
        && value.op != Op::SampledImage
        && snapshot.can_stand_for(value.id(), load.id());
    can_replace.then(|| Opportunity::replace(*load, value.id()))
}

fn remove_store(snapshot: &Snapshot, store: OpStore<'_>) -> Option<Opportunity> {
    let id = snapshot.root_of(store.pointer())?.id();
    let variable = snapshot.tracked_variable(id)?;
    // Such a variable goes with all its stores at once.
    if variable.reads.is_empty() {
        return None;
    }

    let is_redundant = writes_back(snapshot, store) || is_dead(snapshot, store, id, variable)?;
    is_redundant.then(|| Opportunity::remove(store.position))
}

/// It stores what was loaded from the same variable, which has not changed since.
fn writes_back(snapshot: &Snapshot, store: OpStore<'_>) -> bool {
    let Some(load) = snapshot.defined_by::<OpLoad>(store.object()) else { return false };
    let loaded = snapshot.definition_reaching(load);

    load.pointer() == store.pointer()
        && loaded.is_some()
        && loaded == snapshot.reaching_definition(store.pointer(), store.position)
}

/// The store is overwritten in its block before any read, or no read can follow it at all.
fn is_dead(
    snapshot: &Snapshot,
    store: OpStore<'_>,
    id: Id,
    variable: &TrackedVariable,
) -> Option<bool> {
    let block = snapshot.block_of(store.position)?;
    let later = Span::new(snapshot.point_of(store.position)? + 1, ProgramPoint::END);
    let next_read = variable.reads_in(later).first();

    let is_overwritten = variable.writes_in(later).first().is_some_and(|next_write| {
        snapshot.block_of(next_write.position) == Some(block)
            && snapshot.whole_value_written(id, next_write.position).is_some()
            && next_read.is_none_or(|read| read.point > next_write.point)
    });
    let runs_once =
        snapshot.has_reducible_flow(block) && snapshot.loops().innermost(block).is_none();

    Some(is_overwritten || next_read.is_none() && runs_once)
}

fn remove_unread(snapshot: &Snapshot, variable: OpVariable<'_>) -> Option<Opportunity> {
    if !snapshot.tracked_variable(variable.id())?.reads.is_empty() {
        return None;
    }

    let mut edits = vec![Edit::Remove(variable.position)];
    let mut pointers = vec![*variable];

    while let Some(pointer) = pointers.pop() {
        for Use { user, word } in snapshot.uses(pointer.id()) {
            match snapshot.operand_use(user, word) {
                OperandUse::Derive if user.position > pointer.position => pointers.push(user),
                // `Modf` and `Frexp` write to it, and have a result too.
                OperandUse::Write if snapshot.is_used(user.id()) => return None,
                _ => {}
            }
            edits.push(Edit::Remove(user.position));
        }
    }
    Some(Opportunity::new(variable.position, edits))
}
