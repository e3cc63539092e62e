//! Runs all the code of a construct once, in one block, for a bug that is not about control flow.

use rspirv::spirv::Op;

use crate::analysis::{Construct, ConstructKind, Snapshot};
use crate::edit::{Edit, Opportunity, branches};

/// Deeper constructs come up as their parents go. Listing them all would take quadratic time.
const DEEPEST: usize = 3;

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    let constructs = snapshot.constructs().all.iter();
    let outer = constructs.filter(|c| c.depth <= DEEPEST && c.kind != ConstructKind::Continue);
    outer.filter_map(|construct| straightened(snapshot, construct))
}

fn straightened(snapshot: &Snapshot, construct: &Construct) -> Option<Opportunity> {
    let (blocks, merge) = (snapshot.blocks(), construct.merge?);
    let before = blocks[construct.header].tail();
    let mut inside = snapshot.constructs().blocks_of(construct);
    inside.sort_unstable();
    inside.retain(|&block| block != construct.header);
    let mut edits = branches::collapse(snapshot, construct.header);
    for &block in &inside {
        let body = blocks[block].body();
        let start = snapshot.phis(block).last().map_or(body.start, |phi| phi.position + 1);
        edits.push(Edit::Reserve(blocks[block].terminator));
        edits.extend((start < body.end).then_some(Edit::Move { what: start..body.end, before }));
    }
    let has_code = edits.iter().any(|edit| matches!(edit, Edit::Move { .. }));
    if snapshot.terminator(merge).op == Op::Unreachable {
        edits.extend(branches::end_with(snapshot, merge, branches::plain_return(snapshot, merge)?));
    }
    has_code.then(|| Opportunity::new(before, edits).keeping_loops_finite())
}
