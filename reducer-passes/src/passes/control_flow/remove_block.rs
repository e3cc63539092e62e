//! Removes blocks that cannot be reached, and blocks that do nothing but branch.

use rspirv::spirv::Op;

use crate::analysis::{BlockIndex, Snapshot};
use crate::edit::{Edit, Opportunity, Template, branches};

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    snapshot
        .blocks()
        .indices()
        .flat_map(|block| [remove_unreachable(snapshot, block), bypass(snapshot, block)])
        .flatten()
}

fn remove_unreachable(snapshot: &Snapshot, index: BlockIndex) -> Option<Opportunity> {
    let constructs = snapshot.constructs();
    let block = snapshot.block(index);

    // Repair takes along the unreachable blocks that lead to this one.
    if !constructs.dominators.is_reachable(index) {
        let edits = block.span.iter().map(Edit::Remove);
        return Some(Opportunity::new(block.start(), edits).keeping_values());
    }

    // A declared merge block has to stay, but what follows it need not.
    let is_merge_block = constructs
        .declaring(index)
        .is_some_and(|construct| construct.merge == Some(index));
    if !is_merge_block
        || snapshot.is_reachable(index)
        || snapshot.terminator(index).op == Op::Unreachable
    {
        return None;
    }

    let mut edits = branches::end_with(snapshot, index, Template::new(Op::Unreachable, []));
    edits.extend(block.merge.map(Edit::Remove));
    Some(Opportunity::new(block.start(), edits).variant("merge").keeping_values())
}

/// Sends the predecessors of a block that only branches straight to its target.
fn bypass(snapshot: &Snapshot, index: BlockIndex) -> Option<Opportunity> {
    let block = snapshot.block(index);
    let &[target] = snapshot.cfg().successors(index) else { return None };

    let only_branches = block.span.len() == 2 && snapshot.terminator(index).op == Op::Branch;
    if !only_branches {
        return None;
    }

    let edits = branches::bypass(snapshot, index, target)?;
    Some(
        Opportunity::new(block.start(), edits)
            .variant("forwarding")
            .keeping_loops_finite(),
    )
}
