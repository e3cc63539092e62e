//! Variables, loads, stores and access chains.

use rspirv::spirv::{Decoration, Op, StorageClass};

use super::typed::Typed;
use crate::analysis::Scalar;
use crate::ir::{Id, opcodes};

impl Typed<'_> {
    pub fn memory(self) -> Option<bool> {
        let (snapshot, instruction) = (self.snapshot, self.instruction);
        let pointee = |word| snapshot.pointee(self.type_at(word)?);
        let class = |word| snapshot.storage_of(instruction.word(word));
        Some(match instruction.op {
            Op::Variable => {
                let (held, is_local) = (pointee(2)?, class(2)? == StorageClass::Function);
                let is_initial = |&value: &Id| {
                    snapshot.type_of(value) == Some(held)
                        && snapshot.op_of(value) != Op::Undef
                        && snapshot
                            .position_of(value)
                            .is_some_and(|at| snapshot.layout().is_global(at))
                };
                class(2)? as u32 == instruction.word(3)
                    && is_local != snapshot.layout().is_global(instruction.position)
                    && !(is_local && snapshot.facts(held).has_runtime_array)
                    && instruction.words_from(4).iter().all(is_initial)
            }
            Op::Load => {
                pointee(3)? == self.result_type()
                    && !snapshot.facts(self.result_type()).has_runtime_array
            }
            Op::Store => pointee(1)? == self.type_at(2)? && self.is_writable(1),
            Op::CopyMemory => pointee(1)? == pointee(2)? && self.is_writable(1),
            Op::ArrayLength => {
                let (structure, member) = (pointee(3)?, u64::from(instruction.word(4)));
                let is_runtime = snapshot
                    .part(structure, Some(member))
                    .is_some_and(|part| snapshot.op_of(part) == Op::TypeRuntimeArray);
                snapshot.op_of(structure) == Op::TypeStruct
                    && is_runtime
                    && self.result()? == (Scalar::UINT, 1)
            }
            op if opcodes::is_access_chain(op) || opcodes::is_pointer_access_chain(op) => {
                let has_stride =
                    || snapshot.is_decorated(self.type_at(3).unwrap_or(0), Decoration::ArrayStride);
                let needs_stride = opcodes::is_pointer_access_chain(op)
                    && matches!(
                        class(3)?,
                        StorageClass::StorageBuffer
                            | StorageClass::PhysicalStorageBuffer
                            | StorageClass::Uniform
                            | StorageClass::PushConstant
                    );
                class(2)? == class(3)?
                    && self.indexed_type()? == Some(pointee(2)?)
                    && (!needs_stride || has_stride())
            }
            _ => return None,
        })
    }

    fn is_writable(self, word: usize) -> bool {
        let (snapshot, pointer) = (self.snapshot, self.instruction.word(word));
        match snapshot.storage_of(pointer) {
            Some(
                StorageClass::Input | StorageClass::UniformConstant | StorageClass::PushConstant,
            ) => false,
            Some(StorageClass::Uniform) => {
                let held =
                    snapshot.root_of(pointer).and_then(|root| snapshot.pointee(root.word(1)));
                held.is_some_and(|held| {
                    !snapshot.is_decorated(snapshot.without_arrays(held), Decoration::Block)
                })
            }
            _ => true,
        }
    }
}
