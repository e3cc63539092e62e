//! Removes one of several entry points. Its function stays until nothing else needs it.

use rspirv::spirv::Capability;

use crate::analysis::Snapshot;
use crate::edit::Opportunity;
use crate::edit::share_risk;

pub fn find(snapshot: &Snapshot) -> Vec<Opportunity> {
    if snapshot.entry_points().count() < 2 && !snapshot.declares(Capability::Linkage) {
        return Vec::new();
    }
    // Applications and test harnesses tend to pick the first one.
    share_risk(
        1.0,
        snapshot.entry_points().rev().map(|entry_point| Opportunity::remove(entry_point.position)),
    )
}
