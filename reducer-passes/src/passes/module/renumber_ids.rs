//! Numbers the ids from 1, without gaps.

use crate::analysis::Snapshot;
use crate::edit::{Edit, Opportunity};

pub fn find(snapshot: &Snapshot) -> Option<Opportunity> {
    let defined =
        snapshot.instructions().filter(|instruction| instruction.result().is_some()).count();
    let is_understood = snapshot.instructions().all(|i| {
        !i.is_opaque() && i.references().all(|(_, id)| snapshot.position_of(id).is_some())
    });
    let has_gaps = defined > 0 && snapshot.header().bound as usize > defined + 1;
    (has_gaps && is_understood).then(|| Opportunity::new(0, [Edit::Renumber]).keeping_values())
}
