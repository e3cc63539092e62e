//! Removes a function that is not an entry point, with the calls to it.

use crate::analysis::Snapshot;
use crate::edit::Opportunity;

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    snapshot
        .functions()
        .iter()
        .filter(|function| !snapshot.is_entry_point(function.id))
        .map(|function| Opportunity::remove(function.span.start))
}
