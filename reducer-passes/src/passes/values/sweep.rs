//! Removes what earlier steps left unused, and nothing that was unused in the input.

use crate::analysis::{Snapshot, orphans};
use crate::edit::Opportunity;
use crate::edit::share_risk;

pub fn find(snapshot: &Snapshot) -> Vec<Opportunity> {
    let leftovers =
        orphans::find(snapshot, |i| snapshot.context().unneeded_in_input.contains(&i.tag));
    share_risk(
        0.2,
        leftovers.into_iter().rev().map(|position| Opportunity::remove(position).keeping_values()),
    )
}
