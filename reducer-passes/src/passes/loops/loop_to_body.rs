//! Replaces a loop with one run through its body.

use crate::analysis::Snapshot;
use crate::edit::{Opportunity, branches};

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    snapshot.loops().all.iter().enumerate().filter_map(|(index, found)| {
        let edits = branches::unloop(snapshot, index, false)?;
        Some(Opportunity::new(snapshot.blocks()[found.header].tail(), edits).keeping_loops_finite())
    })
}
