//! Replaces an operand with a value of the same type whose definition dominates the operand's own.
//! An operand that nothing else uses may also give way to a later value, since it then goes.

use rustc_hash::FxHashMap;

use crate::analysis::Snapshot;
use crate::analysis::values::{ComputedOperand, operands};
use crate::collections::{Ancestors, Span};
use crate::edit::Opportunity;
use crate::ir::views::View;
use crate::ir::{Id, Instruction, Position, opcodes};

/// How many operands are offered together. The list is lazy, so the window moves on as the search
/// uses it up, and a huge function costs no more than the part that is looked at.
const WINDOW: usize = 256;
/// Beyond this many of the most distant dominators, only some are offered.
const DENSE_DEPTHS: usize = 4;
/// How many instructions before a user are looked at for a later value.
const MAX_LATER: usize = 32;

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    let dominating = dominating_values(snapshot);
    let mut operands =
        operands::all_computed(snapshot).filter(|&operand| may_change(snapshot, operand));

    let windows = std::iter::from_fn(move || {
        let window: Vec<_> = operands.by_ref().take(WINDOW).collect();
        (!window.is_empty()).then(|| replacements(snapshot, &dominating, &window))
    });
    windows.flatten()
}

/// A pointer may change only where it is loaded from, stored to, updated or indexed.
fn may_change(snapshot: &Snapshot, operand: ComputedOperand<'_>) -> bool {
    !snapshot.yields_pointer(operand.value)
        || opcodes::is_atomic(operand.user.op)
        || matches!(
            operand.user.view(),
            View::OpLoad(_) | View::OpStore(_) | View::OpAccessChain(_)
        )
}

fn replacements(
    snapshot: &Snapshot,
    dominating: &Ancestors<Position>,
    window: &[ComputedOperand<'_>],
) -> impl Iterator<Item = Opportunity> + use<> {
    let mut ranked = Vec::new();

    for &operand @ ComputedOperand { user, word, value } in window {
        let all = choices(dominating, value.position).chain(later_value(snapshot, operand));
        for (rank, position) in all.enumerate() {
            let other = snapshot.at(position);
            ranked.push((
                rank,
                Opportunity::set(user.position, word, other.id()).variant((word, other.tag)),
            ));
        }
    }

    // Rival replacements of one operand cannot share a chunk, so each rank comes as a group.
    ranked.sort_by_key(|&(rank, _)| rank);
    ranked.into_iter().map(|(_, opportunity)| opportunity)
}

/// The nearest to the user.
fn later_value(snapshot: &Snapshot, operand: ComputedOperand<'_>) -> Option<Position> {
    let ComputedOperand { user, word, value } = operand;
    if !snapshot.has_one_use(value.id()) || value.position >= user.position {
        return None;
    }

    let between = snapshot.range(Span::new(value.position + 1, user.position)).rev();
    let will_do = |other: &Instruction<'_>| {
        other.result_type() == value.result_type() && snapshot.may_use(user, word, other.position)
    };
    between.take(MAX_LATER).find(will_do).map(|other| other.position)
}

/// A forest in which the parent of a value is the nearest one of its type that dominates it.
fn dominating_values(snapshot: &Snapshot) -> Ancestors<Position> {
    let mut forest = Ancestors::new(snapshot.instruction_count());
    let mut chains: FxHashMap<Id, Vec<Position>> = FxHashMap::default();

    let mut add = |value: Instruction<'_>| {
        let Some(of_type) = value.result_type() else { return };
        let chain = chains.entry(of_type).or_default();

        while let Some(&nearest) = chain.last() {
            if snapshot.strictly_dominates(nearest, value.position) {
                forest.set_parent(value.position, nearest);
                break;
            }
            chain.pop();
        }
        chain.push(value.position);
    };

    for &block in snapshot.dominators().pre_order() {
        let function = snapshot.function_of_block(block);
        if function.entry_block() == Some(block) {
            snapshot.parameters(function).for_each(&mut add);
        }
        snapshot.body(block).for_each(&mut add);
    }
    forest
}

/// The most distant first, at doubling depths, and then the nearest. After a gain the choice is
/// made anew from there, so every dominator can be reached.
fn choices(forest: &Ancestors<Position>, value: Position) -> impl Iterator<Item = Position> {
    let nearest = forest.depth(value).checked_sub(1);
    let next_depth =
        |&depth: &usize| Some(if depth < DENSE_DEPTHS { depth + 1 } else { depth * 2 });

    std::iter::successors(Some(0), next_depth)
        .take_while(move |&depth| Some(depth) < nearest)
        .chain(nearest)
        .map(move |depth| forest.highest_where(value, |ancestor| forest.depth(ancestor) >= depth))
}
