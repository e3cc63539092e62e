//! What sets one module apart from another, to tell which bug each may show.

use std::collections::BTreeSet;

use rspirv::spirv::{Capability, Op};

use crate::ir::views::{OpCopyObject, OpExtInst, View};
use crate::ir::{Instruction, Module, opcodes};

/// The names of a module's opcodes and capabilities, less those that any module may need.
pub fn marks(module: &Module) -> BTreeSet<String> {
    let mut seen = BTreeSet::new();

    module
        .instructions()
        .filter(|&instruction| {
            !is_copy_of_constant(module, instruction) && seen.insert(kind_of(instruction))
        })
        .filter_map(|instruction| mark(module, instruction))
        .collect()
}

/// The reducer leaves such a copy where any instruction would do.
fn is_copy_of_constant(module: &Module, instruction: Instruction<'_>) -> bool {
    OpCopyObject::of(instruction)
        .is_some_and(|copy| opcodes::is_constant(module.op_of(copy.operand())))
}

/// The same for instructions that have the same mark, and cheaper to make.
fn kind_of(instruction: Instruction<'_>) -> [u32; 3] {
    match instruction.view() {
        View::OpCapability(declared) => [instruction.opcode(), declared.number(), 0],
        View::OpExtInst(extended) => [instruction.opcode(), extended.set().0, extended.number()],
        _ => [instruction.opcode(), 0, 0],
    }
}

fn mark(module: &Module, instruction: Instruction<'_>) -> Option<String> {
    match instruction.view() {
        View::OpCapability(declared) => match declared.capability() {
            Some(Capability::Shader | Capability::Matrix) => None,
            Some(capability) => Some(format!("capability {capability:?}")),
            None => Some(format!("capability {}", declared.number())),
        },
        View::OpExtInst(extended) if extended.op == Op::ExtInst => extended_mark(module, extended),
        _ if instruction.is_unknown() => Some(format!("opcode {}", instruction.opcode())),
        _ if is_commonplace(instruction.op) => None,
        _ => Some(format!("Op{:?}", instruction.op)),
    }
}

fn extended_mark(module: &Module, extended: OpExtInst<'_>) -> Option<String> {
    let set = module.definition(extended.set())?.text_lossy();

    Some(match module.glsl_op(*extended) {
        Some(name) => format!("{set} {name:?}"),
        None => format!("{set} {}", extended.number()),
    })
}

/// The frame of a module, and the plumbing that brings operands to the instructions that matter.
fn is_commonplace(op: Op) -> bool {
    use Op::*;

    matches!(op, MemoryModel | EntryPoint | ExecutionMode | Extension | ExtInstImport)
        || matches!(op, Name | MemberName | Decorate | MemberDecorate)
        || matches!(op, TypeVoid | TypeBool | TypeInt | TypeFloat | TypeVector)
        || matches!(op, TypeStruct | TypePointer | TypeFunction)
        || matches!(op, Function | FunctionEnd | Label | Branch | Return | Unreachable)
        || matches!(op, Variable | Load | Store | AccessChain | Undef)
        || opcodes::is_fixed_constant(op)
}
