//! What a module asks of a device.

use rspirv::spirv::{Capability, ExecutionMode, Op, StorageClass};

use crate::ir::views::{OpAtomicStore, OpCapability, OpExecutionMode, OpTypePointer, OpVariable};
use crate::ir::{Instruction, Module, Version};

#[derive(Clone, Debug)]
pub struct DeviceNeeds {
    pub version: Version,
    /// A capability that is newer than the grammar is its number.
    pub capabilities: Vec<Result<Capability, u32>>,
    pub extensions: Vec<String>,
    /// A workgroup size is given by ids.
    pub local_size_id: bool,
    pub initialised_workgroup_memory: bool,
    /// Plain atomics on floats, which no capability declares.
    pub float_atomics: bool,
    /// It may follow pointers that it finds in buffers.
    pub physical_pointers: bool,
}

impl DeviceNeeds {
    pub fn of(module: &Module) -> Self {
        let known_or_number =
            |declared: OpCapability<'_>| declared.capability().ok_or(declared.number());
        let is_size_by_ids =
            |mode: OpExecutionMode<'_>| mode.mode() == Some(ExecutionMode::LocalSizeId);
        let is_initialised_workgroup = |variable: OpVariable<'_>| {
            variable.storage_class() == Some(StorageClass::Workgroup)
                && variable.initializer().is_some()
        };
        let is_physical = |pointer: OpTypePointer<'_>| {
            pointer.storage_class() == Some(StorageClass::PhysicalStorageBuffer)
        };

        Self {
            version: module.version(),
            capabilities: module.every().map(known_or_number).collect(),
            extensions: module.all(Op::Extension).map(Instruction::text_lossy).collect(),
            local_size_id: module.every().any(is_size_by_ids),
            initialised_workgroup_memory: module.every().any(is_initialised_workgroup),
            float_atomics: module
                .instructions()
                .any(|instruction| is_plain_float_atomic(module, instruction)),
            physical_pointers: module.every().any(is_physical),
        }
    }
}

fn is_plain_float_atomic(module: &Module, instruction: Instruction<'_>) -> bool {
    let of_type = match instruction.op {
        Op::AtomicLoad | Op::AtomicExchange => instruction.result_type(),
        _ => OpAtomicStore::of(instruction).and_then(|store| module.type_of(store.value())),
    };
    of_type.is_some_and(|id| module.op_of(id) == Op::TypeFloat)
}
