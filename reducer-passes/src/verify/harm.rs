//! What is valid, and would still harm whoever runs the result. An edit may bring in none of it.

use rustc_hash::FxHashMap;

use super::findings::Findings;
use crate::analysis::Snapshot;
use crate::analysis::values::folding::evaluate;
use crate::ir::Id;
use crate::ir::views::{OpSpecConstantOp, OpTypeArray};
use crate::semantics::Number;

pub(super) fn check(snapshot: &Snapshot, findings: &mut Findings) {
    let endless = snapshot.endless_loops();
    if let Some(block) = endless.first_trap {
        findings.assume("a loop cannot end", snapshot.block(block).terminator, ());
    }
    if let Some(&index) = endless.possible.first() {
        let header = snapshot.block(snapshot.loops()[index].header);
        findings.assume("a loop need not end", header.terminator, ());
    }
    check_computed_lengths(snapshot, findings);
}

/// The validator does not work out what specialisation constants compute. A length may neither
/// fall to zero nor pass a power of two, as it does if it wraps.
fn check_computed_lengths(snapshot: &Snapshot, findings: &mut Findings) {
    const RULE: &str = "the computed length of an array may have wrapped";
    let mut computed = FxHashMap::<Id, Option<Number>>::default();

    for global in snapshot.globals() {
        if let Some(wrapper) = OpSpecConstantOp::of(global) {
            let value_of = |id| {
                computed
                    .get(&id)
                    .copied()
                    .unwrap_or_else(|| snapshot.default_number(id))
            };
            let value = wrapper.unwrapped(|inner| evaluate(snapshot, inner, value_of));
            computed.insert(global.id(), value.flatten());
        } else if let Some(array) = OpTypeArray::of(global)
            && let Some(length) = computed.get(&array.length())
        {
            match length.map(|length| length.bits).filter(|&length| length > 0) {
                Some(length) => (1..=length.ilog2())
                    .for_each(|power| findings.assume(RULE, global.position, (global.tag, power))),
                None => findings.assume(RULE, global.position, global.tag),
            }
        }
    }
}
