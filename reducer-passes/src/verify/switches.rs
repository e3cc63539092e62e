//! The rules for the cases of a structured switch.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::cfg::Construct;
use crate::analysis::{BlockIndex, Snapshot};

/// Each case is a region of its own, which may fall through only to the one listed next.
pub(super) fn cases_are_sound(snapshot: &Snapshot, switch: &Construct) -> bool {
    let labels = snapshot.terminator(switch.header).branch_labels();
    let targets: Vec<BlockIndex> =
        labels.filter_map(|label| snapshot.block_with_label(label)).collect();

    let Some(cases) = case_heads(snapshot, switch, &targets) else { return false };
    let Some(falls_to) = fall_throughs(snapshot, switch, &cases) else { return false };
    falls_in_listed_order(&targets, &falls_to)
}

/// The first block of each case, in pre-order. `None` unless those are just the switch's targets.
fn case_heads(
    snapshot: &Snapshot,
    switch: &Construct,
    targets: &[BlockIndex],
) -> Option<Vec<BlockIndex>> {
    let dominators = &snapshot.constructs().dominators;
    let is_merge = |block| Some(block) == switch.merge;

    let children = dominators.children(switch.header).iter().copied();
    let cases: Vec<BlockIndex> = children.filter(|&child| !is_merge(child)).collect();

    let listed: FxHashSet<BlockIndex> = targets.iter().copied().collect();
    let is_case_or_merge = |&target: &BlockIndex| {
        is_merge(target) || dominators.immediate_dominator(target) == Some(switch.header)
    };

    let agree =
        cases.iter().all(|case| listed.contains(case)) && targets.iter().all(is_case_or_merge);
    agree.then_some(cases)
}

/// The case that each case falls through to. `None` if one falls to, or is fallen to by, several.
fn fall_throughs(
    snapshot: &Snapshot,
    switch: &Construct,
    cases: &[BlockIndex],
) -> Option<FxHashMap<BlockIndex, BlockIndex>> {
    let dominators = &snapshot.constructs().dominators;
    let case_holding = |block| {
        let number = dominators.pre_order_number(block);
        let started = cases.partition_point(|&case| dominators.pre_order_number(case) <= number);
        cases[..started].last().copied()
    };

    let mut falls_to = FxHashMap::default();
    let mut entered_from = FxHashMap::default();

    for &to in cases {
        for &block in snapshot.cfg().predecessors(to) {
            if block == switch.header || !dominators.is_reachable(block) {
                continue;
            }
            let Some(from) = case_holding(block).filter(|&from| from != to) else { continue };

            let has_one_target = *falls_to.entry(from).or_insert(to) == to;
            let has_one_source = *entered_from.entry(to).or_insert(from) == from;
            if !has_one_target || !has_one_source {
                return None;
            }
        }
    }
    Some(falls_to)
}

/// `targets` begins with the default, which may be anywhere in the order unless a case shares it.
fn falls_in_listed_order(
    targets: &[BlockIndex],
    falls_to: &FxHashMap<BlockIndex, BlockIndex>,
) -> bool {
    let Some((default, listed)) = targets.split_first() else { return false };
    let is_default_unlisted = !listed.contains(default);

    let mut listed = listed.to_vec();
    listed.dedup();

    listed.iter().enumerate().all(|(index, case)| {
        let mut next = falls_to.get(case);
        if next == Some(default) && is_default_unlisted {
            next = falls_to.get(default);
        }
        next.is_none() || next == listed.get(index + 1)
    })
}
