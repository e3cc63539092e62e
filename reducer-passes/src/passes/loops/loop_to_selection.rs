//! Replaces a loop with a selection on its exit test.

use crate::analysis::Snapshot;
use crate::edit::{Opportunity, branches};

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    let loops = snapshot.loops().inner_first();
    loops.filter_map(|index| branches::remove_back_edge(snapshot, index, branches::ExitTest::Kept))
}
