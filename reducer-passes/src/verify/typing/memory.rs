//! Variables, loads, stores and access chains.

use rspirv::spirv::{Decoration, Op, StorageClass};

use super::checker::TypeChecker;
use crate::analysis::values::Components;
use crate::ir::Id;
use crate::ir::views::{
    AnyAccessChain, InstructionView, OpArrayLength, OpCopyMemory, OpLoad, OpPtrAccessChain,
    OpStore, OpTypeStruct, OpVariable,
};
use crate::semantics::Scalar;

impl TypeChecker<'_> {
    pub(super) fn variable(self, variable: OpVariable<'_>) -> Option<bool> {
        let snapshot = self.snapshot;
        let contents = snapshot.pointee_of(variable.id())?;
        let class = snapshot.storage_of(variable.id())?;

        let is_placed_right = if class == StorageClass::Function {
            !snapshot.is_global(variable.position)
                && !snapshot.type_properties(contents).has_runtime_array
        } else {
            snapshot.is_global(variable.position)
        };
        let can_initialise = |id| {
            snapshot.definition(id).is_some_and(|value| {
                value.result_type() == Some(contents)
                    && value.op != Op::Undef
                    && snapshot.is_global(value.position)
            })
        };

        Some(
            variable.storage_class() == Some(class)
                && is_placed_right
                && variable.initializer().is_none_or(can_initialise),
        )
    }

    pub(super) fn load(self, load: OpLoad<'_>) -> Option<bool> {
        let contents = self.snapshot.pointee_of(load.pointer())?;
        Some(
            contents == load.type_id()
                && !self.snapshot.type_properties(contents).has_runtime_array,
        )
    }

    pub(super) fn store(self, store: OpStore<'_>) -> Option<bool> {
        let contents = self.snapshot.pointee_of(store.pointer())?;
        Some(self.has_type(store.object(), contents)? && self.is_writable(store.pointer()))
    }

    pub(super) fn copy_memory(self, copy: OpCopyMemory<'_>) -> Option<bool> {
        let have_one_type =
            self.snapshot.pointee_of(copy.target())? == self.snapshot.pointee_of(copy.source())?;
        Some(have_one_type && self.is_writable(copy.target()))
    }

    pub(super) fn array_length(self, length: OpArrayLength<'_>) -> Option<bool> {
        let snapshot = self.snapshot;
        let structure =
            snapshot.defined_by::<OpTypeStruct>(snapshot.pointee_of(length.structure())?);

        let member =
            structure.and_then(|structure| structure.members().get(length.member() as usize));
        let is_runtime_array =
            member.is_some_and(|member| snapshot.op_of(member) == Op::TypeRuntimeArray);
        Some(is_runtime_array && self.result(*length)? == Components::one(Scalar::UINT))
    }

    pub(super) fn access_chain(self, chain: AnyAccessChain<'_>) -> Option<bool> {
        use StorageClass::{PhysicalStorageBuffer, PushConstant, StorageBuffer, Uniform};

        let snapshot = self.snapshot;
        let class = snapshot.storage_of(chain.base())?;
        if snapshot.storage_of(chain.id())? != class {
            return Some(false);
        }

        let needs_stride = OpPtrAccessChain::accepts(chain.op)
            && matches!(class, StorageBuffer | PhysicalStorageBuffer | Uniform | PushConstant);
        let lacks_stride = needs_stride
            && !snapshot.is_decorated(snapshot.type_of(chain.base())?, Decoration::ArrayStride);

        let part = snapshot.pointee(chain.type_id())?;
        Some(self.indices_lead_to(*chain, Some(part))? && !lacks_stride)
    }

    fn is_writable(self, pointer: Id) -> bool {
        let snapshot = self.snapshot;

        match snapshot.storage_of(pointer) {
            Some(
                StorageClass::Input | StorageClass::UniformConstant | StorageClass::PushConstant,
            ) => false,
            Some(StorageClass::Uniform) => {
                let buffer = snapshot
                    .root_of(pointer)
                    .and_then(|root| snapshot.pointee(root.type_id()));
                buffer.is_some_and(|buffer| {
                    !snapshot.is_decorated(snapshot.without_arrays(buffer), Decoration::Block)
                })
            }
            _ => true,
        }
    }
}
