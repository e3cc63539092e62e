//! How freely an instruction, or a call to a whole function, can be moved or dropped.

use rspirv::spirv::{Op, StorageClass};

use super::accesses::Access;
use crate::analysis::cache::CacheKey;
use crate::analysis::layout::FunctionIndex;
use crate::analysis::snapshot::Snapshot;
use crate::collections::Table;
use crate::ir::Instruction;
use crate::ir::views::{OpFunctionCall, OpVariable};
use crate::semantics::SideEffect;

/// What an instruction does apart from accesses through its own operands, mildest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    None,
    /// Calls a function that reads global memory.
    ReadsMemory,
    /// Anything whose place in the order matters: a volatile access, an atomic, a barrier, a call
    /// that writes global memory, or an instruction that is not understood.
    Ordered,
}

impl Snapshot {
    pub fn effect(&self, instruction: Instruction<'_>) -> Effect {
        own_effect(self, self.cached(CacheKey::FunctionEffects, of_functions), instruction)
    }

    /// Nothing is lost with the instruction but its result, provided that a call returns.
    pub fn is_effect_free(&self, instruction: Instruction<'_>) -> bool {
        self.effect(instruction) != Effect::Ordered && self.writes(instruction).next().is_none()
    }
}

/// For each function, the effect of a call to it.
fn of_functions(snapshot: &Snapshot) -> Table<FunctionIndex, Effect> {
    let mut effects = Table::filled(snapshot.functions().len(), Effect::Ordered);

    for index in snapshot.calls().callees_first() {
        let seen_by_caller = |instruction| {
            let accesses = snapshot.accesses(instruction).map(effect_on_caller);
            accesses.fold(own_effect(snapshot, &effects, instruction), Effect::max)
        };
        let blocks = snapshot.function(index).blocks.iter();
        let code = blocks.flat_map(|block| snapshot.instructions_of(block));

        effects[index] = code.map(seen_by_caller).max().unwrap_or(Effect::Ordered);
    }
    effects
}

fn own_effect(
    snapshot: &Snapshot,
    functions: &Table<FunctionIndex, Effect>,
    instruction: Instruction<'_>,
) -> Effect {
    if snapshot.is_volatile(instruction) {
        return Effect::Ordered;
    }

    match snapshot.behaviour(instruction).side_effect {
        SideEffect::None | SideEffect::Positional => Effect::None,
        SideEffect::Call => {
            let callee = OpFunctionCall::of(instruction).and_then(|call| snapshot.callee(call));
            callee.map_or(Effect::Ordered, |callee| functions[callee])
        }
        SideEffect::Atomic
        | SideEffect::Barrier
        | SideEffect::EmitsVertex
        | SideEffect::Unknown => Effect::Ordered,
    }
}

/// A caller does not see the function's own variables, and accounts for what it passes itself.
fn effect_on_caller(access: Access<'_>) -> Effect {
    let is_local = |root: Instruction<'_>| {
        let class = OpVariable::of(root).and_then(OpVariable::storage_class);
        root.op == Op::FunctionParameter || class == Some(StorageClass::Function)
    };

    if access.root.is_some_and(is_local) && !access.usage.is_of_texel() {
        Effect::None
    } else if access.usage.may_write() {
        Effect::Ordered
    } else {
        Effect::ReadsMemory
    }
}
