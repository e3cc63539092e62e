//! Which operands may be given another value of the same type.

use rspirv::spirv::{Decoration, ExecutionModel, ImageOperands, MemorySemantics, Op, Scope};

use super::indexing;
use super::uses::Use;
use crate::analysis::snapshot::Snapshot;
use crate::ir::views::{
    AnyAccessChain, AnyAtomicRead, AnyAtomicUpdate, AnyGroupArithmetic, AnyGroupBroadcast,
    AnyGroupShuffle, AnyGroupVote, AnyImageRead, AnyTraceRay, ControlBarrier, InstructionView,
    MemoryBarrier, OpAtomicCompareExchange, OpAtomicStore, OpImageTexelPointer, OpImageWrite,
    OpStore,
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
        Op::ImageTexelPointer => word == OpImageTexelPointer::COORDINATE,
        Op::ImageQueryLod | Op::ImageQuerySizeLod => true,
        // The static rules know nothing of rays.
        Op::ReportIntersectionKHR => !snapshot.policy().keep_defined,
        op if AnyTraceRay::accepts(op) => {
            ![AnyTraceRay::FLAGS, AnyTraceRay::PAYLOAD].contains(&word)
                && !snapshot.policy().keep_defined
        }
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
        op if AnyGroupBroadcast::accepts(op) => word == AnyGroupBroadcast::VALUE,
        op if AnyGroupShuffle::accepts(op) => word == AnyGroupShuffle::VALUE,
        Op::GroupNonUniformQuadSwap => word == AnyGroupShuffle::VALUE,
        op if AnyGroupArithmetic::accepts(op) => word == AnyGroupArithmetic::VALUE,
        op => opcodes::is_arithmetic(op) || opcodes::is_derivative(op),
    }
}

/// Whether the integer constant that is used here may become this one.
pub fn takes_integer(snapshot: &Snapshot, found @ Use { user, word }: Use<'_>, value: u64) -> bool {
    /// Every subgroup has this many invocations, and so has a quad.
    const FEWEST_LANES: u64 = 4;

    // The static rules know nothing of scopes, semantics, lanes or rays.
    let may_change_scopes = !snapshot.policy().keep_defined;
    let names_lane = AnyGroupBroadcast::accepts(user.op) && word == AnyGroupBroadcast::INVOCATION
        || AnyGroupShuffle::accepts(user.op) && word == AnyGroupShuffle::INVOCATION;
    let clears_ray_flags =
        AnyTraceRay::accepts(user.op) && word == AnyTraceRay::FLAGS && value == 0;
    let (scope, semantics) = match user.op {
        Op::ControlBarrier => (ControlBarrier::MEMORY_SCOPE, Some(ControlBarrier::SEMANTICS)),
        // Vulkan allows it no relaxed semantics.
        Op::MemoryBarrier => (MemoryBarrier::MEMORY_SCOPE, None),
        // Its two semantics must agree.
        Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => (AnyAtomicRead::SCOPE, None),
        Op::AtomicStore => (OpAtomicStore::SCOPE, Some(OpAtomicStore::SEMANTICS)),
        op if AnyAtomicRead::accepts(op) => (AnyAtomicRead::SCOPE, Some(AnyAtomicRead::SEMANTICS)),
        _ => {
            return takes_any_constant(snapshot, found)
                || (names_lane && value < FEWEST_LANES || clears_ray_flags) && may_change_scopes;
        }
    };

    let is_allowed =
        word == scope && value == Scope::Workgroup as u64 && has_only_workgroups(snapshot)
            || Some(word) == semantics && value == MemorySemantics::RELAXED.bits().into();
    takes_any_constant(snapshot, found) || is_allowed && may_change_scopes
}

fn has_only_workgroups(snapshot: &Snapshot) -> bool {
    let mut models = snapshot.entry_points().map(|entry_point| entry_point.execution_model());
    models.all(|model| matches!(model, Some(ExecutionModel::GLCompute | ExecutionModel::Kernel)))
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
