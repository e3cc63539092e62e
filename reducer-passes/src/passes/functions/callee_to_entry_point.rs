//! Makes a function that an entry point calls the entry point, under the same name.

use crate::analysis::{Function, Snapshot};
use crate::edit::{Edit, Opportunity};
use crate::ir::views::{OpEntryPoint, OpExecutionMode};

pub fn find(snapshot: &Snapshot) -> Vec<Opportunity> {
    let mut all = Vec::new();

    for entry_point in snapshot.entry_points() {
        let Some(old) = snapshot.function_with_id(entry_point.function()) else { continue };

        for &callee in snapshot.calls().graph.successors(old) {
            let callee = snapshot.function(callee);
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
