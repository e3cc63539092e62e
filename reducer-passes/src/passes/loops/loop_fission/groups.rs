//! Divides a loop's instructions into those that control it and independent groups of the rest.

use rustc_hash::FxHashMap;

use crate::analysis::Snapshot;
use crate::analysis::cfg::LoopIndex;
use crate::analysis::loops::{ConflictMember, ConflictSet, dependence};
use crate::analysis::memory::Effect;
use crate::collections::{
    BackwardSlice, DependenceGraph, Idx, IndexSet, Span, Table, UnionFind, index_type,
};
use crate::ir::{Instruction, opcodes};

pub(super) struct LoopParts<'a> {
    /// The whole loop, in the order of the module.
    pub code: Vec<Instruction<'a>>,
    /// Labels, branches, and all that their conditions are computed from.
    pub control: Vec<Instruction<'a>>,
    /// No group uses a value of another, or touches memory that another writes.
    pub groups: Vec<Vec<Instruction<'a>>>,
    pub has_aliasing: bool,
}

impl<'a> LoopParts<'a> {
    pub fn new(snapshot: &'a Snapshot, index: LoopIndex) -> Self {
        let blocks = snapshot.loops().blocks(index).into_iter();
        let code: Vec<_> = blocks.flat_map(|block| snapshot.instructions_of(block)).collect();
        let conflicts = dependence::conflicts(snapshot, index, &code);

        let graph = LoopGraph::new(snapshot, &code, &conflicts);
        let control_nodes = graph.control(&code);
        let mut components = graph.components(&control_nodes);

        let mut control = Vec::new();
        let mut groups = Vec::new();
        let mut group_numbers = FxHashMap::default();

        for (node, &instruction) in with_nodes(&code) {
            if control_nodes.contains(node) {
                control.push(instruction);
            } else if !opcodes::is_line(instruction.op) {
                let number = *group_numbers.entry(components.find(node)).or_insert_with(|| {
                    groups.push(Vec::new());
                    groups.len() - 1
                });
                groups[number].push(instruction);
            }
        }

        let has_aliasing = conflicts.iter().any(|set| set.is_aliased);
        Self { code, control, groups, has_aliasing }
    }
}

index_type! {
    /// The instructions of the loop come first, and then its sets of conflicting accesses.
    struct LoopNode;
}

fn with_nodes<'a, 'b>(
    code: &'a [Instruction<'b>],
) -> impl Iterator<Item = (LoopNode, &'a Instruction<'b>)> {
    Span::up_to(code.len()).iter().zip(code)
}

/// What each node depends on. An access depends on its set, and a set on its writers.
struct LoopGraph(Table<LoopNode, Vec<LoopNode>>);

impl LoopGraph {
    fn new(snapshot: &Snapshot, code: &[Instruction<'_>], conflicts: &[ConflictSet]) -> Self {
        let node_at = |position| {
            let index = code
                .binary_search_by_key(&position, |instruction| instruction.position)
                .ok()?;
            Some(LoopNode::new(index))
        };
        let operands_of = |user: &Instruction<'_>| {
            user.referenced_ids()
                .filter_map(|id| node_at(snapshot.position_of(id)?))
                .collect()
        };
        let mut dependences: Table<LoopNode, Vec<LoopNode>> =
            code.iter().map(operands_of).collect();

        let ordered = ordered_instructions(snapshot, code);
        for members in conflicts.iter().map(|set| &set.members).chain([&ordered]) {
            let set = dependences.push(Vec::new());

            for member in members {
                let Some(node) = node_at(member.position) else { continue };
                dependences[node].push(set);
                if member.writes {
                    dependences[set].push(node);
                }
            }
        }
        Self(dependences)
    }

    fn control(&self, code: &[Instruction<'_>]) -> IndexSet<LoopNode> {
        let frame =
            with_nodes(code).filter(|(_, instruction)| opcodes::is_structural(instruction.op));
        BackwardSlice::of(self, frame.map(|(node, _)| node))
    }

    /// The connected components of what is not control.
    fn components(&self, control: &IndexSet<LoopNode>) -> UnionFind<LoopNode> {
        let mut components = UnionFind::new(self.0.len());

        for (node, dependences) in self.0.entries() {
            for &other in dependences {
                if !control.contains(node) && !control.contains(other) {
                    components.union(node, other);
                }
            }
        }
        components
    }
}

impl DependenceGraph for &LoopGraph {
    type Node = LoopNode;

    fn node_count(&self) -> usize {
        self.0.len()
    }

    fn visit_causes(&mut self, node: LoopNode, visit: impl FnMut(LoopNode)) {
        self.0[node].iter().copied().for_each(visit);
    }
}

/// These all conflict with one another.
fn ordered_instructions(snapshot: &Snapshot, code: &[Instruction<'_>]) -> Vec<ConflictMember> {
    code.iter()
        .filter(|&&instruction| {
            snapshot.effect(instruction) == Effect::Ordered
                && !opcodes::is_structural(instruction.op)
        })
        .map(|instruction| ConflictMember { position: instruction.position, writes: true })
        .collect()
}
