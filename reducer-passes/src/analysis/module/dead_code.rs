//! Finds what nothing needs, by marking from what has an effect.

use rspirv::spirv::Op;
use rustc_hash::FxHashSet;

use crate::analysis::snapshot::Snapshot;
use crate::collections::{IndexSet, Span};
use crate::ir::{Instruction, Position, Tag};

/// The functions, declarations and pure instructions that nothing needs, in the order of the
/// module. What `keep` accepts counts as needed. The body of a dead function is not listed.
pub fn find(snapshot: &Snapshot, keep: impl Fn(Instruction<'_>) -> bool) -> Vec<Position> {
    let live = mark_live(snapshot, keep);
    let is_inside_dead_function = |position| {
        let start = snapshot
            .function_of(position)
            .map(|index| snapshot.function(index).span.start);
        start.is_some_and(|start| start != position && !live.contains(start))
    };

    snapshot
        .positions()
        .iter()
        .filter(|&position| !live.contains(position) && !is_inside_dead_function(position))
        .collect()
}

/// The tags of what nothing uses, or only a cycle that nothing uses. With these kept, the module
/// has no dead code, so any that a later version has is the leftover of an edit.
pub fn roots(snapshot: &Snapshot) -> FxHashSet<Tag> {
    let is_unused =
        |instruction: Instruction<'_>| instruction.result().is_some_and(|id| !snapshot.is_used(id));
    let unused = snapshot.instructions().filter(|&instruction| is_unused(instruction));
    let in_cycles = find(snapshot, is_unused)
        .into_iter()
        .flat_map(|dead| snapshot.range(snapshot.extent(dead)));

    in_cycles.chain(unused).map(|instruction| instruction.tag).collect()
}

fn mark_live(snapshot: &Snapshot, keep: impl Fn(Instruction<'_>) -> bool) -> IndexSet<Position> {
    let must_stay = |&instruction: &Instruction<'_>| {
        keep(instruction)
            || !is_dead_if_unused(snapshot, instruction)
            || snapshot.is_pinned(instruction)
    };
    let is_top_level = |instruction: &Instruction<'_>| {
        instruction.op == Op::Function || snapshot.is_global(instruction.position)
    };

    let mut live = IndexSet::new(snapshot.instruction_count());
    let mut pending: Vec<Position> = snapshot
        .instructions()
        .filter(is_top_level)
        .filter(must_stay)
        .map(|root| root.position)
        .collect();

    while let Some(position) = pending.pop() {
        if !live.insert(position) {
            continue;
        }
        let instruction = snapshot.at(position);

        for (word, id) in instruction.references() {
            if let Some(used) = snapshot.position_of(id)
                && !live.contains(used)
                && !instruction.only_mentions(word)
            {
                pending.push(used);
            }
        }
        if instruction.op == Op::Function {
            let body = snapshot.range(Span::new(position + 1, snapshot.extent(position).end));
            pending.extend(body.filter(must_stay).map(|root| root.position));
        }
    }
    live
}

fn is_dead_if_unused(snapshot: &Snapshot, instruction: Instruction<'_>) -> bool {
    if snapshot.is_global(instruction.position) {
        return instruction.result().is_some();
    }

    instruction.op == Op::Function || snapshot.behaviour(instruction).is_pure()
}
