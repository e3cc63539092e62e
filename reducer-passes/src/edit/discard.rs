//! Decides which discarded instructions really go.
//!
//! What stays holds on to the constructs and calls around it, to operands that have no stand-in, and
//! to whatever ends its loops. So the search has to find only the instructions that trigger the
//! bug, and not their scaffolding as well.

use rspirv::spirv::Op;

use super::patch::Patch;
use super::{Edit, Opportunity, branches};
use crate::analysis::{Snapshot, steering};
use crate::ir::{Instruction, Position, opcodes};

/// Adds to the patch the discards that can go, and clears `took_effect` for the others.
pub(super) fn resolve(
    snapshot: &Snapshot,
    chunk: &[Opportunity],
    took_effect: &mut [bool],
    patch: &mut Patch<'_>,
) {
    let discarded = |opportunity: &Opportunity| match opportunity.edits[..] {
        [Edit::Discard(position)] => Some(position),
        _ => None,
    };
    let positions = chunk
        .iter()
        .zip(&*took_effect)
        .filter(|(_, fits)| **fits)
        .filter_map(|(o, _)| discarded(o));
    let positions: Vec<Position> = positions.collect();
    if positions.is_empty() {
        return;
    }
    let mut survey = Survey::new(snapshot, &positions);
    survey.pending = (0..snapshot.instruction_count())
        .rev()
        .filter(|&at| !survey.doomed[at] && !patch.is_removed(at))
        .collect();
    while let Some(position) = survey.pending.pop() {
        survey.hold_needs_of(snapshot.at(position));
    }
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

struct Survey<'a> {
    snapshot: &'a Snapshot,
    doomed: Vec<bool>,
    /// Instructions that stay, and whose needs have not been looked at.
    pending: Vec<Position>,
    has_content: Vec<bool>,
    steers: Vec<bool>,
}

impl<'a> Survey<'a> {
    fn new(snapshot: &'a Snapshot, discarded: &[Position]) -> Self {
        let mut doomed = vec![false; snapshot.instruction_count()];
        let (steers, has_content) = (doomed.clone(), vec![false; snapshot.functions().len()]);
        discarded.iter().for_each(|&position| doomed[position] = true);
        Self { snapshot, doomed, pending: Vec::new(), has_content, steers }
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
        let is_frame = opcodes::is_structural(instruction.op) && !opcodes::is_merge(instruction.op);
        if !is_frame && !opcodes::is_line(instruction.op) {
            self.hold_surroundings(instruction.position);
        }
        if instruction.op == Op::LoopMerge {
            self.hold_exits(instruction.position);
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

fn has_stand_in(snapshot: &Snapshot, definition: Instruction<'_>) -> bool {
    snapshot.layout().block_of(definition.position).is_some()
        && definition.result_type().is_some_and(|id| snapshot.facts(id).has_zero)
}
