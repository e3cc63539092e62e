//! Deletes an independent group of a loop's instructions, or gives groups a loop of their own.

mod groups;
mod split;

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use crate::analysis::{Effect, LoopIndex, Snapshot};
use crate::edit::{Edit, Opportunity};
use crate::ir::{Id, Instruction};
use groups::Groups;

/// A loop with more levels inside it is left until they are gone, which keeps the pass linear.
const MAX_HEIGHT: usize = 4;
/// Each split costs a whole reduction to judge.
const MAX_SPLITS: usize = 3;
/// A group that something reads is as likely to matter as any live code.
const RISK_IF_READ: f32 = 0.4;

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    let loops = by_register_pressure(snapshot);
    let innermost: Vec<_> = loops
        .iter()
        .copied()
        .filter(|&index| snapshot.loops().all[index].children.is_empty())
        .collect();
    let deletions = loops.into_iter().flat_map(|index| deletions(snapshot, index));
    deletions.chain(innermost.into_iter().flat_map(|index| splits(snapshot, index)))
}

fn by_register_pressure(snapshot: &Snapshot) -> Vec<LoopIndex> {
    let loops = snapshot.loops();
    let mut heights = vec![1; loops.all.len()];
    for index in loops.inner_first() {
        if let Some(parent) = loops.all[index].parent {
            heights[parent] = heights[parent].max(heights[index] + 1);
        }
    }
    let is_reached = |index| !snapshot.schedule().span(index).is_empty();
    let mut chosen: Vec<_> = (0..heights.len())
        .filter(|&index| heights[index] <= MAX_HEIGHT && is_reached(index))
        .collect();
    chosen.sort_by_key(|&index| Reverse(snapshot.liveness().register_pressure(index)));
    chosen
}

fn deletions(snapshot: &Snapshot, index: LoopIndex) -> Vec<Opportunity> {
    let groups = Groups::new(snapshot, index).groups.into_iter();
    // A lone instruction is the job of `remove-instruction`, and a group that lies in an inner loop
    // is offered there.
    let is_own = |i: &Instruction<'_>| snapshot.loop_around(i.position) == Some(index);
    let groups = groups.filter(|group| group.len() > 1 && group.iter().any(is_own));
    let deletion = |group: Vec<Instruction<'_>>| {
        let edits = group.iter().map(|instruction| Edit::Remove(instruction.position));
        let opportunity = Opportunity::new(group[group.len() - 1].position, edits);
        match is_observed(snapshot, index, &group) {
            true => opportunity.risk(RISK_IF_READ),
            false => opportunity.keeping_values(),
        }
    };
    groups.map(deletion).collect()
}

/// Something outside the group may read its results.
fn is_observed(snapshot: &Snapshot, index: LoopIndex, group: &[Instruction<'_>]) -> bool {
    // For each object, the reads in this group and whether it is written.
    let mut objects: FxHashMap<Option<Id>, (usize, bool)> = FxHashMap::default();
    for &instruction in group {
        let mut users = snapshot.users(instruction.result().unwrap_or(0));
        if snapshot.effect(instruction) == Effect::Ordered
            || users.any(|(user, _)| !snapshot.is_in_loop(index, user.position))
        {
            return true;
        }
        let is_reached = snapshot.time_of(instruction.position).is_some();
        for (pointer, action) in snapshot.accesses(instruction).filter(|_| is_reached) {
            let object =
                objects.entry(snapshot.root_of(pointer).map(|root| root.word(2))).or_default();
            *object = (object.0 + usize::from(action.reads()), object.1 || action.writes());
        }
    }
    objects.into_iter().any(|(root, (reads, is_written))| {
        let variable = root.and_then(|root| snapshot.variables().get(root));
        is_written && variable.is_none_or(|variable| variable.reads.len() > reads)
    })
}

/// Cuts the list of groups in two, the most even cuts first. The halves can be split again.
fn splits(snapshot: &Snapshot, index: LoopIndex) -> Vec<Opportunity> {
    let mut groups = Groups::new(snapshot, index);
    groups.groups.retain(|group| is_observed(snapshot, index, group));
    let count = groups.groups.len();
    let mut cuts: Vec<_> = (1..count).collect();
    cuts.sort_by_key(|&cut| (2 * cut).abs_diff(count));
    let splits = cuts.into_iter().take(MAX_SPLITS).map_while(|cut| {
        let opportunity = split::split(snapshot, index, &groups, cut)?;
        Some(opportunity.variant(cut).keeping_values().growing())
    });
    splits.collect()
}
