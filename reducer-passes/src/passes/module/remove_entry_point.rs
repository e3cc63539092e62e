//! Removes one of several entry points. Its function stays until nothing else needs it.

use rspirv::spirv::Capability;

use crate::analysis::Snapshot;
use crate::edit::{Opportunity, share_risk};

/// The bug needs at least one of them.
const TOTAL_RISK: f32 = 1.0;

pub fn find(snapshot: &Snapshot) -> Vec<Opportunity> {
    if snapshot.entry_points().count() < 2 && !snapshot.declares(Capability::Linkage) {
        return Vec::new();
    }

    // Applications and test harnesses tend to pick the first one.
    let last_first = snapshot.entry_points().rev();
    share_risk(TOTAL_RISK, last_first.map(|entry_point| Opportunity::remove(entry_point.position)))
}
