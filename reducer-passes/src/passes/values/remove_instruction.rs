//! Removes instructions, and the constructs and functions that this empties.
//!
//! This pass does most of the work, so it also estimates where the bug is. The code is listed
//! backwards in execution order: a chunk from the front leaves a program that merely stops earlier,
//! and bisection finds the last instruction that the bug needs. What that instruction is computed
//! from is the likeliest to be needed too, so from then on it is listed after all the rest.

use std::collections::VecDeque;

use rspirv::spirv::Op;
use rustc_hash::FxHashMap;

use crate::analysis::{Snapshot, orphans};
use crate::edit::share_risk;
use crate::edit::{Edit, Opportunity};
use crate::ir::{Instruction, Position, opcodes};
use crate::passes::IsNeeded;

/// The chance that a needed instruction needs something one, two or three steps before it.
const RISK_BY_DISTANCE: [f32; 3] = [0.25, 0.1, 0.05];

pub fn find(snapshot: &Snapshot, needed: IsNeeded<'_>) -> Vec<Opportunity> {
    let unused =
        orphans::find(snapshot, |instruction| !snapshot.layout().is_global(instruction.position));
    let mut all = share_risk(
        0.08,
        unused.into_iter().rev().map(|position| discard(position).keeping_values()),
    );
    let order = snapshot.calls().execution_order.iter().map(|&position| snapshot.at(position));
    let (known, code): (Vec<_>, Vec<_>) =
        order.filter(|&i| is_removable(snapshot, i)).partition(|i| needed(i.tag));
    let distances = distances_from(snapshot, &known);
    let (near, far): (Vec<Instruction<'_>>, Vec<_>) =
        code.iter().partition(|i| distances.contains_key(&i.position));

    // Until something is known to be needed, something surely is.
    let far_risk = if known.is_empty() { 1.3 } else { 0.15 + 0.1 * known.len() as f32 };
    let shares = shares_of_suspicion(&far);
    all.extend(
        far.iter()
            .zip(shares)
            .rev()
            .map(|(i, share)| discard(i.position).risk((far_risk * share).min(0.5))),
    );
    for (distance, risk) in RISK_BY_DISTANCE.into_iter().enumerate().rev() {
        let ring = near.iter().rev().filter(|i| distances[&i.position] == distance);
        all.extend(share_risk(risk, ring.map(|i| discard(i.position))));
    }
    all.extend(known.iter().rev().map(|i| discard(i.position).risk(0.5)));

    // A discard never touches what ends a loop that stays; only these do.
    let steering = snapshot
        .code()
        .rev()
        .filter(|i| snapshot.steering().steers(i.position) && i.op != Op::Variable);
    all.extend(steering.map(|i| Opportunity::remove(i.position).variant("steering")));
    all
}

fn discard(position: Position) -> Opportunity {
    Opportunity::new(position, [Edit::Discard(position)]).keeping_loops_finite()
}

/// A merge instruction stands for its construct, and `OpFunction` for its function.
fn is_removable(snapshot: &Snapshot, instruction: Instruction<'_>) -> bool {
    match instruction.op {
        Op::Function => !snapshot.is_entry_point(instruction.word(2)),
        op if opcodes::is_structural(op) => opcodes::is_merge(op),
        _ => snapshot
            .layout()
            .block_of(instruction.position)
            .is_none_or(|block| snapshot.blocks()[block].terminator != instruction.position),
    }
}

/// How many steps lie between each instruction and a needed one that is computed from it.
fn distances_from(snapshot: &Snapshot, needed: &[Instruction<'_>]) -> FxHashMap<Position, usize> {
    let mut distances = FxHashMap::default();
    let mut pending: VecDeque<_> =
        needed.iter().map(|instruction| (instruction.position, 0)).collect();
    while let Some((position, distance)) = pending.pop_front() {
        let user = snapshot.at(position);
        // What a construct needs is the condition of its branch.
        let block = snapshot.layout().block_of(position).filter(|_| opcodes::is_merge(user.op));
        let branch = block.map(|block| snapshot.definition(snapshot.terminator(block).word(1)));
        let operands =
            user.operands().filter_map(|(_, id)| snapshot.definition(id)).chain(branch.flatten());
        let stores = snapshot
            .root_of(user.word(3))
            .filter(|_| user.op == Op::Load)
            .map(|root| snapshot.writers_of(root));
        let sources = operands.chain(stores.into_iter().flatten().map(|&store| snapshot.at(store)));
        for source in sources
            .filter(|i| !snapshot.layout().is_global(i.position) && !opcodes::is_structural(i.op))
        {
            if distance < RISK_BY_DISTANCE.len() && !distances.contains_key(&source.position) {
                distances.insert(source.position, distance);
                pending.push_back((source.position, distance + 1));
            }
        }
    }
    distances
}

/// Shares that add up to 1. Bugs favour rare opcodes, and often any instance will do, in which case
/// the first is the one that is left.
fn shares_of_suspicion(code: &[Instruction<'_>]) -> Vec<f32> {
    let kind = |i: &Instruction<'_>| (i.opcode(), if i.op == Op::ExtInst { i.word(4) } else { 0 });
    let mut counts: FxHashMap<_, (f32, f32)> = FxHashMap::default();
    code.iter().for_each(|instruction| counts.entry(kind(instruction)).or_default().0 += 1.0);
    let even_share = 0.3 * counts.len() as f32 / code.len() as f32;
    let weight = |instruction: &Instruction<'_>| {
        let (total, seen) = counts.entry(kind(instruction)).or_default();
        *seen += 1.0;
        let interest = match instruction.op {
            Op::Variable | Op::Function => 0.1,
            Op::LoopMerge => 3.0,
            op if op == Op::Store || !opcodes::is_arithmetic(op) && op != Op::Load => 2.0,
            _ => 1.0,
        };
        interest * (0.5 / *total + 0.5 / (*seen * (*seen + 1.0)) + even_share)
    };
    let weights: Vec<f32> = code.iter().map(weight).collect();
    let sum: f64 = weights.iter().copied().map(f64::from).sum();
    weights.iter().map(|weight| weight / sum as f32).collect()
}
