//! Finds all that an edit may have changed, by following dependences forwards from the edit.

use rspirv::spirv::Op;
use rustc_hash::FxHashMap;

use super::dependences;
use super::node::{Node, NodeIndex};
use super::program::Program;
use super::sharing::{self, Sharing};
use crate::analysis::layout::BlockIndex;
use crate::analysis::snapshot::Snapshot;
use crate::collections::{IndexSet, Lists, fingerprint, unordered_fingerprint};
use crate::ir::views::{OpFunctionCall, OpReturnValue};
use crate::ir::{Id, Instruction, Role, Tag, opcodes};

/// The nodes of `after` that may differ from what they were in `before`.
pub(super) fn changed_nodes(before: Program<'_>, after: Program<'_>) -> IndexSet<NodeIndex> {
    let mut old = FxHashMap::default();
    describe_nodes(before, |name, _, description| {
        old.insert(name, description);
    });

    let mut pending = Vec::new();
    describe_nodes(after, |name, node, description| {
        if old.get(&name) != Some(&description) {
            pending.push(node.index());
        }
    });

    let count = Node::count(after.snapshot);
    let edges = dependences::all(after);
    let effects = Lists::new(count, edges.iter().map(|edge| (edge.cause, edge.effect)));

    let mut changed = IndexSet::new(count);
    while let Some(node) = pending.pop() {
        if changed.insert(node) {
            pending.extend(effects.of(node));
        }
    }
    changed
}

/// Names a node in both modules.
#[derive(PartialEq, Eq, Hash)]
enum NodeName {
    Value(Tag),
    Execution(Tag),
    Writes(Tag),
    Synchronisation,
}

/// Gives each node with a fingerprint of what it directly depends on.
fn describe_nodes(program: Program<'_>, mut visit: impl FnMut(NodeName, Node, u64)) {
    let Program { snapshot, flow, aliases, .. } = program;

    for instruction in snapshot.instructions() {
        let description = fingerprint((
            describe_words(snapshot, instruction),
            describe_incoming(program, instruction),
        ));
        visit(NodeName::Value(instruction.tag), Node::Value(instruction.position), description);
    }

    // An instruction's block may change with no change in when it runs, so each speaks for itself.
    for block in flow.live_blocks() {
        let description = describe_execution(program, block);

        for instruction in snapshot.instructions_of(block) {
            if !matches!(instruction.op, Op::Label | Op::Branch) {
                visit(NodeName::Execution(instruction.tag), Node::Execution(block), description);
            }
        }
    }

    let sharing = Sharing::new(snapshot);
    for function in snapshot.functions() {
        if let Some(entry) = function.entry_block() {
            let calls = flow.live_calls(snapshot, function.id);
            let calls = unordered_fingerprint(
                calls.map(|call| (call.tag, sharing.barrier_before(call.position))),
            );
            visit(
                NodeName::Execution(snapshot.at(function.span.start).tag),
                Node::Execution(entry),
                calls,
            );
        }
    }

    let mut writers_by_class = FxHashMap::default();
    for root in snapshot
        .instructions()
        .filter(|&instruction| declares_memory(snapshot, instruction))
    {
        let class = aliases.of_root(root);
        let writers = aliases.writers(class).iter().map(|&writer| snapshot.at(writer).tag);
        let description = *writers_by_class
            .entry(class)
            .or_insert_with(|| unordered_fingerprint(writers));
        visit(NodeName::Writes(root.tag), Node::Writes(class), description);
    }

    visit(NodeName::Synchronisation, Node::Synchronisation, describe_synchronisation(program));
}

fn declares_memory(snapshot: &Snapshot, instruction: Instruction<'_>) -> bool {
    opcodes::is_variable(instruction.op)
        || instruction.op == Op::FunctionParameter && snapshot.yields_pointer(instruction)
}

/// The instruction with tags for ids. Labels are left out, since control is followed separately.
fn describe_words(snapshot: &Snapshot, instruction: Instruction<'_>) -> u64 {
    instruction.words_and_roles().fold(0, |all, (word, role)| match role {
        Role::Result => all,
        Role::Id | Role::ResultType => {
            let definition = snapshot.definition(Id(word)).filter(|found| found.op != Op::Label);
            fingerprint((all, definition.map(|found| found.tag)))
        }
        _ => fingerprint((all, word)),
    })
}

/// The edges that a phi can be entered by, the returns that a function can end by, and the
/// arguments that a parameter can take.
fn describe_incoming(program: Program<'_>, instruction: Instruction<'_>) -> Option<u64> {
    let Program { snapshot, flow, .. } = program;

    match instruction.op {
        Op::Phi => {
            let predecessors = flow.graph.predecessors(snapshot.block_of(instruction.position)?);
            let live = predecessors.iter().filter(|&&from| flow.is_live(from));
            Some(unordered_fingerprint(live.map(|&from| snapshot.terminator(from).tag)))
        }
        Op::Function => {
            let function = snapshot.function(snapshot.function_of(instruction.position)?);
            let live = function.blocks.iter().filter(|&block| flow.is_live(block));
            let returns = live.filter_map(|block| OpReturnValue::of(snapshot.terminator(block)));
            Some(unordered_fingerprint(returns.map(|exit| exit.tag)))
        }
        Op::FunctionParameter => {
            let (function, number) = snapshot.parameter_number(instruction)?;
            let argument_tag = |call: OpFunctionCall<'_>| {
                Some(snapshot.definition(call.arguments().get(number)?)?.tag)
            };
            Some(unordered_fingerprint(flow.live_calls(snapshot, function.id).map(argument_tag)))
        }
        _ => None,
    }
}

fn describe_execution(program: Program<'_>, block: BlockIndex) -> u64 {
    let Program { snapshot, flow, .. } = program;

    let arms = flow
        .control_dependences(block)
        .iter()
        .map(|arm| (snapshot.terminator(arm.from).tag, arm.word));
    let function = snapshot.at(snapshot.function_of_block(block).span.start);
    let can_end = flow.post_dominators.is_reachable(block);

    fingerprint((unordered_fingerprint(arms), function.tag, can_end))
}

fn describe_synchronisation(program: Program<'_>) -> u64 {
    let snapshot = program.snapshot;
    let code = program.live_code().map(|(_, instruction)| instruction);

    let barriers = code.filter(|&instruction| sharing::synchronises(instruction));

    unordered_fingerprint(
        barriers
            .chain(sharing::settings(snapshot))
            .map(|instruction| (instruction.tag, describe_words(snapshot, instruction))),
    )
}
