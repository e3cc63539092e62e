//! Edits as data, and the one place that applies them, repairs what they break and sweeps.

pub mod branches;
pub mod composites;
pub mod declarations;
mod discard;
mod opportunity;
mod patch;
pub mod renumber;
mod repair;
mod term;

pub use opportunity::{Edit, Opportunity, share_risk};
pub use term::{Template, Term};

use crate::analysis::{Snapshot, orphans};
use patch::Patch;

/// A module after edits and repair.
pub struct Edited {
    pub snapshot: Snapshot,
    /// For each opportunity, whether it changed anything. One that clashes with an earlier one of
    /// the chunk is skipped.
    pub took_effect: Vec<bool>,
}

/// Applies a chunk of opportunities; `None` if none of them has any effect.
pub fn apply(snapshot: &Snapshot, chunk: &[Opportunity]) -> Option<Edited> {
    let (mut patch, mut took_effect) = gather(snapshot, chunk);
    discard::resolve(snapshot, chunk, &mut took_effect, &mut patch);
    if !took_effect.contains(&true) {
        return None;
    }
    let retyped = patch.changes_types();
    let edited = patch.finish();
    Some(Edited { snapshot: repair::all(snapshot, edited, retyped), took_effect })
}

/// The indices of the opportunities that would take effect, in an order in which every prefix does.
/// This is much cheaper than applying them.
pub fn working_order(snapshot: &Snapshot, chunk: &[Opportunity]) -> Vec<usize> {
    let (patch, fits) = gather(snapshot, chunk);
    discard::working_order(snapshot, chunk, &fits, &patch)
}

fn gather<'a>(snapshot: &'a Snapshot, chunk: &[Opportunity]) -> (Patch<'a>, Vec<bool>) {
    let mut patch = Patch::new(snapshot);
    let fits = chunk.iter().map(|opportunity| patch.try_add(&opportunity.edits)).collect();
    (patch, fits)
}

/// Removes what `before` needed and `after` does not; `None` if there is no such thing.
pub fn sweep(before: &Snapshot, after: &Snapshot) -> Option<Snapshot> {
    let already_unneeded = orphans::loose_ends(before);
    let orphans = orphans::find(after, |instruction| already_unneeded.contains(&instruction.tag));
    let mut patch = Patch::new(after);
    orphans.into_iter().for_each(|position| patch.remove(position));
    patch.finish_if_changed().map(|swept| repair::all(after, swept, false))
}
