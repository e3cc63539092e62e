//! What each tracked variable holds at each point, without building phis.

use rustc_hash::FxHashMap;

use super::accesses::Access;
use crate::analysis::cache::CacheKey;
use crate::analysis::cfg::{LoopIndex, ProgramPoint};
use crate::analysis::snapshot::Snapshot;
use crate::collections::Span;
use crate::ir::views::{OpLoad, OpVariable, View};
use crate::ir::{Id, Position};

#[derive(Clone, Copy, Debug)]
pub struct VariableAccess {
    pub position: Position,
    pub point: ProgramPoint,
}

/// The reachable accesses to a local variable whose every access can be seen, in the order of the
/// schedule. A call is in both lists.
#[derive(Debug, Default)]
pub struct TrackedVariable {
    pub reads: Vec<VariableAccess>,
    /// The declaration is the first.
    pub writes: Vec<VariableAccess>,
}

impl TrackedVariable {
    pub fn reads_in(&self, span: Span<ProgramPoint>) -> &[VariableAccess] {
        within(&self.reads, span)
    }

    pub fn writes_in(&self, span: Span<ProgramPoint>) -> &[VariableAccess] {
        within(&self.writes, span)
    }
}

fn within(accesses: &[VariableAccess], span: Span<ProgramPoint>) -> &[VariableAccess] {
    let first_from = |point| accesses.partition_point(|access| access.point < point);
    let start = first_from(span.start);
    let end = first_from(span.end);

    &accesses[start..end.max(start)]
}

/// Where the contents of a variable come from. If one point dominates another and both have the
/// same reaching definition, the variable holds the same at both.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ReachingDefinition {
    /// This store or initialiser, on every path.
    Stored { value: Id, at: Position },
    /// Whatever it held when the current iteration of this loop began.
    LoopCarried(LoopIndex),
    /// Nothing has written to it since this instruction, which may have.
    Unchanged { since: Position },
}

fn find_tracked(snapshot: &Snapshot) -> FxHashMap<Id, TrackedVariable> {
    let mut tracked: FxHashMap<Id, TrackedVariable> = FxHashMap::default();

    for (point, instruction) in snapshot.scheduled_with_points() {
        let access = VariableAccess { position: instruction.position, point };
        if OpVariable::of(instruction).is_some_and(|variable| snapshot.can_track(variable)) {
            tracked.entry(instruction.id()).or_default().writes.push(access);
        }

        for Access { usage, root, .. } in snapshot.accesses(instruction) {
            let Some(variable) = root.and_then(|root| tracked.get_mut(&root.id())) else {
                continue;
            };

            if usage.may_read() {
                variable.reads.push(access);
            }
            if usage.may_write() {
                variable.writes.push(access);
            }
        }
    }
    tracked
}

impl Snapshot {
    pub fn tracked_variable(&self, id: Id) -> Option<&TrackedVariable> {
        self.cached(CacheKey::TrackedVariables, find_tracked).get(&id)
    }

    pub fn is_tracked(&self, id: Id) -> bool {
        self.tracked_variable(id).is_some()
    }

    /// For a tracked variable, just before a reachable instruction.
    pub fn reaching_definition(&self, variable: Id, at: Position) -> Option<ReachingDefinition> {
        let writes = &self.tracked_variable(variable)?.writes;
        let point = self.point_of(at)?;
        let block = self.block_of(at)?;

        let (earlier, later) = writes.split_at(writes.partition_point(|write| write.point < point));
        let last = earlier.last()?;
        let stored = self
            .whole_value_written(variable, last.position)
            .filter(|_| self.strictly_dominates(last.position, at))
            .map(|value| ReachingDefinition::Stored { value, at: last.position });

        if self.has_reducible_flow(block) {
            if let Some(index) = later.first().and_then(|next| self.carrying_loop(at, last, next)) {
                return Some(ReachingDefinition::LoopCarried(index));
            }
        } else if self.block_of(last.position) != Some(block) {
            // The schedule says nothing here, so only a store that is the only one can be trusted.
            let is_only_store = writes.len() <= 2 && later.is_empty();
            let unknown = ReachingDefinition::Unchanged { since: self.block(block).start() };
            return Some(stored.filter(|_| is_only_store).unwrap_or(unknown));
        }

        Some(stored.unwrap_or(ReachingDefinition::Unchanged { since: last.position }))
    }

    /// For a load of a whole tracked variable.
    pub fn definition_reaching(&self, load: OpLoad<'_>) -> Option<ReachingDefinition> {
        self.reaching_definition(load.pointer(), load.position)
    }

    /// The value with which this write fills the whole variable.
    pub fn whole_value_written(&self, variable: Id, write: Position) -> Option<Id> {
        match self.at(write).view() {
            View::OpStore(store) if store.pointer() == variable => Some(store.object()),
            View::OpVariable(declaration) => declaration.initializer(),
            _ => None,
        }
    }

    /// Some read in the loop may see what the variable held when the loop was entered.
    pub fn is_read_on_entry(&self, variable: Id, index: LoopIndex) -> bool {
        let Some(tracked) = self.tracked_variable(variable) else { return false };
        let sees_store_in_loop =
            |read: &VariableAccess| match self.reaching_definition(variable, read.position) {
                Some(ReachingDefinition::Stored { at, .. }) => self.is_in_loop(index, at),
                _ => false,
            };

        !tracked
            .reads_in(self.schedule().span(index))
            .iter()
            .all(sees_store_in_loop)
    }

    /// The innermost loop around `at` that holds the next write, unless it holds the last one too.
    fn carrying_loop(
        &self,
        at: Position,
        last: &VariableAccess,
        next: &VariableAccess,
    ) -> Option<LoopIndex> {
        let index = match self.outermost_loop_without(at, next.point) {
            Some(inner) => self.loops()[inner].parent?,
            None => self.loop_around(at)?,
        };

        let holds_last = self.schedule().span(index).contains(last.point);
        (!holds_last).then_some(index)
    }
}
