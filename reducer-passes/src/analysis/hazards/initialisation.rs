//! Memory that is plainly written before it is read.

use rustc_hash::FxHashMap;

use super::aliases::DirectAccess;
use super::flow::LiveFlow;
use crate::analysis::snapshot::Snapshot;
use crate::ir::views::OpVariable;
use crate::ir::{Id, Instruction, Position};
use crate::semantics::OperandUse;
use rspirv::spirv::StorageClass;

/// How many of the stores through one pointer are looked at, which keeps the analysis linear.
const MAX_STORES: usize = 8;

pub(super) struct Initialisation<'a> {
    snapshot: &'a Snapshot,
    flow: &'a LiveFlow,
    /// By pointer, the stores to all that it points to.
    whole_stores: FxHashMap<Id, Vec<Position>>,
}

impl<'a> Initialisation<'a> {
    pub fn new(snapshot: &'a Snapshot, flow: &'a LiveFlow) -> Self {
        let mut whole_stores: FxHashMap<Id, Vec<Position>> = FxHashMap::default();

        for (_, instruction) in flow.live_code(snapshot) {
            for access in snapshot.writes(instruction) {
                if access.usage == OperandUse::Write {
                    whole_stores
                        .entry(access.operand)
                        .or_default()
                        .push(instruction.position);
                }
            }
        }

        Self { snapshot, flow, whole_stores }
    }

    /// What `reader` reads through the pointer, which points into `root`, has always been written.
    pub fn precedes(&self, pointer: Id, root: Instruction<'_>, reader: Position) -> bool {
        self.store_before(pointer, reader).is_some()
            || self.is_set_before(root, reader)
            || self.is_set_by_all_callers(root)
    }

    /// The store that [`Self::precedes`] rests on, if it rests on one.
    pub fn store_for(
        &self,
        pointer: Id,
        root: Instruction<'_>,
        reader: Position,
    ) -> Option<Position> {
        let store = self
            .store_before(pointer, reader)
            .or_else(|| self.store_before(root.id(), reader));
        store.filter(|_| !has_initializer(root))
    }

    /// No run of the module ends without the whole variable written.
    pub fn always_happens(&self, variable: OpVariable<'_>) -> bool {
        has_initializer(*variable) || self.certain_store(variable).is_some()
    }

    pub fn certain_store(&self, variable: OpVariable<'_>) -> Option<Position> {
        let always_runs = |&store: &Position| {
            self.snapshot
                .block_of(store)
                .is_some_and(|block| !self.flow.is_conditional(block))
        };
        self.stores_through(variable.id()).iter().copied().rfind(always_runs)
    }

    fn stores_through(&self, pointer: Id) -> &[Position] {
        self.whole_stores.get(&pointer).map_or(&[], Vec::as_slice)
    }

    fn store_before(&self, pointer: Id, reader: Position) -> Option<Position> {
        let comes_first = |&store: &Position| match (
            self.snapshot.block_of(store),
            self.snapshot.block_of(reader),
        ) {
            (Some(first), Some(second)) if first != second => {
                self.flow.dominators.dominates(first, second)
            }
            _ => store < reader,
        };

        self.stores_through(pointer)
            .iter()
            .copied()
            .take(MAX_STORES)
            .find(comes_first)
    }

    fn is_set_before(&self, root: Instruction<'_>, reader: Position) -> bool {
        has_initializer(root) || self.store_before(root.id(), reader).is_some()
    }

    fn is_set_by_all_callers(&self, root: Instruction<'_>) -> bool {
        let snapshot = self.snapshot;
        let Some((function, number)) = snapshot.parameter_number(root) else { return false };

        self.flow.live_calls(snapshot, function.id).all(|call| {
            let argument = call.arguments().get(number).and_then(|id| snapshot.root_of(id));
            argument.is_some_and(|argument| self.is_set_before(argument, call.position))
        })
    }
}

fn has_initializer(root: Instruction<'_>) -> bool {
    OpVariable::of(root).and_then(OpVariable::initializer).is_some()
}

pub(super) fn reads_what_starts_undefined(snapshot: &Snapshot, access: DirectAccess<'_>) -> bool {
    use StorageClass::{Function, Output, Private, Workgroup};

    access.usage.may_read()
        && matches!(
            snapshot.storage_of(access.operand),
            Some(Function | Private | Output | Workgroup)
        )
}
