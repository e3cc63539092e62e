//! Replaces a call with a constant, and leaves the callee in place.

use rspirv::spirv::Op;

use crate::analysis::Snapshot;
use crate::edit::Opportunity;

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    snapshot
        .all(Op::FunctionCall)
        .map(|call| Opportunity::remove(call.position))
}
