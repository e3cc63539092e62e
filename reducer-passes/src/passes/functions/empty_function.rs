//! Replaces the body of a function with a return.

use crate::analysis::Snapshot;
use crate::edit::{Edit, Opportunity, branches};

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    snapshot.functions().iter().filter_map(|function| {
        let entry = function.blocks.clone().next()?;
        let (block, to) = (&snapshot.blocks()[entry], branches::plain_return(snapshot, entry)?);
        let body = (block.span.start + 1..function.span.end - 1)
            .filter(|&position| position != block.terminator);
        let edits = body.map(Edit::Remove).chain([Edit::Rewrite { at: block.terminator, to }]);
        Some(Opportunity::new(function.span.start, edits))
    })
}
