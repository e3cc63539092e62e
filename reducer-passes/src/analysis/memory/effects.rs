//! What instructions and whole functions do besides yielding a result.

use rspirv::spirv::{Op, StorageClass};

use crate::analysis::Snapshot;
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

/// For each function, the effect of a call to it.
pub(in crate::analysis) fn of_functions(snapshot: &Snapshot) -> Vec<Effect> {
    let functions = snapshot.functions();
    let mut effects = vec![Effect::Ordered; functions.len()];
    for index in snapshot.calls().graph.post_order(0..functions.len()) {
        let blocks = functions[index].blocks.clone().map(|block| &snapshot.blocks()[block]);
        let code = blocks.flat_map(|block| snapshot.range(block.span.clone()));
        let seen_by_caller = |i| own_effect(snapshot, &effects, i).max(global_access(snapshot, i));
        effects[index] = code.map(seen_by_caller).max().unwrap_or(Effect::Ordered);
    }
    effects
}

fn own_effect(snapshot: &Snapshot, functions: &[Effect], instruction: Instruction<'_>) -> Effect {
    let is_plain = match instruction.op {
        _ if snapshot.is_descriptive(instruction) => {
            // A non-semantic set may print.
            snapshot.extended_set(instruction) != Some(ExtendedSet::NonSemantic)
        }
        _ if snapshot.is_volatile(instruction) => false,
        Op::FunctionCall => {
            let callee = snapshot.function_with_id(instruction.word(3));
            return callee.map_or(Effect::Ordered, |callee| functions[callee]);
        }
        Op::ExtInst => match snapshot.extended_set(instruction) {
            Some(ExtendedSet::Glsl) => true,
            Some(ExtendedSet::OpenCl) => {
                instruction.operands().all(|(_, id)| snapshot.root_of(id).is_none())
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
        let is_local = snapshot.root_of(pointer).is_some_and(|root| {
            root.op == Op::FunctionParameter
                || root.op == Op::Variable && root.word(3) == StorageClass::Function as u32
        });
        match (is_local, action.writes()) {
            (true, _) => Effect::None,
            (false, false) => Effect::ReadsMemory,
            (false, true) => Effect::Ordered,
        }
    });
    effects.max().unwrap_or(Effect::None)
}

impl Snapshot {
    pub fn effect(&self, instruction: Instruction<'_>) -> Effect {
        own_effect(self, self.function_effects(), instruction)
    }

    /// Nothing is lost with the instruction but its result, provided that a call returns.
    pub fn is_effect_free(&self, instruction: Instruction<'_>) -> bool {
        self.effect(instruction) != Effect::Ordered
            && self.accesses(instruction).all(|(_, action)| !action.writes())
    }
}
