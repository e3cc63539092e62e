//! What has to stay for a hazard to run as it does, found by following dependences backwards.

use rustc_hash::FxHashMap;

use super::dependences;
use super::node::{Node, NodeIndex};
use super::program::Program;
use crate::analysis::cache::CacheKey;
use crate::analysis::snapshot::Snapshot;
use crate::collections::{IndexSet, Lists};
use crate::ir::views::OpFunctionCall;
use crate::ir::{Position, opcodes};
use crate::semantics::SideEffect;

struct HazardSlices {
    causes: Lists<NodeIndex, NodeIndex>,
    /// By node, the instructions without which it would change.
    instructions: Lists<NodeIndex, Position>,
    /// By instruction, the nodes that its hazards depend on.
    criteria: FxHashMap<Position, Vec<NodeIndex>>,
}

impl HazardSlices {
    fn new(snapshot: &Snapshot) -> Self {
        let program = Program::of(snapshot);
        let edges = dependences::all(program);

        let mut criteria: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for hazard in program.hazards_given(snapshot) {
            // A terminator is never removed alone, and may still go with its construct.
            if !opcodes::is_terminator(snapshot.op_at(hazard.position)) {
                criteria
                    .entry(hazard.position)
                    .or_default()
                    .extend(hazard.depends_on.iter().map(|node| node.index()));
            }
        }

        Self {
            causes: Lists::new(
                Node::count(snapshot),
                edges.iter().map(|edge| (edge.effect, edge.cause)),
            ),
            instructions: instructions_by_node(program),
            criteria,
        }
    }
}

fn instructions_by_node(program: Program<'_>) -> Lists<NodeIndex, Position> {
    let Program { snapshot, aliases, .. } = program;
    let mut pairs = Vec::new();
    let mut add = |node: Node, position| pairs.push((node.index(), position));

    for (block, instruction) in program.live_code() {
        let at = instruction.position;

        // A branch stays as it is for as long as its merge instruction stays.
        let block = snapshot.block(block);
        add(Node::Value(at), if at == block.terminator { block.tail() } else { at });

        for access in aliases.accesses(snapshot, instruction) {
            if access.usage.may_write() {
                add(Node::Writes(access.class), at);
            }
        }
        if snapshot.behaviour(instruction).side_effect == SideEffect::Barrier {
            add(Node::Synchronisation, at);
        }
        if let Some(entry) =
            OpFunctionCall::of(instruction).and_then(|call| snapshot.callee_entry(call))
        {
            add(Node::Execution(entry), at);
        }
    }
    Lists::new(Node::count(snapshot), pairs.iter().copied())
}

/// Visits each part of the slices once, however many hazards share it.
pub struct SliceWalk<'a> {
    slices: &'a HazardSlices,
    seen: IndexSet<NodeIndex>,
}

impl<'a> SliceWalk<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Self {
        Self {
            slices: snapshot.cached(CacheKey::HazardSlices, HazardSlices::new),
            seen: IndexSet::new(Node::count(snapshot)),
        }
    }

    /// What the hazards of this instruction depend on, less what earlier calls have given.
    pub fn needs_of(&mut self, position: Position) -> Vec<Position> {
        let mut needs = Vec::new();
        let mut pending = self.slices.criteria.get(&position).cloned().unwrap_or_default();

        while let Some(node) = pending.pop() {
            if self.seen.insert(node) {
                needs.extend(self.slices.instructions.of(node));
                pending.extend(self.slices.causes.of(node));
            }
        }
        needs
    }
}
