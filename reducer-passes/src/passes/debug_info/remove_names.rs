//! Removes the names of ids and members.

use crate::analysis::Snapshot;
use crate::edit::{Opportunity, share_risk};
use crate::ir::opcodes;

/// The chance that the bug needs any name.
const TOTAL_RISK: f32 = 0.02;

pub fn find(snapshot: &Snapshot) -> Vec<Opportunity> {
    let removals = snapshot
        .globals()
        .filter(|global| opcodes::is_name(global.op))
        .map(|name| Opportunity::remove(name.position).keeping_values());

    share_risk(TOTAL_RISK, removals)
}
