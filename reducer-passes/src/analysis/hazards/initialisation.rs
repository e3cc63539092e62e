//! Memory that is plainly written before it is read.

use rustc_hash::FxHashMap;

use super::flow::LiveFlow;
use crate::analysis::snapshot::Snapshot;
use crate::ir::views::OpVariable;
use crate::ir::{Id, Instruction, Position};
use crate::semantics::OperandUse;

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
        self.is_stored_before(pointer, reader)
            || self.is_set_before(root, reader)
            || self.is_set_by_all_callers(root)
    }

    /// No run of the module ends without the whole variable written.
    pub fn always_happens(&self, variable: OpVariable<'_>) -> bool {
        let always_runs = |&store: &Position| {
            self.snapshot
                .block_of(store)
                .is_some_and(|block| !self.flow.is_conditional(block))
        };

        variable.initializer().is_some()
            || self.stores_through(variable.id()).iter().any(always_runs)
    }

    fn stores_through(&self, pointer: Id) -> &[Position] {
        self.whole_stores.get(&pointer).map_or(&[], Vec::as_slice)
    }

    fn is_stored_before(&self, pointer: Id, reader: Position) -> bool {
        let comes_first = |&store: &Position| match (
            self.snapshot.block_of(store),
            self.snapshot.block_of(reader),
        ) {
            (Some(first), Some(second)) if first != second => {
                self.flow.dominators.dominates(first, second)
            }
            _ => store < reader,
        };

        self.stores_through(pointer).iter().take(MAX_STORES).any(comes_first)
    }

    fn is_set_before(&self, root: Instruction<'_>, reader: Position) -> bool {
        let has_initializer = OpVariable::of(root).and_then(OpVariable::initializer).is_some();
        has_initializer || self.is_stored_before(root.id(), reader)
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
