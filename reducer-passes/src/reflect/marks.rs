//! What sets one module apart from another, to tell which bug each may show.

use std::collections::BTreeSet;

use rspirv::spirv::{Capability, GlslStd450Op, Op};

use crate::ir::{ExtendedSet, Instruction, Module, opcodes};

/// The names of a module's opcodes and capabilities, less those that any module may need.
pub fn marks(module: &Module) -> BTreeSet<String> {
    let mut seen = BTreeSet::new();
    let first_of_each_kind = module.instructions().filter(|i| {
        // The reducer leaves such a copy where any instruction would do.
        if i.op == Op::CopyObject && opcodes::is_constant(module.op_of(i.word(3))) {
            return false;
        }
        let detail = match i.op {
            Op::Capability => (i.word(1), 0),
            Op::ExtInst => (i.word(3), i.word(4)),
            _ => (0, 0),
        };
        seen.insert((i.opcode(), detail))
    });
    first_of_each_kind.filter_map(|instruction| mark(module, instruction)).collect()
}

fn mark(module: &Module, instruction: Instruction<'_>) -> Option<String> {
    match instruction.op {
        _ if instruction.is_unknown() => Some(format!("opcode {}", instruction.opcode())),
        Op::Capability => match Capability::from_u32(instruction.word(1)) {
            Some(Capability::Shader | Capability::Matrix) => None,
            Some(capability) => Some(format!("capability {capability:?}")),
            None => Some(format!("capability {}", instruction.word(1))),
        },
        Op::ExtInst => extended(module, instruction),
        op => (!is_commonplace(op)).then(|| format!("Op{op:?}")),
    }
}

fn extended(module: &Module, instruction: Instruction<'_>) -> Option<String> {
    let set = String::from_utf8_lossy(&module.definition(instruction.word(3))?.text()).into_owned();
    let number = instruction.word(4);
    let is_glsl = module.extended_set(instruction) == Some(ExtendedSet::Glsl);
    Some(match GlslStd450Op::from_u32(number).filter(|_| is_glsl) {
        Some(name) => format!("{set} {name:?}"),
        None => format!("{set} {number}"),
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
        || opcodes::is_constant(op) && !opcodes::is_spec_constant(op)
}
