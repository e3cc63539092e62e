//! What has to stay for a hazard to run as it does, found by following dependences backwards.

use rustc_hash::FxHashMap;

use super::dependences;
use super::initialisation::{Initialisation, reads_what_starts_undefined};
use super::node::{Node, NodeIndex};
use super::program::Program;
use super::sharing;
use crate::analysis::cache::CacheKey;
use crate::analysis::snapshot::Snapshot;
use crate::collections::{BackwardSlice, DependenceGraph, Lists};
use crate::ir::views::{OpFunctionCall, OpVariable};
use crate::ir::{Position, opcodes};

struct HazardGraph {
    node_count: usize,
    causes: Lists<NodeIndex, NodeIndex>,
    /// By node, the instructions without which it would change.
    instructions: Lists<NodeIndex, Position>,
    /// By instruction, the nodes that its hazards depend on.
    criteria: FxHashMap<Position, Vec<NodeIndex>>,
    /// By instruction, the stores without which it would become a hazard.
    safeguards: Lists<Position, Position>,
}

impl HazardGraph {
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

        let node_count = Node::count(snapshot);
        Self {
            node_count,
            causes: Lists::new(node_count, edges.iter().map(|edge| (edge.effect, edge.cause))),
            instructions: instructions_by_node(program),
            criteria,
            safeguards: safeguards(program),
        }
    }
}

fn safeguards(program: Program<'_>) -> Lists<Position, Position> {
    let Program { snapshot, flow, aliases, .. } = program;
    let initialisation = Initialisation::new(snapshot, flow);

    let for_output =
        |output: OpVariable<'_>| Some((output.position, initialisation.certain_store(output)?));
    let mut pairs: Vec<_> = snapshot.output_variables().filter_map(for_output).collect();

    for (_, reader) in program.live_code() {
        let reads = aliases
            .accesses(snapshot, reader)
            .filter(|access| reads_what_starts_undefined(snapshot, *access));
        let stores = reads
            .filter_map(|read| initialisation.store_for(read.operand, read.root, reader.position));
        pairs.extend(stores.map(|store| (reader.position, store)));
    }

    Lists::new(snapshot.instruction_count(), pairs.iter().copied())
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
        if sharing::synchronises(instruction) {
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

impl DependenceGraph for &HazardGraph {
    type Node = NodeIndex;

    fn node_count(&self) -> usize {
        self.node_count
    }

    fn visit_causes(&mut self, node: NodeIndex, visit: impl FnMut(NodeIndex)) {
        self.causes.of(node).iter().copied().for_each(visit);
    }
}

/// The backward slice of the hazards of some instructions.
pub struct HazardSlice<'a> {
    graph: &'a HazardGraph,
    slice: BackwardSlice<&'a HazardGraph>,
}

impl<'a> HazardSlice<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Self {
        let graph = snapshot.cached(CacheKey::HazardGraph, HazardGraph::new);
        Self { graph, slice: BackwardSlice::empty(graph) }
    }

    /// Adds the hazards of this instruction, and returns the instructions that come in with them.
    pub fn extend(&mut self, position: Position) -> Vec<Position> {
        let safeguards = self.graph.safeguards.of(position);
        let Some(criteria) = self.graph.criteria.get(&position) else { return safeguards.to_vec() };
        let reached = self.slice.extend(criteria.iter().copied());
        let instructions = reached.iter().flat_map(|found| self.graph.instructions.of(found.node));

        instructions.chain(safeguards).copied().collect()
    }
}
