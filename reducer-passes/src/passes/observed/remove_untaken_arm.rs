//! Removes the arms of a branch or a switch that no invocation took.

use crate::analysis::{BlockIndex, Snapshot};
use crate::edit::{Opportunity, branches};
use crate::interpret::Trace;
use crate::ir::views::OpSwitch;

pub fn find(snapshot: &Snapshot, trace: &Trace) -> Vec<Opportunity> {
    snapshot
        .blocks()
        .indices()
        .flat_map(|block| untaken(snapshot, trace, block))
        .collect()
}

fn untaken(snapshot: &Snapshot, trace: &Trace, block: BlockIndex) -> Vec<Opportunity> {
    let terminator = snapshot.terminator(block);
    let at = terminator.position;
    let arms = snapshot.cfg().successors(block);
    let taken: Vec<_> = arms
        .iter()
        .filter(|&&arm| trace.has_taken(at, snapshot.label(arm)))
        .collect();

    match (&taken[..], OpSwitch::of(terminator)) {
        (&[&only], _) if arms.len() > 1 => {
            vec![Opportunity::new(at, branches::keep_arm(snapshot, block, only))]
        }
        ([_, _, ..], Some(switch)) => switch
            .cases()
            .filter(|case| !trace.has_taken(at, case.label))
            .map(|case| Opportunity::drop_words(at, case.words).variant(case.literal))
            .collect(),
        _ => Vec::new(),
    }
}
