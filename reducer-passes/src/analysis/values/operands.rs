//! Which operands may be given another value of the same type.

use rspirv::spirv::{Decoration, ImageOperands, Op};

use super::indexing;
use super::uses::Use;
use crate::analysis::snapshot::Snapshot;
use crate::ir::views::{
    AnyAccessChain, AnyAtomicUpdate, AnyGroupArithmetic, AnyGroupVote, AnyImageRead,
    InstructionView, OpAtomicCompareExchange, OpAtomicStore, OpImageWrite, OpStore,
};
use crate::ir::{ExtendedSet, Instruction, OperandKind, WordIndex, opcodes};

/// An operand that is computed at run time, so that any other value will do there.
#[derive(Clone, Copy)]
pub struct ComputedOperand<'a> {
    pub user: Instruction<'a>,
    pub word: WordIndex,
    pub value: Instruction<'a>,
}

pub fn all_computed(snapshot: &Snapshot) -> impl Iterator<Item = ComputedOperand<'_>> {
    snapshot
        .blocks()
        .indices()
        .flat_map(|block| snapshot.instructions_of(block))
        .filter(|&user| !snapshot.is_non_semantic(user))
        .flat_map(|user| computed_in(snapshot, user))
}

fn computed_in<'a>(
    snapshot: &'a Snapshot,
    user: Instruction<'a>,
) -> impl Iterator<Item = ComputedOperand<'a>> {
    user.operands().filter_map(move |(word, id)| {
        let value = snapshot.definition(id)?;
        let is_computed = value.op != Op::Function
            && value.result_type().is_some()
            && !snapshot.is_global(value.position);

        is_computed.then_some(ComputedOperand { user, word, value })
    })
}

/// Whether the constant that is used here may become any other constant. Scopes, struct indices,
/// array lengths and the like may not, so only operands known to be plain data qualify.
pub fn takes_any_constant(snapshot: &Snapshot, Use { user, word }: Use<'_>) -> bool {
    match user.op {
        Op::Phi
        | Op::FunctionCall
        | Op::ReturnValue
        | Op::BranchConditional
        | Op::Switch
        | Op::Variable => true,
        Op::Store => word == OpStore::OBJECT,
        Op::ImageWrite => matches!(word, OpImageWrite::COORDINATE | OpImageWrite::TEXEL),
        Op::ConstantComposite => !snapshot.is_decorated(user.id(), Decoration::BuiltIn),
        Op::ExtInst => {
            matches!(snapshot.extended_set(user), Some(ExtendedSet::Glsl | ExtendedSet::OpenCl))
        }
        Op::AtomicStore => word == OpAtomicStore::VALUE,
        Op::AtomicCompareExchange => {
            matches!(word, OpAtomicCompareExchange::VALUE | OpAtomicCompareExchange::COMPARATOR)
        }
        op if AnyAtomicUpdate::accepts(op) => word == AnyAtomicUpdate::VALUE,
        op if AnyAccessChain::accepts(op) => !selects_member(snapshot, user, word),
        op if AnyImageRead::accepts(op) => {
            word == AnyImageRead::COORDINATE || is_plain_image_operand(user, word)
        }
        op if AnyGroupVote::accepts(op) => word == AnyGroupVote::VALUE,
        op if AnyGroupArithmetic::accepts(op) => word == AnyGroupArithmetic::VALUE,
        op => opcodes::is_arithmetic(op) || opcodes::is_derivative(op),
    }
}

fn selects_member(snapshot: &Snapshot, chain: Instruction<'_>, word: WordIndex) -> bool {
    indexing::steps(snapshot, chain)
        .any(|step| step.word == word && snapshot.op_of(step.composite) == Op::TypeStruct)
}

fn is_plain_image_operand(access: Instruction<'_>, word: WordIndex) -> bool {
    let take_scopes = ImageOperands::MAKE_TEXEL_AVAILABLE | ImageOperands::MAKE_TEXEL_VISIBLE;
    let Some(mask) = access.find_enumerant(OperandKind::ImageOperands) else { return false };

    word > mask && access.word(mask) & take_scopes.bits() == 0
}
