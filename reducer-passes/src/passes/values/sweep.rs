//! Removes what earlier steps left unused, and nothing that was unused in the input.

use crate::analysis::Snapshot;
use crate::analysis::module::dead_code;
use crate::edit::{Opportunity, share_risk};
use crate::ir::Instruction;

/// The chance that the bug needs any of it.
const TOTAL_RISK: f32 = 0.2;

pub fn find(snapshot: &Snapshot) -> Vec<Opportunity> {
    let was_dead = |instruction: Instruction<'_>| snapshot.input().dead.contains(&instruction.tag);
    let leftovers = dead_code::find(snapshot, was_dead);

    let removals = leftovers
        .into_iter()
        .rev()
        .map(|position| Opportunity::remove(position).keeping_values());
    share_risk(TOTAL_RISK, removals)
}
