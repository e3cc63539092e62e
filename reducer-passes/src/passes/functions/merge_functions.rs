//! Moves the code of a function that nothing calls into another function.

use crate::analysis::{Function, Snapshot};
use crate::collections::Span;
use crate::edit::{Edit, Opportunity};
use crate::ir::opcodes;

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    // Two are enough, since only one of them can be the function that moves.
    let mut targets: Vec<&Function> = snapshot
        .functions()
        .iter()
        .filter(|function| function.has_body())
        .collect();
    targets.sort_by_cached_key(|function| !snapshot.is_entry_point(function.id));
    targets.truncate(2);

    let sources = snapshot
        .functions()
        .iter()
        .filter(|function| can_move(snapshot, function));
    sources.filter_map(move |source| {
        let target = targets.iter().find(|target| target.id != source.id)?;
        Some(move_into(snapshot, source, target))
    })
}

fn can_move(snapshot: &Snapshot, function: &Function) -> bool {
    function.blocks.len() == 1
        && snapshot.parameters(function).next().is_none()
        && snapshot.calls_to(function.id).next().is_none()
}

fn move_into(snapshot: &Snapshot, source: &Function, target: &Function) -> Opportunity {
    let body = snapshot.block(source.blocks.start).body();
    let entry = snapshot.block(target.blocks.start);
    let mut edits = Vec::new();

    for position in source.span {
        edits.push(if !body.contains(position) {
            Edit::RemoveAlone(position)
        } else if opcodes::is_variable(snapshot.op_at(position)) {
            Edit::MoveAfter { what: Span::single(position), after: entry.start() }
        } else {
            Edit::move_one(position, entry.tail())
        });
    }
    edits.push(Edit::Rely(target.span.start));

    Opportunity::new(source.span.start, edits)
}
