//! Finds all that an edit may have changed, by following data and control forwards from the edit.

use rspirv::spirv::Op;
use rustc_hash::FxHashMap;

use super::flow::Flow;
use super::objects::{self, Object, Objects};
use crate::analysis::{BlockIndex, Lists, Snapshot, fingerprint};
use crate::ir::{Instruction, Position, Role, Tag, opcodes};

/// Something about a run of the module that an edit can change.
#[derive(Clone, Copy, Debug)]
pub enum Node {
    /// What an instruction yields, or which way a branch goes.
    Value(Position),
    /// Whether and how often a block runs.
    Runs(BlockIndex),
    /// What an object holds.
    Contents(Object),
    /// Which parts of an object are written, and when.
    Coverage(Object),
    /// The barriers, and the size of the workgroup.
    Synchronisation,
}

pub type Side<'a> = (&'a Snapshot, &'a Flow, &'a Objects);

pub struct Changes {
    is_changed: Vec<bool>,
}

impl Node {
    pub fn count(snapshot: &Snapshot) -> usize {
        4 * snapshot.instruction_count() + 1
    }

    pub fn index(self) -> usize {
        match self {
            Self::Synchronisation => 0,
            Self::Value(at) => 4 * at + 1,
            Self::Runs(at) => 4 * at + 2,
            Self::Contents(at) => 4 * at + 3,
            Self::Coverage(at) => 4 * at + 4,
        }
    }
}

impl Changes {
    pub fn new(before: Side<'_>, after: Side<'_>) -> Self {
        let old: FxHashMap<_, _> = facts(before).map(|(name, _, fact)| (name, fact)).collect();
        let edited = facts(after).filter(|(name, _, fact)| old.get(name) != Some(fact));
        let mut pending: Vec<usize> = edited.map(|(_, node, _)| node.index()).collect();
        let mut is_changed = vec![false; Node::count(after.0)];
        let edges = influences(after);
        let influenced = Lists::new(is_changed.len(), edges.iter().copied());
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut is_changed[node], true) {
                pending.extend(influenced.of(node));
            }
        }
        Self { is_changed }
    }

    pub fn affects(&self, node: Node) -> bool {
        self.is_changed[node.index()]
    }
}

/// Names a node in both modules.
#[derive(PartialEq, Eq, Hash)]
enum Name {
    Value(Tag),
    Runs(Tag),
    Coverage(Tag),
    Synchronisation,
}

/// For each node, a fingerprint of what it directly depends on.
fn facts((snapshot, flow, objects): Side<'_>) -> impl Iterator<Item = (Name, Node, u64)> {
    let tag = |position| snapshot.at(position).tag;
    let values = snapshot.instructions().map(move |i| {
        let sources = value_sources((snapshot, flow, objects), i);
        (Name::Value(i.tag), Node::Value(i.position), fingerprint((spelling(snapshot, i), sources)))
    });
    // An instruction's block may change with no change in when it runs, so each speaks for itself.
    let runs = flow.live_blocks().flat_map(move |block| {
        let arms = flow.deciders(block).iter().map(|&(by, arm)| (snapshot.terminator(by).tag, arm));
        let function = &snapshot.functions()[snapshot.blocks()[block].function];
        let fact = fingerprint((
            sum(arms),
            tag(function.span.start),
            flow.post_dominators.is_reachable(block),
        ));
        let all = snapshot.range(snapshot.blocks()[block].span.clone());
        all.filter(|i| !matches!(i.op, Op::Label | Op::Branch))
            .map(move |instruction| (Name::Runs(instruction.tag), Node::Runs(block), fact))
    });
    let calls = snapshot.functions().iter().filter(|f| !f.blocks.is_empty()).map(move |function| {
        let calls =
            snapshot.calls_to(function.id).filter(|call| flow.runs(snapshot, call.position));
        let fact = sum(calls.map(|call| call.tag));
        (Name::Runs(tag(function.span.start)), Node::Runs(function.blocks.start), fact)
    });
    let mut fingerprints = FxHashMap::default();
    let roots = snapshot
        .instructions()
        .filter(|i| opcodes::is_variable(i.op) || i.op == Op::FunctionParameter);
    let coverage = roots.filter_map(move |root| {
        let object = objects.of(snapshot, root.word(2))?;
        let writers = || sum(objects.writers(object).iter().map(|&writer| tag(writer)));
        let fact = *fingerprints.entry(object).or_insert_with(writers);
        Some((Name::Coverage(root.tag), Node::Coverage(object), fact))
    });
    let barriers = flow.code(snapshot).map(|(_, i)| i).filter(|i| is_barrier(i.op));
    let modes = snapshot.globals().filter(|global| opcodes::is_execution_mode(global.op));
    let fact = sum(barriers.chain(modes).map(|i| (i.tag, spelling(snapshot, i))));
    values.chain(runs).chain(calls).chain(coverage).chain([(
        Name::Synchronisation,
        Node::Synchronisation,
        fact,
    )])
}

fn sum(parts: impl Iterator<Item = impl std::hash::Hash>) -> u64 {
    parts.map(|part| fingerprint((fingerprint(part), 1))).fold(0, u64::wrapping_add)
}

/// The instruction with tags for ids. Labels are left out, since control is followed separately.
fn spelling(snapshot: &Snapshot, instruction: Instruction<'_>) -> u64 {
    let words = instruction.words.iter().zip(instruction.roles);
    words.fold(0, |all, (&word, role)| match role {
        Role::Result => all,
        Role::Id | Role::ResultType => {
            let definition = snapshot.definition(word).filter(|found| found.op != Op::Label);
            fingerprint((all, definition.map(|found| found.tag)))
        }
        _ => fingerprint((all, word)),
    })
}

/// The edges that a phi can be entered by, the returns that a function can end by, and the
/// arguments that a parameter can take.
fn value_sources((snapshot, flow, _): Side<'_>, instruction: Instruction<'_>) -> u64 {
    let layout = snapshot.layout();
    match (
        instruction.op,
        layout.block_of(instruction.position),
        layout.function_of(instruction.position),
    ) {
        (Op::Phi, Some(block), _) => {
            let sources = flow.graph.predecessors(block).iter().filter(|&&from| flow.is_live(from));
            sum(sources.map(|&from| snapshot.terminator(from).tag))
        }
        (Op::Function, _, Some(function)) => {
            let blocks =
                snapshot.functions()[function].blocks.clone().filter(|&at| flow.is_live(at));
            let ends = blocks.map(|block| snapshot.terminator(block));
            sum(ends.filter(|end| end.op == Op::ReturnValue).map(|end| end.tag))
        }
        (Op::FunctionParameter, _, Some(function)) => {
            let function = &snapshot.functions()[function];
            let word = 3 + instruction.position - function.span.start;
            let calls =
                snapshot.calls_to(function.id).filter(|call| flow.runs(snapshot, call.position));
            sum(calls.map(|call| snapshot.definition(call.word(word)).map(|argument| argument.tag)))
        }
        _ => 0,
    }
}

pub fn is_barrier(op: Op) -> bool {
    matches!(op, Op::ControlBarrier | Op::MemoryBarrier)
}

/// Pairs of a node and one that changes with it.
pub fn influences((snapshot, flow, objects): Side<'_>) -> Vec<(usize, usize)> {
    let mut edges = Vec::new();
    let mut add = |from: Node, to: Node| edges.push((from.index(), to.index()));
    let value = |id| snapshot.position_of(id).map(Node::Value);
    for instruction in snapshot.instructions() {
        let own = Node::Value(instruction.position);
        let used = instruction.references().filter_map(|(_, id)| snapshot.definition(id));
        used.filter(|i| i.op != Op::Label).for_each(|i| add(Node::Value(i.position), own));
        if let Some(object) = objects
            .of(snapshot, instruction.word(2))
            .filter(|_| opcodes::is_variable(instruction.op))
        {
            add(own, Node::Coverage(object));
            add(Node::Coverage(object), Node::Contents(object));
            if instruction.word(3) == rspirv::spirv::StorageClass::Input as u32 {
                add(Node::Synchronisation, Node::Contents(object));
            }
        }
    }
    for block in flow.live_blocks() {
        let function = &snapshot.functions()[snapshot.blocks()[block].function];
        add(Node::Runs(function.blocks.start), Node::Runs(block));
        for &(by, _) in flow.deciders(block) {
            add(Node::Runs(by), Node::Runs(block));
            add(Node::Value(snapshot.blocks()[by].terminator), Node::Runs(block));
        }
    }
    for (block, instruction) in flow.code(snapshot) {
        let (own, runs) = (Node::Value(instruction.position), Node::Runs(block));
        let function = &snapshot.functions()[snapshot.blocks()[block].function];
        for object in
            objects::read_pointers(snapshot, instruction).filter_map(|id| objects.of(snapshot, id))
        {
            add(Node::Contents(object), own);
        }
        for pointer in objects::written_pointers(snapshot, instruction) {
            let Some((object, pointer)) = objects.of(snapshot, pointer).zip(value(pointer)) else {
                continue;
            };
            add(own, Node::Contents(object));
            add(Node::Coverage(object), Node::Contents(object));
            [runs, pointer].into_iter().for_each(|from| add(from, Node::Coverage(object)));
        }
        match instruction.op {
            Op::Phi => {
                for &from in flow.graph.predecessors(block) {
                    add(Node::Runs(from), own);
                    add(Node::Value(snapshot.blocks()[from].terminator), own);
                }
            }
            Op::ReturnValue => {
                [own, runs].into_iter().for_each(|from| add(from, Node::Value(function.span.start)))
            }
            Op::FunctionCall => {
                let callee = snapshot.function_with_id(instruction.word(3));
                let entry =
                    callee.and_then(|index| snapshot.functions()[index].blocks.clone().next());
                entry.into_iter().for_each(|entry| add(runs, Node::Runs(entry)));
                for (parameter, argument) in objects::bindings(snapshot, instruction) {
                    value(argument)
                        .into_iter()
                        .for_each(|from| add(from, Node::Value(parameter.position)));
                }
            }
            op if is_barrier(op) => add(runs, Node::Synchronisation),
            _ => {}
        }
    }
    edges
}
