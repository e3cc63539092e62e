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

pub use opportunity::{Edit, Opportunity};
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
    let (patch, took_effect) = gather(snapshot, chunk);
    if !took_effect.contains(&true) {
        return None;
    }
    let retyped = patch.changes_types();
    let edited = patch.finish();
    Some(Edited { snapshot: repair::all(snapshot, edited, retyped), took_effect })
}

/// Which opportunities of the chunk would take effect. Much cheaper than applying them.
pub fn effective(snapshot: &Snapshot, chunk: &[Opportunity]) -> Vec<bool> {
    gather(snapshot, chunk).1
}

fn gather<'a>(snapshot: &'a Snapshot, chunk: &[Opportunity]) -> (Patch<'a>, Vec<bool>) {
    let mut patch = Patch::new(snapshot);
    let mut took_effect: Vec<bool> =
        chunk.iter().map(|opportunity| patch.try_add(&opportunity.edits)).collect();
    discard::resolve(snapshot, chunk, &mut took_effect, &mut patch);
    (patch, took_effect)
}

/// Removes what `before` needed and `after` does not; `None` if there is no such thing.
pub fn sweep(before: &Snapshot, after: &Snapshot) -> Option<Snapshot> {
    let already_unneeded = orphans::tags(before);
    let orphans = orphans::find(after, |instruction| already_unneeded.contains(&instruction.tag));
    let mut patch = Patch::new(after);
    orphans.into_iter().for_each(|position| patch.remove(position));
    patch.finish_if_changed().map(|swept| repair::all(after, swept, false))
}
