//! Finds the instructions that decide when loops end. Changing one can make a loop endless.

use rspirv::spirv::Op;

use crate::analysis::{BlockIndex, ConstructKind, Lists, LoopIndex, Snapshot};
use crate::ir::Position;

pub struct Steering {
    /// For each loop, the branches that decide whether it is left.
    exits: Lists<Position>,
    steers: Vec<bool>,
}

impl Steering {
    pub(in crate::analysis) fn new(snapshot: &Snapshot) -> Self {
        let exits = exit_branches(snapshot);
        let mut steers = vec![false; snapshot.instruction_count()];
        for &(_, branch) in &exits {
            trace(snapshot, branch, &mut steers, |_| {});
        }
        Self { exits: Lists::new(snapshot.loops().all.len(), exits.iter().copied()), steers }
    }

    pub fn exits(&self, index: LoopIndex) -> &[Position] {
        self.exits.of(index)
    }

    /// The instruction is, or feeds, a branch that decides whether some loop is left.
    pub fn steers(&self, position: Position) -> bool {
        self.steers[position]
    }
}

/// Marks and visits `start` and all that it is computed from, through operands and memory.
pub fn trace(
    snapshot: &Snapshot,
    start: Position,
    marked: &mut [bool],
    mut visit: impl FnMut(Position),
) {
    let mut pending = vec![start];
    while let Some(position) = pending.pop() {
        if std::mem::replace(&mut marked[position], true) {
            continue;
        }
        visit(position);
        let instruction = snapshot.at(position);
        let definitions = instruction.operands().filter_map(|(_, id)| snapshot.definition(id));
        let values =
            definitions.filter(|value| value.result_type().is_some() && value.op != Op::Function);
        pending.extend(values.map(|value| value.position));
        if instruction.result_type().is_some_and(|id| snapshot.is_pointer_type(id)) {
            pending.extend(snapshot.writers_of(instruction));
        }
    }
}

/// The value of the condition with which this block's conditional branch leaves its loop.
pub fn leaving_condition(snapshot: &Snapshot, block: BlockIndex) -> Option<bool> {
    let (branch, index) = (snapshot.terminator(block), snapshot.loops().innermost(block)?);
    let leaves = |word| {
        snapshot
            .target_from(block, branch.word(word))
            .is_some_and(|to| !snapshot.loops().contains(index, to))
    };
    (branch.op == Op::BranchConditional && leaves(2) != leaves(3)).then(|| leaves(2))
}

/// The branches that leave a loop, and the headers of the selections around them.
fn exit_branches(snapshot: &Snapshot) -> Vec<(LoopIndex, Position)> {
    let (loops, constructs, blocks) = (snapshot.loops(), snapshot.constructs(), snapshot.blocks());
    let is_sure = |block| {
        let condition = snapshot.number(snapshot.terminator(block).word(1));
        let in_no_selection = constructs.around(block).is_none_or(|around| {
            loops.innermost(block).is_some_and(|index| loops.all[index].header == block)
                || matches!(
                    constructs.all[around].kind,
                    ConstructKind::Loop | ConstructKind::Continue
                )
        });
        in_no_selection
            && condition
                .is_some_and(|value| Some(value.bits == 1) == leaving_condition(snapshot, block))
    };
    // A loop that always leaves by a constant condition ends whatever its other exits do.
    let mut sure_exit = vec![None; loops.all.len()];
    for block in (0..blocks.len()).filter(|&block| is_sure(block)) {
        loops.innermost(block).inspect(|&index| sure_exit[index] = Some(block));
    }
    let mut exits = Vec::new();
    let mut seen = vec![false; constructs.all.len()];
    for block in 0..blocks.len() {
        let Some(index) = loops.innermost(block) else { continue };
        let successors = snapshot.cfg().successors(block);
        let leaves =
            successors.is_empty() || successors.iter().any(|&to| !loops.contains(index, to));
        if !leaves
            || !snapshot.dominators().is_reachable(block)
            || sure_exit[index].is_some_and(|sure| sure != block)
        {
            continue;
        }
        exits.push((index, blocks[block].terminator));
        let mut around = constructs.innermost(block);
        while let Some(selection) = around
            && matches!(
                constructs.all[selection].kind,
                ConstructKind::Selection | ConstructKind::Switch
            )
            && !std::mem::replace(&mut seen[selection], true)
        {
            exits.push((index, blocks[constructs.all[selection].header].terminator));
            around = constructs.all[selection].parent;
        }
    }
    exits
}
