//! Which operands may be given another value of the same type.

use rspirv::spirv::{Decoration, Op};

use crate::analysis::{Snapshot, indexing};
use crate::ir::{ExtendedSet, Instruction, OperandKind, opcodes};

/// Every operand that is computed at run time, so that any other value will do there: the user, the
/// word index and the definition.
pub fn all_computed(
    snapshot: &Snapshot,
) -> impl Iterator<Item = (Instruction<'_>, usize, Instruction<'_>)> {
    let in_blocks = snapshot.blocks().iter().flat_map(|block| snapshot.range(block.span.clone()));
    in_blocks.filter(|&user| !snapshot.is_descriptive(user)).flat_map(move |user| {
        let operands = user
            .operands()
            .filter_map(move |(word, id)| Some((user, word, snapshot.definition(id)?)));
        operands.filter(|(.., value)| {
            value.op != Op::Function
                && value.result_type().is_some()
                && !snapshot.layout().is_global(value.position)
        })
    })
}

/// Whether the constant at this word may become any other constant. Scopes, struct indices, array
/// lengths and the like may not, so only operands known to be plain data qualify.
pub fn takes_any_constant(snapshot: &Snapshot, user: Instruction<'_>, word: usize) -> bool {
    let within = |first: Op, last: Op| opcodes::is_between(user.op, first, last);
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
        op if opcodes::is_image_access(op) => {
            // `MakeTexelAvailable` and `MakeTexelVisible` take scopes.
            let mask = user.index_of(OperandKind::ImageOperands);
            word == 4 || mask.is_some_and(|at| word > at && user.word(at) & 0x300 == 0)
        }
        _ if within(Op::GroupNonUniformAll, Op::GroupNonUniformBallot) => word == 4,
        _ if within(Op::GroupNonUniformIAdd, Op::GroupNonUniformLogicalXor) => word == 5,
        op => opcodes::is_arithmetic(op) || within(Op::DPdx, Op::FwidthCoarse),
    }
}

/// The word is the divisor of a division or remainder, so zero is a poor value for it.
pub fn is_divisor(user: Instruction<'_>, word: usize) -> bool {
    word == 4 && opcodes::is_between(user.op, Op::UDiv, Op::FMod)
}
