//! Makes a function that an entry point calls, or that nothing calls, the entry point, under the same name.

use crate::analysis::{Function, Snapshot};
use crate::edit::{Edit, Opportunity};
use crate::ir::views::{OpEntryPoint, OpExecutionMode};

pub fn find(snapshot: &Snapshot) -> Vec<Opportunity> {
    let mut all = Vec::new();
    let is_uncalled = |function: &&Function| {
        !snapshot.is_entry_point(function.id) && snapshot.calls_to(function.id).next().is_none()
    };
    let mut uncalled = Some(snapshot.functions().iter().filter(is_uncalled));

    for entry_point in snapshot.entry_points() {
        let Some(old) = snapshot.function_with_id(entry_point.function()) else { continue };

        let callees = snapshot
            .calls()
            .graph
            .successors(old)
            .iter()
            .map(|&callee| snapshot.function(callee));
        // The first entry point does for those that nothing calls.
        for callee in callees.chain(uncalled.take().into_iter().flatten()) {
            if callee.has_body() && snapshot.returns_void(callee) {
                all.push(promote(snapshot, entry_point, snapshot.function(old), callee));
            }
        }
    }
    all
}

fn promote(
    snapshot: &Snapshot,
    entry_point: OpEntryPoint<'_>,
    old: &Function,
    new: &Function,
) -> Opportunity {
    let mut edits = Vec::new();

    for mode in snapshot.execution_modes(old.id) {
        edits.push(Edit::set(mode.position, OpExecutionMode::FUNCTION, new.id));
    }
    edits.push(Edit::set(entry_point.position, OpEntryPoint::FUNCTION, new.id));
    edits.push(Edit::Remove(old.span.start));

    Opportunity::new(new.span.start, edits).variant(entry_point.tag)
}
