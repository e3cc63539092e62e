//! The blocks, dominators and loops of each function, in terms of ids.

use std::cmp::Reverse;

use rspirv::spirv::Op;

use crate::analysis::cfg::LoopIndex;
use crate::analysis::{BlockIndex, Function, FunctionIndex, Snapshot};
use crate::collections::Table;
use crate::ir::views::AnyMerge;
use crate::ir::{Id, Instruction, Module};
use crate::policy::Policy;

pub struct FunctionOutline {
    pub id: Id,
    /// Its `OpName`, or else its name as an entry point.
    pub name: Option<String>,
    pub instructions: usize,
    pub blocks: Vec<BlockOutline>,
    /// A loop comes just before the loops inside it.
    pub loops: Vec<LoopOutline>,
}

pub struct BlockOutline {
    pub label: Id,
    pub instructions: usize,
    pub terminator: Op,
    pub successors: Vec<Id>,
    pub merge: Option<Id>,
    pub is_reachable: bool,
    pub immediate_dominator: Option<Id>,
    /// The header of the innermost loop.
    pub in_loop: Option<Id>,
}

pub struct LoopOutline {
    pub header: Id,
    pub merge: Option<Id>,
    pub continue_target: Option<Id>,
    pub latch: Option<Id>,
    pub preheader: Option<Id>,
    pub parent: Option<Id>,
    pub depth: usize,
    pub blocks: Vec<Id>,
    pub trip_count: Option<u64>,
    pub register_pressure: usize,
}

pub fn outline(module: &Module) -> Vec<FunctionOutline> {
    let snapshot = &Snapshot::new(module.clone(), Policy::default());
    let loops = snapshot.loops();
    let mut functions: Table<FunctionIndex, _> = snapshot
        .functions()
        .iter()
        .map(|function| outline_function(snapshot, function))
        .collect();

    let last_header_first = |mut indices: Vec<LoopIndex>| {
        indices.sort_unstable_by_key(|&index| Reverse(loops[index].header));
        indices
    };
    let outermost = loops.all.indices().filter(|&index| loops[index].parent.is_none());

    let mut pending = last_header_first(outermost.collect());
    while let Some(index) = pending.pop() {
        let function = snapshot.block(loops[index].header).function;
        functions[function].loops.push(outline_loop(snapshot, index));
        pending.extend(last_header_first(loops[index].children.clone()));
    }

    functions.into_iter().collect()
}

/// Leaves out the loops.
fn outline_function(snapshot: &Snapshot, function: &Function) -> FunctionOutline {
    let mut references = snapshot.mentions(function.id).chain(snapshot.users(function.id));
    let name = references.find(|reference| matches!(reference.op, Op::Name | Op::EntryPoint));

    FunctionOutline {
        id: function.id,
        name: name.map(Instruction::text_lossy),
        instructions: function.span.len(),
        blocks: function
            .blocks
            .iter()
            .map(|block| outline_block(snapshot, block))
            .collect(),
        loops: Vec::new(),
    }
}

fn outline_block(snapshot: &Snapshot, block: BlockIndex) -> BlockOutline {
    let loops = snapshot.loops();
    let label = |block| snapshot.label(block);

    BlockOutline {
        label: label(block),
        instructions: snapshot.block(block).span.len(),
        terminator: snapshot.terminator(block).op,
        successors: snapshot.cfg().successors(block).iter().copied().map(label).collect(),
        merge: snapshot.merge_instruction(block).map(AnyMerge::merge_block),
        is_reachable: snapshot.is_reachable(block),
        immediate_dominator: snapshot.dominators().immediate_dominator(block).map(label),
        in_loop: loops.innermost(block).map(|inner| label(loops[inner].header)),
    }
}

fn outline_loop(snapshot: &Snapshot, index: LoopIndex) -> LoopOutline {
    let loops = snapshot.loops();
    let found = &loops[index];
    let label = |block| snapshot.label(block);

    LoopOutline {
        header: label(found.header),
        merge: found.merge.map(label),
        continue_target: found.continue_target.map(label),
        latch: found.latch.map(label),
        preheader: found.preheader.map(label),
        parent: found.parent.map(|parent| label(loops[parent].header)),
        depth: found.depth,
        blocks: loops.blocks(index).into_iter().map(label).collect(),
        trip_count: snapshot.scalar_evolution().trip_count(index),
        register_pressure: snapshot.liveness().register_pressure(index),
    }
}
