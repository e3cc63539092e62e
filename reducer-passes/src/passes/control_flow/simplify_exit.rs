//! Turns a kill or an early return into a branch or a plain return, and a branch into a return
//! where that cuts off what follows.

use crate::analysis::{BlockIndex, Snapshot};
use crate::edit::{Opportunity, branches};
use crate::ir::opcodes;

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    snapshot
        .blocks()
        .indices()
        .filter(|&block| snapshot.is_reachable(block))
        .flat_map(|block| [branch_to_merge(snapshot, block), return_here(snapshot, block)])
        .flatten()
}

fn branch_to_merge(snapshot: &Snapshot, block: BlockIndex) -> Option<Opportunity> {
    if !snapshot.cfg().successors(block).is_empty() {
        return None;
    }

    let constructs = snapshot.constructs();
    let merge = constructs[constructs.innermost(block)?].merge?;
    let edits = branches::keep_arm(snapshot, block, merge);

    Some(Opportunity::new(snapshot.block(block).terminator, edits).variant("branch"))
}

fn return_here(snapshot: &Snapshot, block: BlockIndex) -> Option<Opportunity> {
    let terminator = snapshot.terminator(block);
    let is_worthwhile = match *snapshot.cfg().successors(block) {
        [] => !opcodes::is_return(terminator.op),
        [next] => may_cut_edge(snapshot, block, next),
        _ => false,
    };
    if !is_worthwhile {
        return None;
    }

    let edits = branches::end_with(snapshot, block, branches::plain_return(snapshot, block)?);
    Some(
        Opportunity::new(terminator.position, edits)
            .variant("return")
            .keeping_loops_finite(),
    )
}

/// Without the edge some code is cut off or a natural loop is gone, and no construct needs it.
fn may_cut_edge(snapshot: &Snapshot, from: BlockIndex, to: BlockIndex) -> bool {
    let cuts_off_code = snapshot.dominators().dominates(from, to);
    let is_natural_back_edge =
        snapshot.dominators().dominates(to, from) && snapshot.block(to).merge.is_none();
    let is_structural =
        snapshot.block(from).merge.is_some() || snapshot.constructs().declaring(to).is_some();

    (cuts_off_code || is_natural_back_edge) && !is_structural
}
