//! Repairs what an edit broke, and nothing else: a flaw of the input may be the very bug.

mod blocks;
mod entry_points;
mod globals;
mod phis;
mod values;

use rustc_hash::FxHashSet;

use super::patch::Patch;
use crate::analysis::Snapshot;
use crate::ir::Id;

/// `changed_types` says that two types may now be the same.
pub(super) fn all(
    before: &Snapshot,
    edited: Snapshot,
    changed_types: bool,
    spared_blocks: &FxHashSet<Id>,
) -> Snapshot {
    let mut current = stage(edited, globals::put_in_order);

    if changed_types {
        current = stage(current, globals::merge_equal_types);
    }
    current = stage(current, |after, patch| {
        let dead_blocks = blocks::cut_off(before, after, spared_blocks);
        values::repair(before, after, &dead_blocks, patch);
    });

    stage(current, |after, patch| entry_points::repair(before, after, patch))
}

fn stage(snapshot: Snapshot, repair: impl FnOnce(&Snapshot, &mut Patch<'_>)) -> Snapshot {
    let mut patch = Patch::new(&snapshot);
    repair(&snapshot, &mut patch);

    patch.finish_if_changed().unwrap_or(snapshot)
}
