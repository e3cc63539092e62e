//! Gives a loop's exit test the constant that leaves the loop. The loop stays, cannot hang, and no
//! longer holds on to its counter.

use crate::analysis::{BlockIndex, Snapshot};
use crate::edit::{Edit, Opportunity, Term};
use crate::ir::views::OpBranchConditional;

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    snapshot
        .blocks()
        .indices()
        .filter_map(|block| exit_at_once(snapshot, block))
}

fn exit_at_once(snapshot: &Snapshot, block: BlockIndex) -> Option<Opportunity> {
    let leaving = snapshot.leaving_condition(block)?;
    let branch = OpBranchConditional::of(snapshot.terminator(block))?;
    let condition = snapshot.definition(branch.condition())?;
    if snapshot.is_global(condition.position) {
        return None;
    }

    let mut opportunity =
        Opportunity::set(branch.position, OpBranchConditional::CONDITION, Term::boolean(leaving));
    if snapshot.has_one_use(condition.id()) && snapshot.behaviour(condition).is_pure() {
        opportunity.edits.push(Edit::Remove(condition.position));
    }
    Some(opportunity.keeping_loops_finite())
}
