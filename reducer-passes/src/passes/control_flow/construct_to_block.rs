//! Replaces a selection, switch or loop, with all that is in it, by a branch to its merge block.

use crate::analysis::Snapshot;
use crate::analysis::cfg::ConstructKind;
use crate::edit::{Opportunity, branches};

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    snapshot.constructs().with_headers().map(|construct| {
        let anchor = snapshot.block(construct.header).terminator;
        let opportunity = Opportunity::new(anchor, branches::collapse(snapshot, construct.header));

        match construct.kind {
            ConstructKind::Loop => opportunity.keeping_loops_finite(),
            _ => opportunity,
        }
    })
}
