//! Deletes an independent group of a loop's instructions, or gives groups a loop of their own.

mod groups;
mod split;

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use crate::analysis::Snapshot;
use crate::analysis::cfg::LoopIndex;
use crate::analysis::memory::Effect;
use crate::collections::Table;
use crate::edit::{Edit, Opportunity};
use crate::ir::{Id, Instruction};
use groups::LoopParts;

/// A loop with more levels inside it is left until they are gone, which keeps the pass linear.
const MAX_HEIGHT: usize = 4;
/// Each split costs a whole reduction to judge.
const MAX_SPLITS: usize = 3;
/// A group that something reads is as likely to matter as any live code.
const RISK_IF_READ: f32 = 0.4;

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    let loops = by_register_pressure(snapshot);
    let innermost = loops
        .clone()
        .into_iter()
        .filter(|&index| snapshot.loops()[index].children.is_empty());

    let deletions = loops.into_iter().flat_map(|index| deletions(snapshot, index));
    let splits = innermost.flat_map(|index| splits(snapshot, index));
    deletions.chain(splits)
}

fn by_register_pressure(snapshot: &Snapshot) -> Vec<LoopIndex> {
    let loops = snapshot.loops();

    let mut heights = Table::filled(loops.all.len(), 1);
    for index in loops.inner_first() {
        if let Some(parent) = loops[index].parent {
            heights[parent] = heights[parent].max(heights[index] + 1);
        }
    }

    let is_reached = |index| !snapshot.schedule().span(index).is_empty();
    let mut chosen: Vec<_> = loops
        .all
        .indices()
        .filter(|&index| heights[index] <= MAX_HEIGHT && is_reached(index))
        .collect();
    chosen.sort_by_key(|&index| Reverse(snapshot.liveness().register_pressure(index)));
    chosen
}

fn deletions(snapshot: &Snapshot, index: LoopIndex) -> Vec<Opportunity> {
    let is_own =
        |instruction: &Instruction<'_>| snapshot.loop_around(instruction.position) == Some(index);
    let mut all = Vec::new();

    for group in LoopParts::new(snapshot, index).groups {
        // A lone instruction is the job of `remove-instruction`, and a group that lies in an inner
        // loop is offered there.
        let [_, .., last] = group[..] else { continue };
        if !group.iter().any(is_own) {
            continue;
        }

        let edits = group.iter().map(|instruction| Edit::Remove(instruction.position));
        let deletion = Opportunity::new(last.position, edits);
        all.push(if is_observed(snapshot, index, &group) {
            deletion.risk(RISK_IF_READ)
        } else {
            deletion.keeping_values()
        });
    }
    all
}

/// Cuts the list of groups in two, the most even cuts first. The halves can be split again.
fn splits(snapshot: &Snapshot, index: LoopIndex) -> Vec<Opportunity> {
    let mut parts = LoopParts::new(snapshot, index);
    parts.groups.retain(|group| is_observed(snapshot, index, group));

    let count = parts.groups.len();
    let mut cuts: Vec<_> = (1..count).collect();
    cuts.sort_by_key(|&cut| (2 * cut).abs_diff(count));

    let split_at = |cut| {
        let opportunity = split::split(snapshot, index, &parts, cut)?;
        Some(opportunity.variant(cut).keeping_values().growing())
    };
    cuts.into_iter().take(MAX_SPLITS).map_while(split_at).collect()
}

/// Something outside the group may read its results.
fn is_observed(snapshot: &Snapshot, index: LoopIndex, group: &[Instruction<'_>]) -> bool {
    let shows_outside = |&instruction: &Instruction<'_>| {
        let mut users = snapshot.users(instruction.id());
        snapshot.effect(instruction) == Effect::Ordered
            || users.any(|user| !snapshot.is_in_loop(index, user.position))
    };

    group.iter().any(shows_outside) || writes_what_others_read(snapshot, group)
}

fn writes_what_others_read(snapshot: &Snapshot, group: &[Instruction<'_>]) -> bool {
    let mut own_reads: FxHashMap<Option<Id>, usize> = FxHashMap::default();
    let mut written = Vec::new();

    for &instruction in group
        .iter()
        .filter(|member| snapshot.point_of(member.position).is_some())
    {
        for access in snapshot.accesses(instruction) {
            let root = access.root.map(Instruction::id);
            *own_reads.entry(root).or_default() += usize::from(access.usage.may_read());
            if access.usage.may_write() {
                written.push(root);
            }
        }
    }

    written.into_iter().any(|root| {
        let variable = root.and_then(|root| snapshot.tracked_variable(root));
        variable.is_none_or(|variable| variable.reads.len() > own_reads[&root])
    })
}
