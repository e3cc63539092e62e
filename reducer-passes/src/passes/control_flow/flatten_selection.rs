//! Runs the arms of a selection or switch one after the other, for bugs that need several of them.

use rspirv::spirv::{Capability, Op};

use crate::analysis::cfg::{Construct, ConstructIndex};
use crate::analysis::{BlockIndex, Snapshot};
use crate::edit::{Opportunity, branches};

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    let structured = snapshot
        .constructs()
        .all
        .entries()
        .filter(|(_, construct)| construct.is_selection_or_switch())
        .filter_map(|(index, _)| flatten(snapshot, index));

    let blocks = snapshot
        .blocks()
        .indices()
        .filter(|_| !snapshot.declares(Capability::Shader));
    structured.chain(blocks.filter_map(|block| flatten_unstructured(snapshot, block)))
}

/// In a kernel, an arm is all that its first block dominates.
fn flatten_unstructured(snapshot: &Snapshot, header: BlockIndex) -> Option<Opportunity> {
    let cfg = snapshot.cfg();
    let mut arms = cfg.successors(header).to_vec();
    arms.retain(|&arm| arm > header && cfg.predecessors(arm) == [header]);
    arms.sort_unstable();
    if arms.len() < 2 || snapshot.block(header).merge.is_some() {
        return None;
    }

    let end_of = |arm| {
        let step = |&block: &BlockIndex| {
            let onward = cfg.successors(block).iter().copied();
            onward
                .filter(|&next| next > block && snapshot.dominators().dominates(arm, next))
                .max()
        };
        std::iter::successors(Some(arm), step).last()
    };
    in_a_row(snapshot, header, &arms, |arm, _| end_of(arm))
}

fn flatten(snapshot: &Snapshot, selection: ConstructIndex) -> Option<Opportunity> {
    let constructs = snapshot.constructs();
    let Construct { header, merge, .. } = constructs[selection];

    let mut arms = snapshot.cfg().successors(header).to_vec();
    arms.retain(|&arm| constructs.around(arm) == Some(selection));
    arms.sort_unstable();
    if arms.len() < 2 || merge.is_none() {
        return None;
    }

    in_a_row(snapshot, header, &arms, |arm, next| end_of_arm(snapshot, selection, arm, next))
}

/// `end_of` takes an arm and the next one.
fn in_a_row(
    snapshot: &Snapshot,
    header: BlockIndex,
    arms: &[BlockIndex],
    end_of: impl Fn(BlockIndex, BlockIndex) -> Option<BlockIndex>,
) -> Option<Opportunity> {
    let mut edits = branches::keep_arm(snapshot, header, arms[0]);
    for (&arm, &next_arm) in arms.iter().zip(&arms[1..]) {
        let end = end_of(arm, next_arm)?;
        edits.extend(branches::keep_arm(snapshot, end, next_arm));
    }

    Some(Opportunity::new(snapshot.block(header).terminator, edits))
}

/// Follows the arm from its start, and steps over each inner construct to its merge block.
fn end_of_arm(
    snapshot: &Snapshot,
    selection: ConstructIndex,
    arm: BlockIndex,
    next_arm: BlockIndex,
) -> Option<BlockIndex> {
    let constructs = snapshot.constructs();
    let is_in_arm = |block| {
        block != next_arm
            && Some(block) != constructs[selection].merge
            && constructs.around(block) == Some(selection)
    };

    let step = |&block: &BlockIndex| match constructs.headed_by(block) {
        Some(inner) => constructs[inner].merge.filter(|&next| next > block),
        None => snapshot
            .cfg()
            .successors(block)
            .iter()
            .copied()
            .find(|&next| next > block && is_in_arm(next)),
    };

    let end = std::iter::successors(Some(arm), step).last()?;
    (snapshot.terminator(end).op != Op::Switch).then_some(end)
}
