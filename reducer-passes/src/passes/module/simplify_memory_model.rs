//! Goes back to logical addressing and the GLSL memory model where nothing needs more.

use rspirv::spirv::{
    AddressingModel, Capability, MemoryModel, MemorySemantics, Op, Scope, StorageClass,
};

use crate::analysis::Snapshot;
use crate::edit::{Edit, Opportunity, Term};
use crate::ir::views::{OpCapability, OpMemoryModel};
use crate::ir::{Instruction, OperandKind};
use crate::semantics::SideEffect;

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    let declaration = snapshot.every::<OpMemoryModel>().take(1);

    declaration
        .flat_map(|model| {
            [use_logical_addressing(snapshot, model), use_glsl_model(snapshot, model)]
        })
        .flatten()
}

fn use_logical_addressing(snapshot: &Snapshot, model: OpMemoryModel<'_>) -> Option<Opportunity> {
    let has_addresses = model.addressing_model() == Some(AddressingModel::PhysicalStorageBuffer64);
    if !has_addresses || snapshot.instructions().any(uses_addresses) {
        return None;
    }

    let logical = Term::Literal(AddressingModel::Logical as u32);
    Some(
        Opportunity::set(model.position, OpMemoryModel::ADDRESSING_MODEL, logical)
            .variant("addressing"),
    )
}

fn uses_addresses(instruction: Instruction<'_>) -> bool {
    let physical = (OperandKind::StorageClass, StorageClass::PhysicalStorageBuffer as u32);

    matches!(instruction.op, Op::ConvertUToPtr | Op::ConvertPtrToU)
        || instruction.enumerants().any(|found| found == physical)
}

fn use_glsl_model(snapshot: &Snapshot, model: OpMemoryModel<'_>) -> Option<Opportunity> {
    if model.memory_model() != Some(MemoryModel::Vulkan)
        || snapshot
            .code()
            .any(|instruction| needs_vulkan_model(snapshot, instruction))
    {
        return None;
    }

    let mut edits = Vec::new();
    for declaration in snapshot.every::<OpCapability>() {
        if matches!(
            declaration.capability(),
            Some(Capability::VulkanMemoryModel | Capability::VulkanMemoryModelDeviceScope)
        ) {
            edits.push(Edit::Remove(declaration.position));
        }
    }

    let glsl = Term::Literal(MemoryModel::GLSL450 as u32);
    edits.push(Edit::set(model.position, OpMemoryModel::MEMORY_MODEL, glsl));
    Some(Opportunity::new(model.position, edits).variant("memory"))
}

/// Scopes and semantics are constants, which the grammar says nothing about.
fn needs_vulkan_model(snapshot: &Snapshot, instruction: Instruction<'_>) -> bool {
    let vulkan_semantics = MemorySemantics::OUTPUT_MEMORY
        | MemorySemantics::MAKE_AVAILABLE
        | MemorySemantics::MAKE_VISIBLE
        | MemorySemantics::VOLATILE;
    let is_vulkan_only = |value: u64| {
        value == Scope::QueueFamily as u64 || value & u64::from(vulkan_semantics.bits()) != 0
    };

    let synchronises = matches!(
        snapshot.behaviour(instruction).side_effect,
        SideEffect::Atomic | SideEffect::Barrier
    );
    let mut constants = instruction.operand_ids().filter_map(|id| snapshot.integer(id));

    synchronises && constants.any(is_vulkan_only)
        || snapshot.declares(Capability::CooperativeMatrixKHR)
}
