//! Runs all the code of a construct once, in one block, for a bug that is not about control flow.

use rspirv::spirv::Op;

use crate::analysis::Snapshot;
use crate::analysis::cfg::Construct;
use crate::collections::Span;
use crate::edit::{Edit, Opportunity, branches};

/// Deeper constructs come up as their parents go. Listing them all would take quadratic time.
const MAX_DEPTH: usize = 3;

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    snapshot
        .constructs()
        .with_headers()
        .filter(|construct| construct.depth <= MAX_DEPTH)
        .filter_map(|construct| straighten(snapshot, construct))
}

fn straighten(snapshot: &Snapshot, construct: &Construct) -> Option<Opportunity> {
    let merge = construct.merge?;
    let end_of_header = snapshot.block(construct.header).tail();

    let mut edits = branches::collapse(snapshot, construct.header);
    let mut has_code = false;

    for block in snapshot.constructs().blocks_of(construct) {
        if block == construct.header {
            continue;
        }
        edits.push(Edit::Reserve(snapshot.block(block).terminator));

        let code = Span::new(snapshot.after_phis(block), snapshot.block(block).body().end);
        if !code.is_empty() {
            edits.push(Edit::Move { what: code, before: end_of_header });
            has_code = true;
        }
    }

    if snapshot.terminator(merge).op == Op::Unreachable {
        edits.extend(branches::end_with(snapshot, merge, branches::plain_return(snapshot, merge)?));
    }

    has_code.then(|| Opportunity::new(end_of_header, edits).keeping_loops_finite())
}
