//! What instructions and whole functions do besides yielding a result.

use rspirv::spirv::{Op, StorageClass};

use crate::analysis::cache::CacheKey;
use crate::analysis::layout::FunctionIndex;
use crate::analysis::snapshot::Snapshot;
use crate::collections::Table;
use crate::ir::views::{OpFunctionCall, OpVariable};
use crate::ir::{ExtendedSet, Instruction, opcodes};

/// What an instruction does apart from accesses through its own pointer operands, mildest first.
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
        self.effect(instruction) != Effect::Ordered
            && self.accesses(instruction).all(|(_, action)| !action.writes())
    }
}

/// For each function, the effect of a call to it.
fn of_functions(snapshot: &Snapshot) -> Table<FunctionIndex, Effect> {
    let mut effects = Table::filled(snapshot.functions().len(), Effect::Ordered);

    for index in snapshot.calls().callees_first() {
        let seen_by_caller = |instruction| {
            own_effect(snapshot, &effects, instruction).max(global_access(snapshot, instruction))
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
    let set = snapshot.extended_set(instruction);

    let is_plain = match instruction.op {
        // A non-semantic set may print.
        _ if snapshot.is_non_semantic(instruction) => set != Some(ExtendedSet::NonSemantic),
        _ if snapshot.is_volatile(instruction) => false,
        Op::FunctionCall => {
            let callee = OpFunctionCall::of(instruction).and_then(|call| snapshot.callee(call));
            return callee.map_or(Effect::Ordered, |callee| functions[callee]);
        }
        Op::ExtInst => match set {
            Some(ExtendedSet::Glsl) => true,
            Some(ExtendedSet::OpenCl) => {
                instruction.operand_ids().all(|id| snapshot.root_of(id).is_none())
            }
            _ => false,
        },
        Op::Store | Op::CopyMemory | Op::Variable | Op::Label => true,
        Op::Return | Op::ReturnValue | Op::Unreachable => true,
        op => opcodes::is_pure(op) || opcodes::is_branch(op) || opcodes::is_merge(op),
    };
    if is_plain { Effect::None } else { Effect::Ordered }
}

/// What the instruction does to memory that is neither its function's own nor a parameter's.
fn global_access(snapshot: &Snapshot, instruction: Instruction<'_>) -> Effect {
    let effects = snapshot.accesses(instruction).map(|(pointer, action)| {
        if snapshot.root_of(pointer).is_some_and(is_local) {
            Effect::None
        } else if action.writes() {
            Effect::Ordered
        } else {
            Effect::ReadsMemory
        }
    });
    effects.max().unwrap_or(Effect::None)
}

fn is_local(root: Instruction<'_>) -> bool {
    let class = OpVariable::of(root).and_then(OpVariable::storage_class);
    root.op == Op::FunctionParameter || class == Some(StorageClass::Function)
}
