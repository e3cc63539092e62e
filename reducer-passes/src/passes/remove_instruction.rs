use crate::analysis::Snapshot;
use crate::edit::Opportunity;

pub fn find(snapshot: &Snapshot) -> Vec<Opportunity> {
    snapshot.code().map(|instruction| Opportunity::remove(instruction.position)).collect()
}
