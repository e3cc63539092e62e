//! Replaces a value with the constant that it always was.

use super::constants;
use crate::analysis::Snapshot;
use crate::edit::Opportunity;
use crate::interpret::Trace;

pub fn find(snapshot: &Snapshot, trace: &Trace) -> Vec<Opportunity> {
    constants::replaceable(snapshot)
        .filter_map(|value| Some(constants::replace(value, trace.only_value(value.position)?)))
        .collect()
}
