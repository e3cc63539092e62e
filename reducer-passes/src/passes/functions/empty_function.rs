//! Replaces the body of a function with a return.

use crate::analysis::{Function, Snapshot};
use crate::collections::Span;
use crate::edit::{Edit, Opportunity, branches};

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    snapshot
        .functions()
        .iter()
        .filter_map(|function| empty(snapshot, function))
}

fn empty(snapshot: &Snapshot, function: &Function) -> Option<Opportunity> {
    let entry = function.entry_block()?;
    let terminator = snapshot.block(entry).terminator;
    let body = Span::new(snapshot.block(entry).body().start, function.span.end - 1);

    let mut edits: Vec<_> = body
        .iter()
        .filter(|&position| position != terminator)
        .map(Edit::Remove)
        .collect();
    edits.push(Edit::rewrite(terminator, branches::plain_return(snapshot, entry)?));

    Some(Opportunity::new(function.span.start, edits))
}
