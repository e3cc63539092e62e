//! Replaces a loop with a selection on its exit test.

use crate::analysis::Snapshot;
use crate::edit::{Opportunity, branches};

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    snapshot.loops().inner_first().filter_map(|index| {
        let header = &snapshot.blocks()[snapshot.loops().all[index].header];
        Some(
            Opportunity::new(header.tail(), branches::unloop(snapshot, index, true)?)
                .keeping_loops_finite(),
        )
    })
}
