//! What a module asks of a device.

use rspirv::spirv::{Capability, ExecutionMode, Op, StorageClass};

use crate::ir::{Module, Version, opcodes};

#[derive(Clone, Debug)]
pub struct Requirements {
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

impl Requirements {
    pub fn of(module: &Module) -> Self {
        let capabilities = module.all(Op::Capability).map(|declared| declared.word(1));
        let extensions = module.all(Op::Extension).map(|declared| declared.text());
        Self {
            version: module.version(),
            capabilities: capabilities.map(|n| Capability::from_u32(n).ok_or(n)).collect(),
            extensions: extensions.map(|name| String::from_utf8_lossy(&name).into()).collect(),
            local_size_id: module.instructions().any(|mode| {
                opcodes::is_execution_mode(mode.op)
                    && mode.word(2) == ExecutionMode::LocalSizeId as u32
            }),
            initialised_workgroup_memory: module.all(Op::Variable).any(|variable| {
                variable.word(3) == StorageClass::Workgroup as u32 && variable.word(4) != 0
            }),
            float_atomics: module.instructions().any(|atomic| {
                let of_type = atomic.result_type().or_else(|| module.type_of(atomic.word(4)));
                matches!(atomic.op, Op::AtomicLoad | Op::AtomicStore | Op::AtomicExchange)
                    && of_type.is_some_and(|id| module.op_of(id) == Op::TypeFloat)
            }),
            physical_pointers: module
                .all(Op::TypePointer)
                .any(|pointer| pointer.word(2) == StorageClass::PhysicalStorageBuffer as u32),
        }
    }
}
