//! What has to stay for a hazard to run as it does, found by following influences backwards.

use rspirv::spirv::Op;
use rustc_hash::FxHashMap;

use super::changes::{self, Node};
use super::flow::Flow;
use super::objects::{self, Objects};
use super::sites::{self, Site};
use crate::analysis::{Lists, Snapshot};
use crate::ir::{Position, opcodes};

pub struct Slices {
    /// By node, the nodes that influence it.
    sources: Lists<usize>,
    /// By node, the instructions without which it would change.
    members: Lists<Position>,
    starts: FxHashMap<Position, Vec<usize>>,
}

/// Visits each part of the slices once, however many hazards share it.
pub struct SliceWalk<'a> {
    slices: &'a Slices,
    seen: Vec<bool>,
}

impl Slices {
    pub(super) fn new(snapshot: &Snapshot, flow: &Flow, objects: &Objects, sites: &[Site]) -> Self {
        let count = Node::count(snapshot);
        let edges = changes::influences((snapshot, flow, objects));
        let mut members = Vec::new();
        for (block, instruction) in flow.code(snapshot) {
            let (at, own) = (instruction.position, &snapshot.blocks()[block]);
            let mut add = |node: Node, member| members.push((node.index(), member));
            add(Node::Value(at), if at == own.terminator { own.tail() } else { at });
            let written = objects::written_pointers(snapshot, instruction);
            written
                .filter_map(|id| objects.of(snapshot, id))
                .for_each(|object| add(Node::Coverage(object), at));
            if changes::is_barrier(instruction.op) {
                add(Node::Synchronisation, at);
            } else if instruction.op == Op::FunctionCall {
                let callee = snapshot.function_with_id(instruction.word(3));
                let entry =
                    callee.and_then(|index| snapshot.functions()[index].blocks.clone().next());
                entry.into_iter().for_each(|entry| add(Node::Runs(entry), at));
            }
        }
        let may_race = sites::tells_invocations_apart(snapshot);
        let mut starts: FxHashMap<_, Vec<_>> = FxHashMap::default();
        // A terminator cannot be discarded, but may still go with its construct.
        for site in
            sites.iter().filter(|site| !opcodes::is_terminator(snapshot.at(site.position).op))
        {
            let nodes = site.depends_on.iter().filter(|_| may_race || site.rule != sites::RACE);
            starts.entry(site.position).or_default().extend(nodes.map(|node| node.index()));
        }
        Self {
            sources: Lists::new(count, edges.iter().map(|&(from, to)| (to, from))),
            members: Lists::new(count, members.iter().copied()),
            starts,
        }
    }

    pub fn walk(&self, snapshot: &Snapshot) -> SliceWalk<'_> {
        SliceWalk { slices: self, seen: vec![false; Node::count(snapshot)] }
    }
}

impl SliceWalk<'_> {
    /// What the hazards of this instruction depend on, less what earlier calls have given.
    pub fn needs_of(&mut self, position: Position) -> Vec<Position> {
        let (mut needs, slices) = (Vec::new(), self.slices);
        let mut pending = slices.starts.get(&position).cloned().unwrap_or_default();
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut self.seen[node], true) {
                needs.extend(slices.members.of(node));
                pending.extend(slices.sources.of(node));
            }
        }
        needs
    }
}
