//! Which version of SPIR-V brought what. rspirv's grammar leaves this out.

use rspirv::spirv::{Decoration, Op, StorageClass};

use crate::analysis::snapshot::Snapshot;
use crate::ir::views::{AnyGroupBroadcast, View};
use crate::ir::{Instruction, OperandKind, Version, opcodes};

/// The version from which an extension need not be declared.
pub fn promoted_in(extension: &str) -> Option<Version> {
    let minor = match extension.strip_prefix("SPV_")? {
        "KHR_shader_draw_parameters"
        | "KHR_16bit_storage"
        | "KHR_device_group"
        | "KHR_multiview" => 3,
        "KHR_storage_buffer_storage_class" | "KHR_variable_pointers" => 3,
        "KHR_float_controls" | "KHR_no_integer_wrap_decoration" => 4,
        "GOOGLE_decorate_string" | "GOOGLE_hlsl_functionality1" => 4,
        "KHR_8bit_storage" | "EXT_descriptor_indexing" | "KHR_vulkan_memory_model" => 5,
        "EXT_physical_storage_buffer" | "KHR_physical_storage_buffer" => 5,
        "KHR_non_semantic_info" | "KHR_integer_dot_product" | "KHR_terminate_invocation" => 6,
        "EXT_demote_to_helper_invocation" => 6,
        _ => return None,
    };

    Some(Version::one_dot(minor))
}

/// The numbers are those of the specification, in which each version's additions are adjacent.
pub(super) fn of_enumerant(kind: OperandKind, word: u32) -> Version {
    Version::one_dot(match (kind, word) {
        (OperandKind::Capability, 58..=60)
        | (OperandKind::ExecutionMode, 33..=36)
        | (OperandKind::Decoration, 45) => 1,
        (OperandKind::ExecutionMode, 37..=39) | (OperandKind::Decoration, 46 | 47) => 2,
        (OperandKind::Capability, 61..=68 | 5345) => 3,
        (OperandKind::Decoration, 27) => 4,
        (OperandKind::Capability, 69 | 70) => 5,
        (OperandKind::Capability, 71) => 6,
        (OperandKind::LoopControl, mask) if mask & 0x1f0 != 0 => 4,
        (OperandKind::LoopControl, mask) if mask & 0xc != 0 => 1,
        (OperandKind::ImageOperands, mask) if mask & 0x4000 != 0 => 6,
        (OperandKind::ImageOperands, mask) if mask & 0x3000 != 0 => 4,
        _ => 0,
    })
}

pub(super) fn of_instruction(snapshot: &Snapshot, instruction: Instruction<'_>) -> Option<Version> {
    let minor = of_operands(snapshot, instruction).or_else(|| of_opcode(instruction.op))?;
    Some(Version::one_dot(minor))
}

/// The minor version that first allowed an older opcode to have such operands.
fn of_operands(snapshot: &Snapshot, instruction: Instruction<'_>) -> Option<u32> {
    if let Some(broadcast) = AnyGroupBroadcast::of(instruction) {
        let is_dynamic = snapshot.integer(broadcast.invocation()).is_none();
        return is_dynamic.then_some(5);
    }

    let needs_1_4 = match instruction.view() {
        View::OpSpecConstantOp(constant) => constant.operation() == Some(Op::UConvert),
        View::OpCopyMemory(copy) => copy.enumerants().count() > 1,
        View::OpDecorate(found) if found.decoration() == Some(Decoration::NonWritable) => {
            let class = snapshot.storage_of(found.target());
            matches!(class, Some(StorageClass::Function | StorageClass::Private))
        }
        _ => false,
    };
    needs_1_4.then_some(4)
}

fn of_opcode(op: Op) -> Option<u32> {
    let additions = [
        (1, Op::SizeOf, Op::ModuleProcessed),
        (2, Op::ExecutionModeId, Op::DecorateId),
        (3, Op::GroupNonUniformElect, Op::GroupNonUniformQuadSwap),
        (4, Op::CopyLogical, Op::PtrDiff),
    ];

    additions
        .into_iter()
        .find(|&(_, first, last)| opcodes::is_between(op, first, last))
        .map(|(minor, ..)| minor)
}
