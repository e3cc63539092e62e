//! Replaces a value that varied with one of the first that it had.

use super::constants;
use crate::analysis::Snapshot;
use crate::edit::Opportunity;
use crate::interpret::Trace;
use crate::semantics::Number;

/// Zero and one are for `operand-to-constant` to try.
pub fn find(snapshot: &Snapshot, trace: &Trace) -> Vec<Opportunity> {
    let is_telling =
        |components: &&Vec<Number>| components.iter().any(|one| !one.is_zero() && !one.is_one());

    constants::replaceable(snapshot)
        .filter(|value| trace.only_value(value.position).is_none())
        .filter_map(|value| {
            let seen = trace.first_values(value.position).iter().rfind(is_telling)?;
            Some(constants::replace(value, seen))
        })
        .collect()
}
