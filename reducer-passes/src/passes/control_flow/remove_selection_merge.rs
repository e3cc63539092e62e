//! Removes the merge instruction of a branch that only breaks or continues, or is in a kernel, and
//! that of a loop which never gets to its back edge.

use rspirv::spirv::Capability;

use crate::analysis::cfg::{Construct, ConstructKind};
use crate::analysis::{BlockIndex, Snapshot};
use crate::edit::Opportunity;

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    let is_shader = snapshot.declares(Capability::Shader);

    snapshot
        .constructs()
        .with_headers()
        .filter(move |construct| !is_shader || needs_no_merge(snapshot, construct))
        .filter_map(|construct| snapshot.block(construct.header).merge)
        .map(|merge| Opportunity::remove(merge).keeping_values())
}

fn needs_no_merge(snapshot: &Snapshot, construct: &Construct) -> bool {
    let arms = snapshot.cfg().successors(construct.header);
    let leaves_outer_construct = |&arm: &BlockIndex| {
        snapshot
            .constructs()
            .declaring(arm)
            .is_some_and(|outer| outer.header != construct.header)
    };

    match construct.kind {
        ConstructKind::Selection => arms.len() == 1 || arms.iter().any(leaves_outer_construct),
        ConstructKind::Loop => arms.len() == 1 && construct.merge == arms.first().copied(),
        _ => false,
    }
}
