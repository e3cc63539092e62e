//! What each tracked variable holds at each point, without building phis.

use std::ops::Range;

use rspirv::spirv::Op;
use rustc_hash::FxHashMap;

use crate::analysis::{LoopIndex, Snapshot, Time};
use crate::ir::{Id, Instruction, Position};

#[derive(Clone, Copy, Debug)]
pub struct Access {
    pub position: Position,
    pub time: Time,
}

/// The reachable accesses to a variable, in the order of the schedule. A call is in both lists.
#[derive(Debug, Default)]
pub struct Variable {
    pub reads: Vec<Access>,
    /// The declaration is the first.
    pub writes: Vec<Access>,
}

/// Where the contents of a variable come from. If one point dominates another and both have the
/// same source, the variable holds the same at both.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    /// This store or initialiser, on every path.
    Stored { value: Id, at: Position },
    /// Whatever it held when the current iteration of this loop began.
    Carried(LoopIndex),
    /// Nothing has written to it since this instruction, which may have.
    Unchanged { since: Position },
}

pub struct Variables(FxHashMap<Id, Variable>);

impl Variables {
    pub(in crate::analysis) fn new(snapshot: &Snapshot) -> Self {
        let mut all: FxHashMap<Id, Variable> = FxHashMap::default();
        for (time, instruction) in snapshot.scheduled().enumerate() {
            let access = Access { position: instruction.position, time };
            if snapshot.is_tracked(instruction) {
                all.entry(instruction.word(2)).or_default().writes.push(access);
            }
            for (word, id) in instruction.operands() {
                let root = snapshot.root_of(id);
                let Some(variable) = root.and_then(|root| all.get_mut(&root.word(2))) else {
                    continue;
                };
                let action = snapshot.pointer_use(instruction, word);
                variable.reads.extend(action.reads().then_some(access));
                variable.writes.extend(action.writes().then_some(access));
            }
        }
        Self(all)
    }

    /// `None` unless the id is a tracked variable.
    pub fn get(&self, id: Id) -> Option<&Variable> {
        self.0.get(&id)
    }
}

/// The accesses of a list that fall in a stretch of the schedule.
pub fn during(accesses: &[Access], span: Range<Time>) -> &[Access] {
    let index = |time| accesses.partition_point(|access| access.time < time);
    &accesses[index(span.start)..index(span.end.max(span.start))]
}

impl Snapshot {
    /// The source of a tracked variable just before a reachable instruction.
    pub fn source(&self, variable: Id, at: Position) -> Option<Source> {
        let (writes, time) = (&self.variables().get(variable)?.writes, self.time_of(at)?);
        let (earlier, later) = writes.split_at(writes.partition_point(|write| write.time < time));
        let (last, block) = (earlier.last()?, self.layout().block_of(at)?);
        let stored = whole_value(self.at(last.position), variable)
            .filter(|_| self.strictly_dominates(last.position, at))
            .map(|value| Source::Stored { value, at: last.position });
        if self.has_regular_flow(block) {
            let carried = later.first().and_then(|next| self.carrying_loop(at, last, next));
            if let Some(index) = carried {
                return Some(Source::Carried(index));
            }
        } else if self.layout().block_of(last.position) != Some(block) {
            let only_store = stored.filter(|_| writes.len() <= 2 && later.is_empty());
            return only_store
                .or(Some(Source::Unchanged { since: self.blocks()[block].span.start }));
        }
        stored.or(Some(Source::Unchanged { since: last.position }))
    }

    /// The innermost loop around `at` that holds the next write, unless it holds the last one too.
    fn carrying_loop(&self, at: Position, last: &Access, next: &Access) -> Option<LoopIndex> {
        let index = match self.outermost_loop_without(at, next.time) {
            Some(inner) => self.loops().all[inner].parent,
            None => self.loop_around(at),
        };
        index.filter(|&index| !self.schedule().span(index).contains(&last.time))
    }

    /// The source of what a load of a whole tracked variable reads.
    pub fn source_of_load(&self, load: Instruction<'_>) -> Option<Source> {
        (load.op == Op::Load).then(|| self.source(load.word(3), load.position))?
    }

    /// Some read in the loop may see what the variable held when the loop was entered.
    pub fn is_read_on_entry(&self, variable: Id, index: LoopIndex) -> bool {
        let reads = self.variables().get(variable).map_or(&[][..], |found| &found.reads);
        during(reads, self.schedule().span(index)).iter().any(|read| {
            let source = self.source(variable, read.position);
            !matches!(source, Some(Source::Stored { at, .. }) if self.is_in_loop(index, at))
        })
    }
}

/// The value with which this write fills the whole variable.
pub fn whole_value(write: Instruction<'_>, variable: Id) -> Option<Id> {
    match write.op {
        Op::Store if write.word(1) == variable => Some(write.word(2)),
        Op::Variable => write.words.get(4).copied(),
        _ => None,
    }
}
