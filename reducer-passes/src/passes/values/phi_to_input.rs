//! Replaces a phi with one of its inputs.

use rspirv::spirv::Op;

use crate::analysis::Snapshot;
use crate::edit::{Opportunity, Term};

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    snapshot.all(Op::Phi).filter(|phi| snapshot.is_used(phi.word(2))).flat_map(move |phi| {
        let inputs = phi.phi_inputs().filter_map(|(value, _)| snapshot.definition(value));
        // An input that does not dominate the phi is left to the passes that remove the other arms.
        let usable =
            inputs.filter(move |input| snapshot.strictly_dominates(input.position, phi.position));
        usable.map(move |input| {
            Opportunity::replace(phi.position, phi.word(2), Term::Id(input.word(2)))
                .variant(input.tag)
        })
    })
}
