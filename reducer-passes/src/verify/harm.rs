//! What is valid, and would still harm whoever runs the result. An edit may bring in none of it.

use rspirv::spirv::Op;
use rustc_hash::FxHashMap;

use super::findings::Findings;
use crate::analysis::{BlockIndex, Snapshot};
use crate::collections::IndexSet;
use crate::ir::views::{OpBranchConditional, OpSpecConstantOp, OpTypeArray};
use crate::ir::{Id, Instruction};
use crate::semantics::{self, Modifiers, Number, Operation};

pub(super) fn check(snapshot: &Snapshot, findings: &mut Findings) {
    if let Some(block) = endless_block(snapshot) {
        findings.assume("a loop cannot end", snapshot.block(block).terminator, ());
    }
    check_computed_lengths(snapshot, findings);
}

/// One that a run can reach, and from which it cannot leave its function.
fn endless_block(snapshot: &Snapshot) -> Option<BlockIndex> {
    if snapshot.loops().all.is_empty() {
        return None;
    }

    let cfg = snapshot.cfg();
    let may_go = |from, to| only_successor(snapshot, from).is_none_or(|only| only == to);
    let spread = |mut pending: Vec<BlockIndex>, is_forward: bool| {
        let mut reached = IndexSet::new(snapshot.blocks().len());
        while let Some(block) = pending.pop() {
            if !reached.insert(block) {
                continue;
            }
            match is_forward {
                true => {
                    pending.extend(cfg.successors(block).iter().filter(|&&to| may_go(block, to)))
                }
                false => pending
                    .extend(cfg.predecessors(block).iter().filter(|&&from| may_go(from, block))),
            }
        }
        reached
    };

    let entries = snapshot
        .functions()
        .iter()
        .filter_map(|function| function.entry_block());
    let exits = snapshot
        .blocks()
        .indices()
        .filter(|&block| cfg.successors(block).is_empty());
    let (run, ending) = (spread(entries.collect(), true), spread(exits.collect(), false));

    snapshot
        .blocks()
        .indices()
        .find(|&block| run.contains(block) && !ending.contains(block))
}

/// Where a constant condition sends the block.
fn only_successor(snapshot: &Snapshot, block: BlockIndex) -> Option<BlockIndex> {
    let branch = OpBranchConditional::of(snapshot.terminator(block))?;
    let holds = snapshot.number(branch.condition())?.is_one();

    snapshot.target_from(block, if holds { branch.true_label() } else { branch.false_label() })
}

/// The validator does not work out what specialisation constants compute. A length may neither
/// fall to zero nor pass a power of two, as it does if it wraps.
fn check_computed_lengths(snapshot: &Snapshot, findings: &mut Findings) {
    const RULE: &str = "the computed length of an array may have wrapped";
    let mut computed = FxHashMap::default();

    for global in snapshot.globals() {
        if let Some(wrapper) = OpSpecConstantOp::of(global) {
            let value = wrapper.unwrapped(|inner| default_value(snapshot, inner, &computed));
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

fn default_value(
    snapshot: &Snapshot,
    operation: Instruction<'_>,
    computed: &FxHashMap<Id, Option<Number>>,
) -> Option<Number> {
    let value_of = |id| {
        computed
            .get(&id)
            .copied()
            .unwrap_or_else(|| snapshot.default_number(id))
    };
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
