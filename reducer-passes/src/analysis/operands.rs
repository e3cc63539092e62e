//! Which operands may be given another value of the same type.

use rspirv::spirv::{Decoration, Op};

use super::{Snapshot, indexing};
use crate::ir::{ExtendedSet, Id, Instruction, opcodes};

/// The operands that are computed at run time: word index and id. Any other value will do there.
pub fn computed<'a>(
    snapshot: &'a Snapshot,
    user: Instruction<'a>,
) -> impl Iterator<Item = (usize, Id)> + 'a {
    let is_computed = move |id| {
        snapshot.definition(id).is_some_and(|definition| {
            definition.op != Op::Function
                && definition.result_type().is_some()
                && !snapshot.layout().is_global(definition.position)
        })
    };
    user.operands().filter(move |&(_, id)| is_computed(id) && !snapshot.is_descriptive(user))
}

/// Whether the constant at this word may become any other constant. Scopes, struct indices, array
/// lengths and the like may not, so only operands known to be plain data qualify.
pub fn takes_any_constant(snapshot: &Snapshot, user: Instruction<'_>, word: usize) -> bool {
    let within = |first: Op, last: Op| (first as u32..=last as u32).contains(&user.opcode());
    match user.op {
        Op::Phi | Op::FunctionCall | Op::ReturnValue | Op::BranchConditional | Op::Switch => true,
        Op::Variable => true,
        Op::Store => word == 2,
        Op::ImageWrite => word == 2 || word == 3,
        Op::ConstantComposite => !snapshot.is_decorated(user.word(2), Decoration::BuiltIn),
        Op::ExtInst => {
            matches!(snapshot.extended_set(user), Some(ExtendedSet::Glsl | ExtendedSet::OpenCl))
        }
        Op::AtomicStore => word == 4,
        Op::AtomicCompareExchange => word >= 7,
        op if opcodes::is_atomic(op) => word == 6,
        op if opcodes::is_access_chain(op) || opcodes::is_pointer_access_chain(op) => {
            !indexing::steps(snapshot, user)
                .any(|step| step.word == word && snapshot.op_of(step.composite) == Op::TypeStruct)
        }
        _ if within(Op::ImageSampleImplicitLod, Op::ImageRead) => word == 4,
        _ if within(Op::ImageSparseSampleImplicitLod, Op::ImageSparseDrefGather) => word == 4,
        _ if within(Op::GroupNonUniformAll, Op::GroupNonUniformBallot) => word == 4,
        _ if within(Op::GroupNonUniformIAdd, Op::GroupNonUniformLogicalXor) => word == 5,
        op => opcodes::is_arithmetic(op) || within(Op::DPdx, Op::FwidthCoarse),
    }
}

/// The word is the divisor of a division or remainder, so zero is a poor value for it.
pub fn is_divisor(user: Instruction<'_>, word: usize) -> bool {
    word == 4 && (Op::UDiv as u32..=Op::FMod as u32).contains(&user.opcode())
}
