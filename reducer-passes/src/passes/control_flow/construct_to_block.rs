//! Replaces a selection, switch or loop, with all that is in it, by a branch to its merge block.

use crate::analysis::{ConstructKind, Snapshot};
use crate::edit::{Opportunity, branches};

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    let constructs = snapshot
        .constructs()
        .all
        .iter()
        .filter(|construct| construct.kind != ConstructKind::Continue);
    constructs.map(|construct| {
        let opportunity = Opportunity::new(
            snapshot.blocks()[construct.header].terminator,
            branches::collapse(snapshot, construct.header),
        );
        if construct.kind == ConstructKind::Loop {
            opportunity.keeping_loops_finite()
        } else {
            opportunity
        }
    })
}
