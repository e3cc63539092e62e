//! Families of opcodes.

use rspirv::spirv::Op;

use super::grammar;

fn name_starts_with(op: Op, prefix: &str) -> bool {
    grammar::core(op as u32).is_some_and(|entry| entry.opname.starts_with(prefix))
}

/// Whether the opcode lies in this stretch of the specification's numbering.
pub fn is_between(op: Op, first: Op, last: Op) -> bool {
    (first as u32..=last as u32).contains(&(op as u32))
}

/// The opcode came with an extension. rspirv's own classes miss these, but their names tell.
pub fn is_vendor(op: Op) -> bool {
    op as u32 >= 4096
}

pub fn is_type(op: Op) -> bool {
    op.is_type() || is_vendor(op) && name_starts_with(op, "Type")
}

/// Constants and specialisation constants.
pub fn is_constant(op: Op) -> bool {
    op.is_constant() || is_vendor(op) && name_starts_with(op, "Constant") || is_spec_constant(op)
}

/// A constant that specialisation cannot change.
pub fn is_fixed_constant(op: Op) -> bool {
    is_constant(op) && !is_spec_constant(op)
}

pub fn is_spec_constant(op: Op) -> bool {
    is_between(op, Op::SpecConstantTrue, Op::SpecConstantOp)
        || is_vendor(op) && name_starts_with(op, "SpecConstant")
}

pub fn is_composite_type(op: Op) -> bool {
    matches!(
        op,
        Op::TypeVector | Op::TypeMatrix | Op::TypeArray | Op::TypeRuntimeArray | Op::TypeStruct
    )
}

pub fn is_variable(op: Op) -> bool {
    matches!(op, Op::Variable | Op::UntypedVariableKHR)
}

pub fn is_branch(op: Op) -> bool {
    matches!(op, Op::Branch | Op::BranchConditional | Op::Switch)
}

pub fn is_terminator(op: Op) -> bool {
    rspirv::grammar::reflect::is_block_terminator(op)
}

pub fn is_return(op: Op) -> bool {
    matches!(op, Op::Return | Op::ReturnValue)
}

pub fn is_merge(op: Op) -> bool {
    matches!(op, Op::SelectionMerge | Op::LoopMerge)
}

pub fn is_line(op: Op) -> bool {
    matches!(op, Op::Line | Op::NoLine)
}

/// The frame of functions and blocks, which is never deleted one instruction at a time.
pub fn is_structural(op: Op) -> bool {
    matches!(op, Op::Function | Op::FunctionParameter | Op::FunctionEnd | Op::Label)
        || is_merge(op)
        || is_terminator(op)
}

/// Says where the module came from.
pub fn is_source_information(op: Op) -> bool {
    matches!(op, Op::Source | Op::SourceContinued | Op::SourceExtension | Op::ModuleProcessed)
}

pub fn is_name(op: Op) -> bool {
    matches!(op, Op::Name | Op::MemberName)
}

/// Decorates an id as a whole.
pub fn is_id_decoration(op: Op) -> bool {
    matches!(op, Op::Decorate | Op::DecorateId | Op::DecorateString)
}

pub fn is_member_decoration(op: Op) -> bool {
    matches!(op, Op::MemberDecorate | Op::MemberDecorateString | Op::MemberDecorateIdEXT)
}

pub fn is_execution_mode(op: Op) -> bool {
    matches!(op, Op::ExecutionMode | Op::ExecutionModeId)
}

/// Says something about one id, and goes when that id goes.
pub fn is_attachment(op: Op) -> bool {
    is_name(op) || is_id_decoration(op) || is_member_decoration(op) || is_execution_mode(op)
}

pub fn is_access_chain(op: Op) -> bool {
    matches!(op, Op::AccessChain | Op::InBoundsAccessChain)
}

/// An access chain that steps over whole objects before it indexes into one.
pub fn is_pointer_access_chain(op: Op) -> bool {
    matches!(op, Op::PtrAccessChain | Op::InBoundsPtrAccessChain)
}

pub fn is_any_access_chain(op: Op) -> bool {
    is_access_chain(op) || is_pointer_access_chain(op)
}

/// Samples, fetches, gathers, reads or writes texels.
pub fn is_image_access(op: Op) -> bool {
    is_between(op, Op::ImageSampleImplicitLod, Op::ImageWrite)
        || is_between(op, Op::ImageSparseSampleImplicitLod, Op::ImageSparseDrefGather)
        || op == Op::ImageSparseRead
}

pub fn has_explicit_lod(op: Op) -> bool {
    grammar::core(op as u32).is_some_and(|entry| entry.opname.ends_with("ExplicitLod"))
}

pub fn is_atomic(op: Op) -> bool {
    op as u32 >= Op::AtomicLoad as u32 && name_starts_with(op, "Atomic")
}

/// An atomic instruction that combines what a pointer holds with one value.
pub fn is_atomic_update(op: Op) -> bool {
    is_between(op, Op::AtomicIAdd, Op::AtomicXor)
        || matches!(
            op,
            Op::AtomicExchange | Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT
        )
}

/// A conversion, or an arithmetic, logical, bitwise or derivative instruction: all its operands
/// are values.
pub fn is_operator(op: Op) -> bool {
    is_between(op, Op::ConvertFToU, Op::FwidthCoarse) && op != Op::GenericCastToPtrExplicit
}

/// Computes its result from its operands alone: no memory, no other invocation, no effect.
pub fn is_arithmetic(op: Op) -> bool {
    is_between(op, Op::VectorExtractDynamic, Op::Transpose)
        || is_between(op, Op::ConvertFToU, Op::BitCount)
        || matches!(op, Op::CopyLogical | Op::SDot | Op::UDot | Op::SUDot)
}

pub fn is_derivative(op: Op) -> bool {
    is_between(op, Op::DPdx, Op::FwidthCoarse)
}

/// A derivative, or an image instruction that takes some implicitly.
pub fn takes_derivatives(op: Op) -> bool {
    is_derivative(op)
        || matches!(
            op,
            Op::ImageSampleImplicitLod
                | Op::ImageSampleDrefImplicitLod
                | Op::ImageSampleProjImplicitLod
                | Op::ImageSampleProjDrefImplicitLod
                | Op::ImageQueryLod
                | Op::ImageSparseSampleImplicitLod
                | Op::ImageSparseSampleDrefImplicitLod
        )
}

/// Invocations have to run it together: a barrier, a derivative or a subgroup operation.
pub fn is_convergent(op: Op) -> bool {
    op == Op::ControlBarrier
        || takes_derivatives(op)
        || is_between(op, Op::GroupAll, Op::GroupSMax)
        || is_between(op, Op::GroupNonUniformElect, Op::GroupNonUniformQuadSwap)
        || is_between(op, Op::SubgroupBallotKHR, Op::SubgroupReadInvocationKHR)
}
