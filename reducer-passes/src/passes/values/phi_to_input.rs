//! Replaces a phi with one of its inputs.

use crate::analysis::Snapshot;
use crate::edit::Opportunity;
use crate::ir::views::OpPhi;

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    snapshot
        .every::<OpPhi>()
        .filter(|phi| snapshot.is_used(phi.id()))
        .flat_map(|phi| replace_with_inputs(snapshot, phi))
}

/// An input that does not dominate the phi is left to the passes that remove the other arms.
fn replace_with_inputs<'a>(
    snapshot: &'a Snapshot,
    phi: OpPhi<'a>,
) -> impl Iterator<Item = Opportunity> {
    phi.inputs()
        .filter_map(|input| snapshot.definition(input.value))
        .filter(move |value| snapshot.strictly_dominates(value.position, phi.position))
        .map(move |value| Opportunity::replace(*phi, value.id()).variant(value.tag))
}
