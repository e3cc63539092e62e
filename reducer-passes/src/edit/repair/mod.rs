//! Mends what an edit broke, and nothing else: a flaw of the input may be the very bug.

mod blocks;
mod entry_points;
mod globals;
mod phis;
mod values;

use super::patch::Patch;
use crate::analysis::Snapshot;

/// `retyped` says that the edit changed types, so that two of them may now be the same.
pub(super) fn all(before: &Snapshot, edited: Snapshot, retyped: bool) -> Snapshot {
    let mut current = stage(edited, globals::put_in_order);
    if retyped {
        current = stage(current, globals::merge_equal_types);
    }
    current = stage(current, |after, patch| {
        let dead = blocks::cut_off(before, after);
        values::mend(before, after, &dead, patch);
    });
    stage(current, |after, patch| entry_points::mend(before, after, patch))
}

fn stage(snapshot: Snapshot, mend: impl FnOnce(&Snapshot, &mut Patch<'_>)) -> Snapshot {
    let mut patch = Patch::new(&snapshot);
    mend(&snapshot, &mut patch);
    patch.finish_if_changed().unwrap_or(snapshot)
}
