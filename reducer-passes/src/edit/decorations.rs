//! Gives the copy of an instruction the decorations of the original.

use super::change::Edit;
use super::term::{Template, Term};
use crate::analysis::Snapshot;
use crate::ir::Id;

/// A decoration that the original gets from a group is given to the copy directly.
pub fn copy(snapshot: &Snapshot, original: Id, copy: Term) -> impl Iterator<Item = Edit> {
    snapshot.decorations(original).map(move |found| {
        let retarget = |id| (id == found.target()).then(|| copy.clone());
        Edit::insert(found.position, Template::renamed(*found, retarget))
    })
}
