//! The blocks, dominators and loops of each function, in terms of ids.

use rspirv::spirv::Op;

use crate::analysis::{BlockIndex, Function, LoopIndex, Snapshot};
use crate::ir::{Id, Module};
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
    let mut functions: Vec<_> =
        snapshot.functions().iter().map(|f| function(snapshot, f)).collect();
    let loops = &snapshot.loops().all;
    let by_header = |mut indices: Vec<LoopIndex>| {
        indices.sort_unstable_by_key(|&index| std::cmp::Reverse(loops[index].header));
        indices
    };
    let mut pending =
        by_header((0..loops.len()).filter(|&at| loops[at].parent.is_none()).collect());
    while let Some(index) = pending.pop() {
        let function = snapshot.blocks()[loops[index].header].function;
        functions[function].loops.push(loop_outline(snapshot, index));
        pending.extend(by_header(loops[index].children.clone()));
    }
    functions
}

fn function(snapshot: &Snapshot, function: &Function) -> FunctionOutline {
    let names = snapshot.mentions(function.id).chain(snapshot.users(function.id));
    let mut names = names.filter(|(i, _)| matches!(i.op, Op::Name | Op::EntryPoint));
    FunctionOutline {
        id: function.id,
        name: names.next().map(|(name, _)| String::from_utf8_lossy(&name.text()).into_owned()),
        instructions: function.span.len(),
        blocks: function.blocks.clone().map(|index| block(snapshot, index)).collect(),
        loops: Vec::new(),
    }
}

fn block(snapshot: &Snapshot, index: BlockIndex) -> BlockOutline {
    let (own, loops) = (&snapshot.blocks()[index], snapshot.loops());
    let label = |block: BlockIndex| snapshot.blocks()[block].label;
    BlockOutline {
        label: own.label,
        instructions: own.span.len(),
        terminator: snapshot.terminator(index).op,
        successors: snapshot.cfg().successors(index).iter().copied().map(label).collect(),
        merge: own.merge.map(|position| snapshot.at(position).word(1)),
        is_reachable: snapshot.dominators().is_reachable(index),
        immediate_dominator: snapshot.dominators().immediate_dominator(index).map(label),
        in_loop: loops.innermost(index).map(|inner| label(loops.all[inner].header)),
    }
}

fn loop_outline(snapshot: &Snapshot, index: LoopIndex) -> LoopOutline {
    let (loops, found) = (snapshot.loops(), &snapshot.loops().all[index]);
    let label = |block: BlockIndex| snapshot.blocks()[block].label;
    LoopOutline {
        header: label(found.header),
        merge: found.merge.map(label),
        continue_target: found.continue_target.map(label),
        latch: found.latch.map(label),
        preheader: found.preheader.map(label),
        parent: found.parent.map(|parent| label(loops.all[parent].header)),
        depth: found.depth,
        blocks: loops.blocks(index).into_iter().map(label).collect(),
        trip_count: snapshot.trip_count(index),
        register_pressure: snapshot.liveness().register_pressure(index),
    }
}
