//! What is valid, and would still harm whoever runs the result. An edit may bring in none of it.

use rspirv::spirv::Op;
use rustc_hash::FxHashMap;

use super::findings::Findings;
use crate::analysis::{BlockIndex, Snapshot};
use crate::collections::{IndexSet, Table};
use crate::ir::views::{OpSpecConstantOp, OpTypeArray, View};
use crate::ir::{Id, Instruction, opcodes};
use crate::semantics::{self, Modifiers, Number, Operation};

/// These keep the look at one condition short.
const DEEPEST: u32 = 4;
const MOST_PHI_INPUTS: usize = 4;

pub(super) fn check(snapshot: &Snapshot, findings: &mut Findings) {
    if let Some(block) = endless_block(snapshot, |_| false) {
        findings.assume("a loop cannot end", snapshot.block(block).terminator, ());
    }

    // A driver may take an undefined condition for the one that stays.
    let is_undefined = |block| has_undefined_condition(snapshot, block);
    if snapshot.blocks().indices().any(is_undefined)
        && let Some(block) = endless_block(snapshot, is_undefined)
    {
        findings.assume("a loop need not end", snapshot.block(block).terminator, ());
    }
    check_computed_lengths(snapshot, findings);
}

/// One that a branch leads to, and from which it cannot leave its function. An `unwilling` block
/// leaves only if every way from it does.
fn endless_block(
    snapshot: &Snapshot,
    unwilling: impl Fn(BlockIndex) -> bool,
) -> Option<BlockIndex> {
    if snapshot.loops().all.is_empty() {
        return None;
    }

    let cfg = snapshot.cfg();
    let only: Table<BlockIndex, _> = snapshot
        .blocks()
        .indices()
        .map(|block| only_successor(snapshot, block))
        .collect();
    let may_go = |from: BlockIndex, to| only[from].is_none_or(|only| only == to);

    let mut ending = IndexSet::new(snapshot.blocks().len());
    let mut pending: Vec<_> =
        cfg.nodes().filter(|&block| cfg.successors(block).is_empty()).collect();
    while let Some(block) = pending.pop() {
        let stays =
            unwilling(block) && cfg.successors(block).iter().any(|&to| !ending.contains(to));
        if !stays && ending.insert(block) {
            pending.extend(cfg.predecessors(block).iter().filter(|&&from| may_go(from, block)));
        }
    }

    cfg.nodes()
        .find(|&block| snapshot.is_reachable(block) && !ending.contains(block))
}

fn has_undefined_condition(snapshot: &Snapshot, block: BlockIndex) -> bool {
    let terminator = snapshot.terminator(block);
    let condition = terminator
        .operand_ids()
        .next()
        .filter(|_| opcodes::is_branch(terminator.op));
    condition.is_some_and(|id| snapshot.op_of(id) == Op::Undef)
}

/// Where a condition that is always the same sends the block.
fn only_successor(snapshot: &Snapshot, block: BlockIndex) -> Option<BlockIndex> {
    let label = match snapshot.terminator(block).view() {
        View::OpBranchConditional(branch) => {
            match fixed_value(snapshot, branch.condition(), DEEPEST)?.is_one() {
                true => branch.true_label(),
                false => branch.false_label(),
            }
        }
        View::OpSwitch(switch) => {
            let words = fixed_value(snapshot, switch.selector(), DEEPEST)?.words();
            let taken = switch.cases().find(|case| *case.literal == *words);
            taken.map_or(switch.default(), |case| case.label)
        }
        _ => return None,
    };
    snapshot.target_from(block, label)
}

/// Of a scalar that is computed from constants alone, within so many steps.
fn fixed_value(snapshot: &Snapshot, id: Id, depth: u32) -> Option<Number> {
    let definition = snapshot.definition(id)?;
    if snapshot.is_global(definition.position) {
        return snapshot.number(id);
    }

    let depth = depth.checked_sub(1)?;
    let value_of = |operand| fixed_value(snapshot, operand, depth);
    match definition.view() {
        View::OpCopyObject(copy) => value_of(copy.operand()),
        View::OpPhi(phi) if phi.inputs().count() <= MOST_PHI_INPUTS => {
            let mut others = phi.inputs().map(|input| input.value).filter(|&value| value != id);
            let first = value_of(others.next()?)?;
            others.all(|other| value_of(other) == Some(first)).then_some(first)
        }
        _ if opcodes::is_operator(definition.op) || definition.op == Op::Select => {
            evaluate(snapshot, definition, value_of)
        }
        _ => None,
    }
}

/// The validator does not work out what specialisation constants compute. A length may neither
/// fall to zero nor pass a power of two, as it does if it wraps.
fn check_computed_lengths(snapshot: &Snapshot, findings: &mut Findings) {
    const RULE: &str = "the computed length of an array may have wrapped";
    let mut computed = FxHashMap::<Id, Option<Number>>::default();

    for global in snapshot.globals() {
        if let Some(wrapper) = OpSpecConstantOp::of(global) {
            let value_of = |id| {
                computed
                    .get(&id)
                    .copied()
                    .unwrap_or_else(|| snapshot.default_number(id))
            };
            let value = wrapper.unwrapped(|inner| evaluate(snapshot, inner, value_of));
            computed.insert(global.id(), value.flatten());
        } else if let Some(array) = OpTypeArray::of(global)
            && let Some(length) = computed.get(&array.length())
        {
            match length.map(|length| length.bits).filter(|&length| length > 0) {
                Some(length) => (1..=length.ilog2())
                    .for_each(|power| findings.assume(RULE, global.position, (global.tag, power))),
                None => findings.assume(RULE, global.position, global.tag),
            }
        }
    }
}

fn evaluate(
    snapshot: &Snapshot,
    operation: Instruction<'_>,
    value_of: impl Fn(Id) -> Option<Number>,
) -> Option<Number> {
    let arguments: Vec<_> = operation.operand_ids().map(value_of).collect::<Option<_>>()?;
    if let (Op::Select, &[condition, if_true, if_false]) = (operation.op, &arguments[..]) {
        return Some(if condition.is_one() { if_true } else { if_false });
    }

    let result = snapshot.scalar(operation.type_id())?;
    let value = semantics::evaluate(
        Operation::Core(operation.op),
        Modifiers::default(),
        &arguments,
        result,
    );
    value.ok().map(|value| value.number)
}
