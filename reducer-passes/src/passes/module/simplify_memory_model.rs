//! Goes back to logical addressing and the GLSL memory model where nothing needs more.

use rspirv::spirv::{AddressingModel, Capability, MemoryModel, Op, StorageClass};

use crate::analysis::Snapshot;
use crate::edit::{Edit, Opportunity, Term};
use crate::ir::{Instruction, OperandKind, opcodes};

pub fn find(snapshot: &Snapshot) -> Vec<Opportunity> {
    let Some(model) = snapshot.all(Op::MemoryModel).next() else { return Vec::new() };
    let set = |word, value| Edit::SetWord { at: model.position, word, to: Term::Literal(value) };
    let mut all = Vec::new();
    let physical = (OperandKind::StorageClass, StorageClass::PhysicalStorageBuffer as u32);
    let uses_addresses = |i: Instruction<'_>| {
        i.enumerants().any(|found| found == physical)
            || matches!(i.op, Op::ConvertUToPtr | Op::ConvertPtrToU)
    };
    if model.word(1) == AddressingModel::PhysicalStorageBuffer64 as u32
        && !snapshot.instructions().any(uses_addresses)
    {
        all.push(
            Opportunity::new(model.position, [set(1, AddressingModel::Logical as u32)])
                .variant("addressing"),
        );
    }
    if model.word(2) == MemoryModel::Vulkan as u32
        && !snapshot.code().any(|i| needs_vulkan_model(snapshot, i))
    {
        let is_of_model = |i: &Instruction<'_>| {
            matches!(
                Capability::from_u32(i.word(1)),
                Some(Capability::VulkanMemoryModel | Capability::VulkanMemoryModelDeviceScope)
            )
        };
        let capabilities = snapshot
            .all(Op::Capability)
            .filter(is_of_model)
            .map(|capability| Edit::Remove(capability.position));
        all.push(
            Opportunity::new(
                model.position,
                capabilities.chain([set(2, MemoryModel::GLSL450 as u32)]),
            )
            .variant("memory"),
        );
    }
    all
}

/// Scopes and semantics are constants, which the grammar says nothing about.
fn needs_vulkan_model(snapshot: &Snapshot, instruction: Instruction<'_>) -> bool {
    const QUEUE_FAMILY: u64 = 5;
    const VULKAN_SEMANTICS: u64 = 0xf000;
    let synchronises = opcodes::is_atomic(instruction.op)
        || matches!(instruction.op, Op::ControlBarrier | Op::MemoryBarrier);
    let mut constants = instruction.operands().filter_map(|(_, id)| snapshot.integer(id));
    synchronises && constants.any(|value| value == QUEUE_FAMILY || value & VULKAN_SEMANTICS != 0)
        || snapshot.declares(Capability::CooperativeMatrixKHR)
}
