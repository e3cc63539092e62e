//! Replaces a loop with one run through its body.

use crate::analysis::Snapshot;
use crate::edit::{Opportunity, branches};

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    let loops = snapshot.loops().all.indices();
    loops.filter_map(|index| {
        branches::remove_back_edge(snapshot, index, branches::ExitTest::Dropped)
    })
}
