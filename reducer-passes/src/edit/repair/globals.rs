//! Keeps declarations after what they use, and types unique.

use rustc_hash::FxHashMap;

use crate::analysis::Snapshot;
use crate::edit::declarations::{contents, is_shareable};
use crate::edit::patch::Patch;
use crate::edit::{Edit, Term};
use crate::ir::{Id, Position, opcodes};

/// Moves each declaration that is used too early, with all that it uses, before its first user.
pub(super) fn put_in_order(after: &Snapshot, patch: &mut Patch<'_>) {
    let mut moved = vec![false; after.instruction_count()];
    for user in after.globals().filter(|user| !after.context().broken_in_input.contains(&user.tag))
    {
        if moved[user.position] {
            continue;
        }
        let mut stack: Vec<(Position, bool)> =
            after.forward_references(user).map(|late| (late, false)).collect();
        while let Some((position, needs_are_placed)) = stack.pop() {
            if needs_are_placed {
                patch.add(Edit::Move { what: position..position + 1, before: user.position });
            } else if position > user.position && !std::mem::replace(&mut moved[position], true) {
                stack.push((position, true));
                let needs =
                    after.at(position).references().filter_map(|(_, id)| after.position_of(id));
                stack.extend(
                    needs.filter(|&need| after.layout().is_global(need)).map(|need| (need, false)),
                );
            }
        }
    }
}

pub(super) fn merge_equal_types(after: &Snapshot, patch: &mut Patch<'_>) {
    let mut firsts: FxHashMap<Vec<u32>, Id> = FxHashMap::default();
    let mut merged: FxHashMap<Id, Id> = FxHashMap::default();
    for declaration in after.globals().filter(|&i| opcodes::is_type(i.op) && is_shareable(after, i))
    {
        let id = declaration.word(1);
        let first = *firsts
            .entry(contents(declaration, |id| *merged.get(&id).unwrap_or(&id)))
            .or_insert(id);
        if first != id {
            merged.insert(id, first);
            patch.add(Edit::ReplaceUses { of: id, with: Term::Id(first) });
            patch.remove(declaration.position);
        }
    }
}
