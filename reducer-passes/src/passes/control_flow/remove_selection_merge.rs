//! Removes the merge instruction of a branch that only breaks or continues, or is in a kernel, and
//! that of a loop which never gets to its back edge.

use rspirv::spirv::Capability;

use crate::analysis::cfg::{Construct, ConstructKind};
use crate::analysis::{BlockIndex, Snapshot};
use crate::edit::Opportunity;
use crate::ir::views::OpLoopMerge;

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    let is_shader = snapshot.declares(Capability::Shader);

    snapshot
        .constructs()
        .with_headers()
        .filter(move |construct| !is_shader || needs_no_merge(snapshot, construct))
        .filter_map(|construct| {
            let removal =
                Opportunity::remove(snapshot.block(construct.header).merge?).keeping_values();
            // The bug may need that code, even where nothing leads to it.
            let sparing = latch_with_code(snapshot, construct.header)
                .map(|latch| removal.clone().sparing(snapshot.label(latch)).variant("latch"));
            Some([Some(removal), sparing])
        })
        .flatten()
        .flatten()
}

/// Of a continue construct of one block, which only the merge instruction keeps.
fn latch_with_code(snapshot: &Snapshot, header: BlockIndex) -> Option<BlockIndex> {
    let target = OpLoopMerge::of(*snapshot.merge_instruction(header)?)?.continue_target();
    let latch = snapshot.target_from(header, target)?;

    let is_alone = snapshot.cfg().successors(latch) == [header] && !snapshot.is_reachable(latch);
    (is_alone && !snapshot.block(latch).body().is_empty()).then_some(latch)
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
