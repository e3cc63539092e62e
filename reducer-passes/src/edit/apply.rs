//! From a chunk of opportunities to a repaired module.

use rustc_hash::FxHashSet;

use super::opportunity::Opportunity;
use super::patch::Patch;
use super::{repair, retention};
use crate::analysis::Snapshot;
use crate::analysis::module::dead_code;

/// A module after edits and repair.
pub struct Edited {
    pub snapshot: Snapshot,
    /// For each opportunity, whether it changed anything. One that clashes with an earlier one of
    /// the chunk is skipped.
    pub took_effect: Vec<bool>,
}

/// Applies a chunk of opportunities; `None` if none of them has any effect.
pub fn apply(snapshot: &Snapshot, chunk: &[Opportunity]) -> Option<Edited> {
    let mut patch = Patch::new(snapshot);
    let mut took_effect = add_those_that_fit(&mut patch, chunk);

    retention::resolve(snapshot, chunk, &mut took_effect, &mut patch);
    if !took_effect.contains(&true) {
        return None;
    }

    let changes_types = patch.changes_types();
    let taken = chunk.iter().zip(&took_effect).filter(|(_, has_effect)| **has_effect);
    let spared = taken.filter_map(|(opportunity, _)| opportunity.spared_block).collect();
    let snapshot = repair::all(snapshot, patch.finish(), changes_types, &spared);
    Some(Edited { snapshot, took_effect })
}

/// The indices of the opportunities that would take effect, in an order in which every prefix does.
/// This is much cheaper than applying them.
pub fn working_order(snapshot: &Snapshot, chunk: &[Opportunity]) -> Vec<usize> {
    let mut patch = Patch::new(snapshot);
    let fits = add_those_that_fit(&mut patch, chunk);

    retention::working_order(snapshot, chunk, &fits, &patch)
}

/// Removes what `before` needed and `after` does not; `None` if there is no such thing.
pub fn sweep(before: &Snapshot, after: &Snapshot) -> Option<Snapshot> {
    let already_dead = dead_code::roots(before);

    let mut patch = Patch::new(after);
    for leftover in dead_code::find(after, |instruction| already_dead.contains(&instruction.tag)) {
        patch.remove(leftover);
    }

    let swept = patch.finish_if_changed()?;
    Some(repair::all(after, swept, false, &FxHashSet::default()))
}

fn add_those_that_fit(patch: &mut Patch<'_>, chunk: &[Opportunity]) -> Vec<bool> {
    chunk
        .iter()
        .map(|opportunity| patch.try_add(&opportunity.edits))
        .collect()
}
