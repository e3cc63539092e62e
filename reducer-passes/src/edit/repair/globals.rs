//! Keeps declarations after what they use, and types unique.

use rustc_hash::FxHashMap;

use crate::analysis::Snapshot;
use crate::collections::IndexSet;
use crate::edit::change::Edit;
use crate::edit::declarations;
use crate::edit::patch::Patch;
use crate::ir::{Id, Position, opcodes};

/// A step of the search through what a declaration uses.
enum Visit {
    Enter(Position),
    /// All that the declaration uses has been moved.
    Leave(Position),
}

/// Moves each declaration that is used too early, with all that it uses, before its first user.
pub(super) fn put_in_order(after: &Snapshot, patch: &mut Patch<'_>) {
    let mut moved = IndexSet::new(after.instruction_count());

    for user in after.globals() {
        if moved.contains(user.position) || after.input().broken.contains(&user.tag) {
            continue;
        }

        let mut stack: Vec<Visit> = after.forward_references(user).map(Visit::Enter).collect();
        while let Some(visit) = stack.pop() {
            match visit {
                Visit::Leave(position) => patch.add(Edit::move_one(position, user.position)),
                Visit::Enter(position) if position > user.position && moved.insert(position) => {
                    let used = after
                        .at(position)
                        .referenced_ids()
                        .filter_map(|id| after.position_of(id));
                    stack.push(Visit::Leave(position));
                    stack.extend(used.filter(|&used| after.is_global(used)).map(Visit::Enter));
                }
                Visit::Enter(_) => {}
            }
        }
    }
}

pub(super) fn merge_equal_types(after: &Snapshot, patch: &mut Patch<'_>) {
    let mut firsts: FxHashMap<Vec<u32>, Id> = FxHashMap::default();
    let mut merged: FxHashMap<Id, Id> = FxHashMap::default();

    for declaration in after.globals() {
        if !opcodes::is_type(declaration.op) || !declarations::is_shareable(after, declaration) {
            continue;
        }

        let contents = declarations::renamed_contents(declaration, |id| {
            merged.get(&id).copied().unwrap_or(id)
        });
        let first = *firsts.entry(contents).or_insert(declaration.id());
        if first != declaration.id() {
            merged.insert(declaration.id(), first);
            patch.extend(Edit::replace(declaration, first));
        }
    }
}
