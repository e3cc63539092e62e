//! The features that single instructions need, after Vulkan's rules for SPIR-V at run time.

use rspirv::spirv::{ExecutionMode, Op, Scope, StorageClass};

use super::{DeviceNeeds, offsets};
use crate::ir::views::{
    AnyAtomicRead, AnyGroupBroadcast, AnyNumberType, AnyPointerType, AnySequenceType,
    ControlBarrier, MemoryBarrier, OpAtomicStore, OpExecutionMode, Operator, ReadClock,
};
use crate::ir::{Id, Instruction, Module, opcodes};
use crate::reflect::declarations::Declarations;

/// Without a `ClusterSize` it has a scope, a value and a distance.
const CLUSTERED_ROTATE_OPERANDS: usize = 4;

pub(super) fn note(
    needs: &mut DeviceNeeds,
    declarations: &Declarations<'_>,
    instruction: Instruction<'_>,
) {
    let module = declarations.module;

    if let Some(scope) = memory_scope(instruction).and_then(|id| scope(declarations, id)) {
        needs.uses_device_scope |= scope == Scope::Device;
    }

    match instruction.op {
        Op::TypeInt | Op::TypeFloat if width(module, instruction.id()) == Some(64) => {
            let is_float = instruction.op == Op::TypeFloat;
            needs.need(if is_float { "shaderFloat64" } else { "shaderInt64" }, "a 64-bit type");
        }
        Op::ExecutionMode | Op::ExecutionModeId => note_mode(needs, instruction),
        Op::ReadClockKHR => note_clock(needs, declarations, instruction),
        Op::TerminateInvocation => needs.need("shaderTerminateInvocation", "OpTerminateInvocation"),
        Op::ExtInstWithForwardRefsKHR => {
            needs.need("shaderRelaxedExtendedInstruction", "OpExtInstWithForwardRefsKHR");
        }
        Op::FmaKHR => {
            if let Some(bits) = width(module, instruction.type_id()) {
                needs.need(&format!("shaderFmaFloat{bits}"), "OpFmaKHR");
            }
        }
        op if opcodes::is_between(op, Op::BitFieldInsert, Op::BitCount) => {
            let base = Operator::of(instruction).and_then(|bits| module.type_of(bits.left()));
            if base.and_then(|id| width(module, id)).is_some_and(|bits| bits != 32) {
                needs.need("maintenance9", "a bit operation on other than 32 bits");
            }
        }
        op if is_subgroup_operation(op) => note_subgroup_operation(needs, module, instruction),
        op if opcodes::is_image_access(op) => offsets::note(needs, declarations, instruction),
        op if opcodes::is_atomic(op) => {
            if let Some(feature) = atomic_feature(module, instruction) {
                needs.need(&feature, "an atomic operation");
            }
        }
        _ => {}
    }
}

fn scope(declarations: &Declarations<'_>, id: Id) -> Option<Scope> {
    Scope::from_u32(declarations.integer(id)?)
}

fn memory_scope(instruction: Instruction<'_>) -> Option<Id> {
    (AnyAtomicRead::of(instruction).map(AnyAtomicRead::scope))
        .or_else(|| OpAtomicStore::of(instruction).map(OpAtomicStore::scope))
        .or_else(|| ControlBarrier::of(instruction).map(ControlBarrier::memory_scope))
        .or_else(|| MemoryBarrier::of(instruction).map(MemoryBarrier::memory_scope))
}

/// A number type, or the components of a vector type.
fn scalar(module: &Module, type_id: Id) -> Option<AnyNumberType<'_>> {
    let element = module.defined_by(type_id).map(AnySequenceType::element_type);
    module.defined_by(element.unwrap_or(type_id))
}

fn width(module: &Module, type_id: Id) -> Option<u32> {
    scalar(module, type_id).map(AnyNumberType::width)
}

fn note_mode(needs: &mut DeviceNeeds, instruction: Instruction<'_>) {
    use ExecutionMode::*;

    match OpExecutionMode::of(instruction).and_then(OpExecutionMode::mode) {
        Some(LocalSizeId) => needs.need("maintenance4", "LocalSizeId"),
        Some(MaximallyReconvergesKHR) => {
            needs.need("shaderMaximalReconvergence", "MaximallyReconvergesKHR");
        }
        Some(SubgroupUniformControlFlowKHR) => {
            needs.need("shaderSubgroupUniformControlFlow", "SubgroupUniformControlFlowKHR");
            needs.has_subgroup_operations = true;
        }
        Some(
            EarlyAndLateFragmentTestsAMD
            | StencilRefUnchangedFrontAMD
            | StencilRefGreaterFrontAMD
            | StencilRefLessFrontAMD
            | StencilRefUnchangedBackAMD
            | StencilRefGreaterBackAMD
            | StencilRefLessBackAMD,
        ) => needs.need("shaderEarlyAndLateFragmentTests", "an execution mode"),
        _ => {}
    }
}

fn note_clock(
    needs: &mut DeviceNeeds,
    declarations: &Declarations<'_>,
    instruction: Instruction<'_>,
) {
    match ReadClock::of(instruction).and_then(|clock| scope(declarations, clock.scope())) {
        Some(Scope::Device) => needs.need("shaderDeviceClock", "OpReadClockKHR"),
        _ => needs.need("shaderSubgroupClock", "OpReadClockKHR"),
    }
}

fn is_subgroup_operation(op: Op) -> bool {
    opcodes::is_between(op, Op::GroupNonUniformElect, Op::GroupNonUniformQuadSwap)
        || matches!(op, Op::GroupNonUniformRotateKHR | Op::GroupNonUniformPartitionEXT)
}

fn note_subgroup_operation(needs: &mut DeviceNeeds, module: &Module, operation: Instruction<'_>) {
    needs.has_subgroup_operations = true;
    needs.has_quad_operations |=
        matches!(operation.op, Op::GroupNonUniformQuadBroadcast | Op::GroupNonUniformQuadSwap);

    let is_extended = |number: AnyNumberType<'_>| match number.op {
        Op::TypeFloat => number.width() < 32,
        _ => number.width() != 32,
    };
    let mut numbers = operation
        .operand_ids()
        .filter_map(|id| scalar(module, module.type_of(id)?));
    if numbers.any(is_extended) {
        needs.need("shaderSubgroupExtendedTypes", "the type of a subgroup operation");
    }

    if let Some(broadcast) = AnyGroupBroadcast::of(operation)
        && !opcodes::is_constant(module.op_of(broadcast.invocation()))
    {
        needs.need("subgroupBroadcastDynamicId", "a broadcast from a computed invocation");
    }

    if operation.op == Op::GroupNonUniformRotateKHR
        && operation.operand_ids().count() == CLUSTERED_ROTATE_OPERANDS
    {
        needs.need("shaderSubgroupRotateClustered", "a rotation in clusters");
    }
}

/// Vulkan has one for each kind of memory, type and group of operations.
fn atomic_feature(module: &Module, atomic: Instruction<'_>) -> Option<String> {
    let (pointer, value_type) = match OpAtomicStore::of(atomic) {
        Some(store) => (store.pointer(), module.type_of(store.value())?),
        None => (AnyAtomicRead::of(atomic)?.pointer(), atomic.result_type()?),
    };

    let pointer_type = module.defined_by::<AnyPointerType>(module.type_of(pointer)?)?;
    let memory = match pointer_type.storage_class()? {
        StorageClass::Workgroup | StorageClass::TaskPayloadWorkgroupEXT => "Shared",
        StorageClass::Image => "Image",
        _ => "Buffer",
    };
    let operations = match atomic.op {
        Op::AtomicFAddEXT => "AtomicAdd",
        Op::AtomicFMinEXT | Op::AtomicFMaxEXT => "AtomicMinMax",
        _ => "Atomics",
    };

    let Some(number) = module.defined_by::<AnyNumberType>(value_type) else {
        return Some("shaderFloat16VectorAtomics".into());
    };
    match (number.op, number.width()) {
        (Op::TypeFloat, bits) => Some(format!("shader{memory}Float{bits}{operations}")),
        (_, 64) => Some(format!("shader{memory}Int64Atomics")),
        _ => None,
    }
}
