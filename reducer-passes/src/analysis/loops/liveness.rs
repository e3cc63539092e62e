//! When each value is live, and from that the register pressure of loops.
//!
//! A value is live over one stretch of the schedule, as in a linear-scan allocator: sets of live
//! values for each block would be quadratic. A tracked variable counts as one value, so a shader
//! has much the same pressure before and after its variables become phis.

use std::ops::Range;

use rspirv::spirv::Op;

use crate::analysis::{BlockIndex, LoopIndex, Snapshot, Source, Time, Variable};
use crate::ir::{Id, Instruction, Position};

pub struct Liveness {
    /// A value is live just after each instruction of its stretch.
    stretches: Vec<(Id, Range<Time>)>,
    pressures: Vec<usize>,
}

impl Liveness {
    pub(in crate::analysis) fn new(snapshot: &Snapshot) -> Self {
        let parameters = snapshot.functions().iter().flat_map(|function| {
            let entry = function.blocks.clone().next().map(|block| &snapshot.blocks()[block]);
            let start = entry.and_then(|entry| snapshot.time_of(entry.span.start));
            snapshot.parameters(function).filter_map(move |parameter| Some((start?, parameter)))
        });
        let stretch = |(time, definition): (Time, Instruction<'_>)| {
            let id = definition.result_type().and(definition.result())?;
            match snapshot.variables().get(id) {
                Some(variable) => Some((id, variable_stretch(snapshot, id, variable)?)),
                None if definition.op == Op::Variable => None,
                None => Some((id, value_stretch(snapshot, id, time)?)),
            }
        };
        let stretches: Vec<_> =
            parameters.chain(snapshot.scheduled().enumerate()).filter_map(stretch).collect();
        Self { pressures: pressures(snapshot, &stretches), stretches }
    }

    /// The most values that are live at once anywhere in the loop.
    pub fn register_pressure(&self, index: LoopIndex) -> usize {
        self.pressures[index]
    }

    /// The values and variables that are live where the block begins. Takes linear time.
    pub fn live_into(&self, snapshot: &Snapshot, block: BlockIndex) -> Vec<Id> {
        let start = snapshot.time_of(snapshot.blocks()[block].span.start);
        let is_live = |stretch: &Range<Time>| start.is_some_and(|time| stretch.contains(&time));
        self.stretches.iter().filter(|(_, stretch)| is_live(stretch)).map(|&(id, _)| id).collect()
    }
}

/// A use in a loop that does not hold the definition recurs until that loop ends.
fn needed_until(snapshot: &Snapshot, defined: Time, used: Position) -> Option<Time> {
    match snapshot.outermost_loop_without(used, defined) {
        Some(index) => snapshot.time_of(used).map(|_| snapshot.schedule().span(index).end),
        None => snapshot.time_of(used),
    }
}

fn value_stretch(snapshot: &Snapshot, id: Id, defined: Time) -> Option<Range<Time>> {
    let users = snapshot.users(id).filter(|&(user, _)| !snapshot.is_descriptive(user));
    let ends = users.filter_map(|(user, word)| {
        let used = match user.op {
            Op::Phi => {
                snapshot.blocks()[snapshot.block_with_label(user.word(word + 1))?].terminator
            }
            _ => user.position,
        };
        needed_until(snapshot, defined, used)
    });
    Some(defined..ends.max()?)
}

fn variable_stretch(snapshot: &Snapshot, id: Id, variable: &Variable) -> Option<Range<Time>> {
    let first = variable.writes.get(1).or(variable.writes.first())?.time;
    let stretches = variable.reads.iter().filter_map(|read| {
        let (start, end) = match snapshot.source(id, read.position)? {
            Source::Stored { at, .. } => (snapshot.time_of(at)?, 0),
            Source::Carried(index) => (first, snapshot.schedule().span(index).end),
            Source::Unchanged { .. } => (first, 0),
        };
        Some(start..end.max(needed_until(snapshot, start, read.position)?))
    });
    stretches.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))
}

fn pressures(snapshot: &Snapshot, stretches: &[(Id, Range<Time>)]) -> Vec<usize> {
    let mut changes = vec![0isize; snapshot.instruction_count() + 1];
    for (_, stretch) in stretches.iter().filter(|(_, stretch)| !stretch.is_empty()) {
        changes[stretch.start] += 1;
        changes[stretch.end] -= 1;
    }
    let (loops, mut live) = (snapshot.loops(), 0);
    let mut pressures = vec![0; loops.all.len()];
    for (instruction, change) in snapshot.scheduled().zip(changes) {
        live += change;
        if let Some(index) = snapshot.loop_around(instruction.position) {
            pressures[index] = pressures[index].max(live as usize);
        }
    }
    for index in loops.inner_first() {
        if let Some(parent) = loops.all[index].parent {
            pressures[parent] = pressures[parent].max(pressures[index]);
        }
    }
    pressures
}
