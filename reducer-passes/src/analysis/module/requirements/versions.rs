//! Which version of SPIR-V brought what. rspirv's grammar leaves this out.

use rspirv::spirv::{Decoration, Op, StorageClass};

use crate::analysis::Snapshot;
use crate::ir::{Instruction, OperandKind, Version};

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
    let is_private = |id| {
        matches!(snapshot.storage_of(id), Some(StorageClass::Function | StorageClass::Private))
    };
    let minor = match (instruction.op, instruction.opcode()) {
        (Op::GroupNonUniformBroadcast | Op::GroupNonUniformQuadBroadcast, _)
            if snapshot.integer(instruction.word(5)).is_none() =>
        {
            5
        }
        (Op::SpecConstantOp, _) if instruction.word(3) == Op::UConvert as u32 => 4,
        (Op::CopyMemory | Op::CopyMemorySized, _) if instruction.enumerants().count() > 1 => 4,
        (Op::Decorate, _)
            if instruction.word(2) == Decoration::NonWritable as u32
                && is_private(instruction.word(1)) =>
        {
            4
        }
        (_, 321..=330) => 1,
        (_, 331..=332) => 2,
        (_, 333..=366) => 3,
        (_, 400..=403) => 4,
        _ => return None,
    };
    Some(Version::one_dot(minor))
}
