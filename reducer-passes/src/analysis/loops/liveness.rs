//! When each value is live, and from that the register pressure of loops.
//!
//! A value is live over one interval of the schedule, as in a linear-scan allocator: sets of live
//! values for each block would be quadratic. A tracked variable counts as one value, so a shader
//! has much the same pressure before and after its variables become phis.

use rspirv::spirv::Op;

use crate::analysis::cache::CacheKey;
use crate::analysis::cfg::{LoopIndex, ProgramPoint};
use crate::analysis::layout::BlockIndex;
use crate::analysis::memory::{ReachingDefinition, TrackedVariable, VariableAccess};
use crate::analysis::snapshot::Snapshot;
use crate::analysis::values::Use;
use crate::collections::{Span, Table};
use crate::ir::views::OpPhi;
use crate::ir::{Id, Instruction, Position};

pub struct Liveness {
    intervals: Vec<LiveInterval>,
    pressures: Table<LoopIndex, usize>,
}

struct LiveInterval {
    id: Id,
    /// The value is live just after each of these instructions.
    span: Span<ProgramPoint>,
}

impl Snapshot {
    pub fn liveness(&self) -> &Liveness {
        self.cached(CacheKey::Liveness, Liveness::new)
    }
}

impl Liveness {
    /// The most values that are live at once anywhere in the loop.
    pub fn register_pressure(&self, index: LoopIndex) -> usize {
        self.pressures[index]
    }

    /// The values and variables that are live where the block begins. Takes linear time.
    pub fn live_into(&self, snapshot: &Snapshot, block: BlockIndex) -> Vec<Id> {
        let Some(start) = snapshot.point_of(snapshot.block(block).start()) else {
            return Vec::new();
        };
        let live = self.intervals.iter().filter(|interval| interval.span.contains(start));

        live.map(|interval| interval.id).collect()
    }

    fn new(snapshot: &Snapshot) -> Self {
        let mut intervals = Vec::new();

        for function in snapshot.functions() {
            let entry = function.entry_block().map(|block| snapshot.block(block).start());
            if let Some(start) = entry.and_then(|label| snapshot.point_of(label)) {
                intervals.extend(
                    snapshot
                        .parameters(function)
                        .filter_map(|parameter| interval_of(snapshot, parameter, start)),
                );
            }
        }
        for (point, definition) in snapshot.scheduled_with_points() {
            intervals.extend(interval_of(snapshot, definition, point));
        }

        Self { pressures: pressures(snapshot, &intervals), intervals }
    }
}

fn interval_of(
    snapshot: &Snapshot,
    definition: Instruction<'_>,
    defined: ProgramPoint,
) -> Option<LiveInterval> {
    let id = definition.result_type().and(definition.result())?;

    let span = match snapshot.tracked_variable(id) {
        Some(variable) => variable_span(snapshot, id, variable)?,
        None if definition.op == Op::Variable => return None,
        None => value_span(snapshot, id, defined)?,
    };
    Some(LiveInterval { id, span })
}

fn value_span(snapshot: &Snapshot, id: Id, defined: ProgramPoint) -> Option<Span<ProgramPoint>> {
    let end_of = |Use { user, word }| {
        let used = match OpPhi::of(user) {
            Some(phi) => {
                snapshot
                    .block(snapshot.block_with_label(phi.parent_of(word))?)
                    .terminator
            }
            None => user.position,
        };
        needed_until(snapshot, defined, used)
    };

    let uses = snapshot.uses(id).filter(|found| !snapshot.is_non_semantic(found.user));
    Some(Span::new(defined, uses.filter_map(end_of).max()?))
}

fn variable_span(
    snapshot: &Snapshot,
    id: Id,
    variable: &TrackedVariable,
) -> Option<Span<ProgramPoint>> {
    let first_store = variable.writes.get(1).or(variable.writes.first())?.point;

    let span_for = |read: &VariableAccess| {
        let definition = snapshot.reaching_definition(id, read.position)?;
        let start = match definition {
            ReachingDefinition::Stored { at, .. } => snapshot.point_of(at)?,
            _ => first_store,
        };

        let mut end = needed_until(snapshot, start, read.position)?;
        if let ReachingDefinition::LoopCarried(index) = definition {
            end = end.max(snapshot.schedule().span(index).end);
        }
        Some(Span::new(start, end))
    };

    let spans = variable.reads.iter().filter_map(span_for);
    spans.reduce(|all, span| Span::new(all.start.min(span.start), all.end.max(span.end)))
}

/// A use in a loop that does not hold the definition recurs until that loop ends.
fn needed_until(
    snapshot: &Snapshot,
    defined: ProgramPoint,
    used: Position,
) -> Option<ProgramPoint> {
    let point = snapshot.point_of(used)?;
    let repeating = snapshot.outermost_loop_without(used, defined);

    Some(repeating.map_or(point, |index| snapshot.schedule().span(index).end))
}

fn pressures(snapshot: &Snapshot, intervals: &[LiveInterval]) -> Table<LoopIndex, usize> {
    let mut changes = Table::filled(snapshot.instruction_count() + 1, 0isize);
    for interval in intervals.iter().filter(|interval| !interval.span.is_empty()) {
        changes[interval.span.start] += 1;
        changes[interval.span.end] -= 1;
    }

    let loops = snapshot.loops();
    let mut pressures = Table::filled(loops.all.len(), 0);
    let mut live = 0;
    for (point, instruction) in snapshot.scheduled_with_points() {
        live += changes[point];
        if let Some(index) = snapshot.loop_around(instruction.position) {
            pressures[index] = pressures[index].max(live as usize);
        }
    }

    for index in loops.inner_first() {
        if let Some(parent) = loops[index].parent {
            pressures[parent] = pressures[parent].max(pressures[index]);
        }
    }
    pressures
}
