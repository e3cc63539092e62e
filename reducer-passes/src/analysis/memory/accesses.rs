//! What instructions do with pointers.

use rspirv::spirv::{GlslStd450Op, Op};

use crate::analysis::snapshot::Snapshot;
use crate::ir::views::{
    AnyAccessChain, InstructionView, OpCopyMemory, OpCopyObject, OpExtInst, OpLoad, OpStore,
};
use crate::ir::{ExtendedSet, Id, Instruction, Role, WordIndex};

/// What an instruction does with the pointer in one of its words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PointerUse {
    Read,
    Write,
    /// May read, and may write.
    Update,
    /// The result points into the same object.
    Derive,
    Describe,
    /// Stored, cast, selected, returned, or handed to an instruction that is not understood.
    Escape,
}

impl PointerUse {
    pub fn reads(self) -> bool {
        matches!(self, Self::Read | Self::Update)
    }

    pub fn writes(self) -> bool {
        matches!(self, Self::Write | Self::Update)
    }
}

impl Snapshot {
    pub fn pointer_use(&self, user: Instruction<'_>, word: WordIndex) -> PointerUse {
        let has_output =
            || matches!(self.glsl_op(user), Some(GlslStd450Op::Modf | GlslStd450Op::Frexp));
        let is_glsl = || self.extended_set(user) == Some(ExtendedSet::Glsl);

        match (user.op, word) {
            _ if user.role(word) != Role::Id => PointerUse::Escape,
            (Op::Load, OpLoad::POINTER) | (Op::CopyMemory, OpCopyMemory::SOURCE) => {
                PointerUse::Read
            }
            (Op::Store, OpStore::POINTER) | (Op::CopyMemory, OpCopyMemory::TARGET) => {
                PointerUse::Write
            }
            (Op::FunctionCall | Op::LifetimeStart | Op::LifetimeStop, _) => PointerUse::Update,
            (Op::ExtInst, _) if has_output() => PointerUse::Update,
            (Op::ExtInst, OpExtInst::ARGUMENTS) if is_glsl() => PointerUse::Read,
            (Op::CopyObject, OpCopyObject::OPERAND) => PointerUse::Derive,
            (op, AnyAccessChain::BASE) if AnyAccessChain::accepts(op) => PointerUse::Derive,
            (Op::ArrayLength, _) => PointerUse::Describe,
            _ if self.is_non_semantic(user) => PointerUse::Describe,
            _ => PointerUse::Escape,
        }
    }

    /// The pointers through which the instruction reads or writes.
    pub fn accesses<'a>(&'a self, user: Instruction<'a>) -> impl Iterator<Item = (Id, PointerUse)> {
        user.operands()
            .filter(|&(_, id)| self.storage_of(id).is_some())
            .map(move |(word, id)| (id, self.pointer_use(user, word)))
            .filter(|(_, action)| action.reads() || action.writes())
    }
}
