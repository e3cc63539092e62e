//! Removes an execution mode that the stage can do without, or shrinks the workgroup to one.

use rspirv::spirv::ExecutionMode;

use crate::analysis::Snapshot;
use crate::edit::{Opportunity, Template};
use crate::ir::views::OpExecutionMode;

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    snapshot
        .every_global::<OpExecutionMode>()
        .flat_map(|mode| {
            [Some(Opportunity::remove(mode.position)), shrink_workgroup(snapshot, mode)]
        })
        .flatten()
}

fn shrink_workgroup(snapshot: &Snapshot, mode: OpExecutionMode<'_>) -> Option<Opportunity> {
    use ExecutionMode::{
        DerivativeGroupLinearKHR, DerivativeGroupQuadsKHR, LocalSize, LocalSizeId,
    };

    let is_size = matches!(mode.mode(), Some(LocalSize | LocalSizeId));
    let needs_quads = || {
        snapshot.has_execution_mode(
            mode.function(),
            &[DerivativeGroupQuadsKHR, DerivativeGroupLinearKHR],
        )
    };
    if !is_size || needs_quads() {
        return None;
    }

    let one_invocation = Template::local_size(mode.function(), [1, 1, 1]);
    Some(Opportunity::rewrite(mode.position, one_invocation).variant("size"))
}
