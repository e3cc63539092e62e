//! Removes instructions, and the constructs and functions that this empties.
//!
//! This pass does most of the work, so it also estimates where the bug is. The code is listed
//! backwards in execution order: a chunk from the front leaves a program that merely stops earlier,
//! and bisection finds the last instruction that the bug needs. What that instruction is computed
//! from is the likeliest to be needed too, so from then on it is listed after all the rest.

use rspirv::spirv::Op;
use rustc_hash::FxHashMap;

use crate::analysis::Snapshot;
use crate::analysis::module::dead_code;
use crate::analysis::values::DataDependences;
use crate::collections::BackwardSlice;
use crate::edit::{Edit, Opportunity, share_risk};
use crate::ir::views::OpExtInst;
use crate::ir::{Instruction, Position, opcodes};
use crate::passes::pass::IsNeeded;

/// The chance that the bug needs any of the unused declarations.
const RISK_OF_DEAD_GLOBALS: f32 = 0.08;
/// The chance that a needed instruction needs something one, two or three steps before it.
const RISK_BY_DISTANCE: [f32; 3] = [0.25, 0.1, 0.05];
/// No single removal is taken to be riskier than this, not even one that has failed before.
const MAX_RISK: f32 = 0.5;
/// How much likelier an instruction is to be needed if a needed one is computed from it, however
/// indirectly.
const WEIGHT_OF_FEEDING: f32 = 3.0;

/// Of more code than this, so many instances of each opcode are removed last. Any will often do for
/// the bug, and all later tests are then quick.
const HUGE: usize = 5000;
const SPECIMENS: usize = 4;

struct FarRemoval {
    position: Position,
    group: Group,
    weight: f32,
}

/// In the order of removal.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Group {
    Rest,
    Specimens,
    FeedsNeeded,
}

pub fn find(snapshot: &Snapshot, is_needed: IsNeeded<'_>) -> Vec<Opportunity> {
    let in_execution_order = snapshot
        .calls()
        .execution_order
        .iter()
        .map(|&position| snapshot.at(position));
    let removable = in_execution_order.filter(|&instruction| is_removable(snapshot, instruction));
    let (needed, code): (Vec<_>, Vec<_>) =
        removable.partition(|instruction| is_needed(instruction.tag));

    let distances = distances_from(snapshot, &needed);
    let is_near = |instruction: &Instruction<'_>| {
        let distance = distances.get(&instruction.position);
        distance.is_some_and(|&distance| distance < RISK_BY_DISTANCE.len())
    };
    let (near, far): (Vec<_>, Vec<_>) = code.into_iter().partition(is_near);

    let mut all = remove_dead_globals(snapshot);
    all.extend(remove_far(&far, needed.len(), &distances));
    all.extend(remove_near(&near, &distances));
    all.extend(
        needed
            .iter()
            .rev()
            .map(|instruction| try_remove(instruction.position).risk(MAX_RISK)),
    );
    all.extend(remove_loop_control(snapshot));
    all
}

fn try_remove(position: Position) -> Opportunity {
    Opportunity::new(position, [Edit::TryRemove(position)]).keeping_loops_finite()
}

/// A merge instruction stands for its construct, and `OpFunction` for its function.
fn is_removable(snapshot: &Snapshot, instruction: Instruction<'_>) -> bool {
    match instruction.op {
        Op::Function => !snapshot.is_entry_point(instruction.id()),
        op if opcodes::is_structural(op) => opcodes::is_merge(op),
        _ => {
            let terminator = snapshot
                .block_of(instruction.position)
                .map(|block| snapshot.block(block).terminator);
            terminator != Some(instruction.position)
        }
    }
}

fn remove_dead_globals(snapshot: &Snapshot) -> Vec<Opportunity> {
    let dead = dead_code::find(snapshot, |instruction| !snapshot.is_global(instruction.position));
    let removals = dead
        .into_iter()
        .rev()
        .map(|position| try_remove(position).keeping_values());

    share_risk(RISK_OF_DEAD_GLOBALS, removals)
}

/// The code that is not near anything needed.
fn remove_far(
    far: &[Instruction<'_>],
    needed_count: usize,
    distances: &FxHashMap<Position, usize>,
) -> Vec<Opportunity> {
    // Until something is known to be needed, something surely is.
    let (total_risk, weight_of_last) = match needed_count {
        0 => (1.3, 0.05),
        _ => (0.15 + 0.1 * needed_count as f32, 0.2),
    };

    let mut removals = Vec::with_capacity(far.len());
    let mut seen = FxHashMap::<_, usize>::default();
    for (&instruction, weight) in far.iter().zip(shares_of_risk(far)) {
        let count = seen.entry(kind_of(instruction)).or_default();
        *count += 1;

        let (group, weight) = if distances.contains_key(&instruction.position) {
            (Group::FeedsNeeded, weight * WEIGHT_OF_FEEDING)
        } else if far.len() > HUGE && *count <= SPECIMENS {
            (Group::Specimens, weight)
        } else {
            (Group::Rest, weight)
        };
        removals.push(FarRemoval { position: instruction.position, group, weight });
    }
    removals.reverse();
    removals.sort_by_key(|removal| removal.group);

    // What runs last writes the outputs, or comes just before a needed instruction.
    for (removal, place) in removals.iter_mut().zip(1..=32_u16) {
        removal.weight += weight_of_last / f32::from(place * place);
    }

    let sum = removals.iter().map(|removal| f64::from(removal.weight)).sum::<f64>() as f32;
    let risk = |removal: &FarRemoval| (total_risk * removal.weight / sum).min(MAX_RISK);
    removals
        .iter()
        .map(|removal| try_remove(removal.position).risk(risk(removal)))
        .collect()
}

fn kind_of(instruction: Instruction<'_>) -> (u32, Option<u32>) {
    (instruction.opcode(), OpExtInst::of(instruction).map(OpExtInst::number))
}

/// The code that something needed is computed from, the most distant first.
fn remove_near(
    near: &[Instruction<'_>],
    distances: &FxHashMap<Position, usize>,
) -> Vec<Opportunity> {
    let mut all = Vec::new();

    for (distance, risk) in RISK_BY_DISTANCE.into_iter().enumerate().rev() {
        let positions = near.iter().rev().map(|instruction| instruction.position);
        let at_distance = positions.filter(|position| distances[position] == distance);
        all.extend(share_risk(risk, at_distance.map(try_remove)));
    }
    all
}

/// A removal that is only tried never touches what ends a loop that stays; only these do.
fn remove_loop_control(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    let exits = snapshot.loop_exits();

    snapshot
        .code()
        .rev()
        .filter(|instruction| {
            exits.depend_on(instruction.position) && instruction.op != Op::Variable
        })
        .map(|instruction| Opportunity::remove(instruction.position).variant("loop control"))
}

/// For what a needed instruction is computed from, how many steps lie between the two.
fn distances_from(snapshot: &Snapshot, needed: &[Instruction<'_>]) -> FxHashMap<Position, usize> {
    let mut slice = BackwardSlice::empty(DataDependences::new(snapshot));
    let reached = slice.extend(needed.iter().map(|instruction| instruction.position));

    reached
        .iter()
        .filter(|found| found.distance > 0)
        .map(|found| (found.node, found.distance - 1))
        .collect()
}

/// How often one opcode, or one extended instruction, occurs.
#[derive(Default)]
struct Occurrences {
    total: f32,
    so_far: f32,
}

/// Shares that add up to 1. Bugs favour rare opcodes, and often any instance will do, in which case
/// the first is the one that is left.
fn shares_of_risk(code: &[Instruction<'_>]) -> Vec<f32> {
    let mut kinds: FxHashMap<_, Occurrences> = FxHashMap::default();
    for &instruction in code {
        kinds.entry(kind_of(instruction)).or_default().total += 1.0;
    }
    let for_any_instruction = 0.3 * kinds.len() as f32 / code.len() as f32;

    let mut weights = Vec::with_capacity(code.len());
    for &instruction in code {
        let kind = kinds.entry(kind_of(instruction)).or_default();
        kind.so_far += 1.0;

        let for_being_rare = 0.5 / kind.total;
        let for_being_early = 0.5 / (kind.so_far * (kind.so_far + 1.0));
        weights.push(
            weight_of_opcode(instruction.op)
                * (for_being_rare + for_being_early + for_any_instruction),
        );
    }

    let sum: f64 = weights.iter().copied().map(f64::from).sum();
    weights.iter().map(|weight| weight / sum as f32).collect()
}

fn weight_of_opcode(op: Op) -> f32 {
    match op {
        Op::Variable | Op::Function => 0.1,
        Op::LoopMerge => 3.0,
        _ if op == Op::Load || opcodes::is_arithmetic(op) => 1.0,
        _ => 2.0,
    }
}
