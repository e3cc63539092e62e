//! Decides which discarded instructions really go.
//!
//! What stays holds on to the constructs and calls around it, to operands that have no stand-in, and
//! to whatever ends its loops. So the search has to find only the instructions that trigger the
//! bug, and not their scaffolding as well.

use rspirv::spirv::Op;
use rustc_hash::FxHashMap;

use super::patch::Patch;
use super::{Edit, Opportunity, branches};
use crate::analysis::hazards::{self, SliceWalk};
use crate::analysis::{Snapshot, steering};
use crate::ir::{Instruction, Position, opcodes};

/// Adds to the patch the discards that can go, and clears `took_effect` for the others.
pub(super) fn resolve(
    snapshot: &Snapshot,
    chunk: &[Opportunity],
    took_effect: &mut [bool],
    patch: &mut Patch<'_>,
) {
    let Some(survey) = Survey::new(snapshot, chunk, took_effect, patch) else { return };
    for (opportunity, took_effect) in chunk.iter().zip(took_effect) {
        let Some(position) = discarded(opportunity).filter(|_| *took_effect) else { continue };
        *took_effect = survey.doomed[position];
        match snapshot.layout().block_of(position) {
            _ if !*took_effect => {}
            Some(block) if opcodes::is_merge(snapshot.at(position).op) => {
                branches::collapse(snapshot, block).into_iter().for_each(|edit| patch.add(edit));
            }
            _ => patch.remove(position),
        }
    }
}

/// The indices of the opportunities that take effect, each after the discards that it waits for.
pub(super) fn working_order(
    snapshot: &Snapshot,
    chunk: &[Opportunity],
    fits: &[bool],
    patch: &Patch<'_>,
) -> Vec<usize> {
    let mut order: Vec<usize> = (0..chunk.len()).filter(|&index| fits[index]).collect();
    let Some(mut survey) = Survey::new(snapshot, chunk, fits, patch) else { return order };
    order.retain(|&index| discarded(&chunk[index]).is_none_or(|at| survey.doomed[at]));
    // Taking the discards back from the last shows which of the earlier ones each holds up.
    let mut released_by = vec![0; snapshot.instruction_count()];
    for &index in order.iter().rev() {
        discarded(&chunk[index]).into_iter().for_each(|position| survey.hold(position));
        survey.settle(|held| released_by[held] = index);
    }
    order.sort_by_key(|&index| {
        let release = discarded(&chunk[index]).map_or(index, |at| released_by[at]);
        (release, release != index)
    });
    order
}

fn discarded(opportunity: &Opportunity) -> Option<Position> {
    match opportunity.edits[..] {
        [Edit::Discard(position)] => Some(position),
        _ => None,
    }
}

struct Survey<'a> {
    snapshot: &'a Snapshot,
    doomed: Vec<bool>,
    /// Instructions that stay, and whose needs have not been looked at.
    pending: Vec<Position>,
    /// For each discarded loop, the steering inside it that goes only if the loop does. Otherwise
    /// the two would hold each other.
    machinery: FxHashMap<Position, Vec<Position>>,
    /// Where behaviour has to stay defined, a hazard holds all that it depends on.
    slices: Option<SliceWalk<'a>>,
    has_content: Vec<bool>,
    steers: Vec<bool>,
}

impl<'a> Survey<'a> {
    /// `None` if the chunk discards nothing.
    fn new(
        snapshot: &'a Snapshot,
        chunk: &[Opportunity],
        fits: &[bool],
        patch: &Patch<'_>,
    ) -> Option<Self> {
        let fitting = chunk.iter().zip(fits).filter(|(_, fits)| **fits);
        let mut positions = fitting.filter_map(|(o, _)| discarded(o)).peekable();
        positions.peek()?;
        let mut doomed = vec![false; snapshot.instruction_count()];
        let (steers, has_content) = (doomed.clone(), vec![false; snapshot.functions().len()]);
        positions.for_each(|position| doomed[position] = true);
        let machinery = doom_machinery(snapshot, &mut doomed);
        let pending = (0..doomed.len()).filter(|&at| !doomed[at] && !patch.is_removed(at));
        let pending = pending.rev().collect();
        let slices =
            snapshot.policy().keep_defined.then(|| hazards::slices(snapshot).walk(snapshot));
        let mut survey = Self { snapshot, doomed, pending, machinery, slices, has_content, steers };
        survey.settle(|_| {});
        Some(survey)
    }

    fn settle(&mut self, mut visit: impl FnMut(Position)) {
        while let Some(position) = self.pending.pop() {
            visit(position);
            self.hold_needs_of(self.snapshot.at(position));
        }
    }

    fn hold(&mut self, position: Position) {
        if std::mem::take(&mut self.doomed[position]) {
            self.pending.push(position);
        }
    }

    fn hold_needs_of(&mut self, instruction: Instruction<'a>) {
        let snapshot = self.snapshot;
        for (word, id) in instruction.references() {
            if let Some(definition) =
                snapshot.position_of(id).filter(|&definition| self.doomed[definition])
                && !instruction.only_mentions(word)
                && (instruction.is_opaque() || !has_stand_in(snapshot, snapshot.at(definition)))
            {
                self.hold(definition);
            }
        }
        let needs = self.slices.as_mut().map(|slices| slices.needs_of(instruction.position));
        needs.into_iter().flatten().for_each(|position| self.hold(position));
        let is_frame = opcodes::is_structural(instruction.op) && !opcodes::is_merge(instruction.op);
        if !is_frame && !opcodes::is_line(instruction.op) {
            self.hold_surroundings(instruction.position);
        }
        if instruction.op == Op::LoopMerge {
            self.hold_exits(instruction.position);
            let machinery = self.machinery.remove(&instruction.position);
            machinery.into_iter().flatten().for_each(|position| self.hold(position));
        }
    }

    fn hold_surroundings(&mut self, position: Position) {
        let snapshot = self.snapshot;
        let Some(block) = snapshot.layout().block_of(position) else { return };
        let constructs = snapshot.constructs();
        let header = constructs.around(block).map(|around| &constructs.all[around]);
        if let Some(merge) = header.and_then(|construct| snapshot.blocks()[construct.header].merge)
        {
            self.hold(merge);
        }
        let index = snapshot.blocks()[block].function;
        if !std::mem::replace(&mut self.has_content[index], true) {
            let function = &snapshot.functions()[index];
            self.hold(function.span.start);
            if let Some(first) = snapshot.calls().first_call(index)
                && snapshot.calls_to(function.id).all(|call| self.doomed[call.position])
            {
                self.hold(first);
            }
        }
    }

    /// Holds all that ends the loop whose header holds this position.
    fn hold_exits(&mut self, position: Position) {
        let snapshot = self.snapshot;
        let Some(block) = snapshot.layout().block_of(position) else { return };
        let Some(index) = snapshot.loops().innermost(block) else { return };
        if snapshot.loops().all[index].header != block {
            return;
        }
        let mut held = Vec::new();
        for &exit in snapshot.steering().exits(index) {
            held.extend(
                snapshot.layout().block_of(exit).and_then(|block| snapshot.blocks()[block].merge),
            );
            steering::trace(snapshot, exit, &mut self.steers, |position| held.push(position));
        }
        held.into_iter().for_each(|position| self.hold(position));
    }
}

fn doom_machinery(snapshot: &Snapshot, doomed: &mut [bool]) -> FxHashMap<Position, Vec<Position>> {
    let mut machinery: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for (index, found) in snapshot.loops().all.iter().enumerate() {
        let Some(merge) = snapshot.blocks()[found.header].merge.filter(|&at| doomed[at]) else {
            continue;
        };
        let steers = |position: &Position| snapshot.steering().steers(*position);
        for block in snapshot.loops().own_blocks(index).iter().map(|&at| &snapshot.blocks()[at]) {
            let selection = block.merge.filter(|_| steers(&block.terminator));
            for position in block.body().filter(steers).chain(selection) {
                if !std::mem::replace(&mut doomed[position], true) {
                    machinery.entry(merge).or_default().push(position);
                }
            }
        }
    }
    machinery
}

fn has_stand_in(snapshot: &Snapshot, definition: Instruction<'_>) -> bool {
    snapshot.layout().block_of(definition.position).is_some()
        && definition.result_type().is_some_and(|id| snapshot.facts(id).has_zero)
}
