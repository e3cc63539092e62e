//! What the grammar says about the value of an enumerant or mask.

use rspirv::dr::Operand;
use rspirv::grammar::OperandKind;
use rspirv::spirv;

use super::grammar::Enablers;

macro_rules! operand_kinds {
    (masks: $($mask:ident)*; values: $($value:ident)*;) => {
        fn is_mask(kind: OperandKind) -> bool {
            matches!(kind, $(OperandKind::$mask)|*)
        }

        pub(super) fn is_enumerated(kind: OperandKind) -> bool {
            is_mask(kind) || matches!(kind, $(OperandKind::$value)|*)
        }

        fn typed(kind: OperandKind, word: u32) -> Option<Operand> {
            match kind {
                $(OperandKind::$mask => spirv::$mask::from_bits(word).map(Operand::$mask),)*
                $(OperandKind::$value => spirv::$value::from_u32(word).map(Operand::$value),)*
                _ => None,
            }
        }
    };
}

operand_kinds! {
    masks: ImageOperands FPFastMathMode SelectionControl LoopControl FunctionControl
        MemorySemantics MemoryAccess KernelProfilingInfo RayFlags FragmentShadingRate
        RawAccessChainOperands CooperativeMatrixOperands CooperativeMatrixReduce
        TensorAddressingOperands MatrixMultiplyAccumulateOperands TensorOperands;
    values: SourceLanguage ExecutionModel AddressingModel MemoryModel ExecutionMode StorageClass
        Dim SamplerAddressingMode SamplerFilterMode ImageFormat ImageChannelOrder
        ImageChannelDataType FPRoundingMode FPDenormMode QuantizationModes FPOperationMode
        OverflowModes LinkageType AccessQualifier HostAccessQualifier FunctionParameterAttribute
        Decoration BuiltIn Scope GroupOperation KernelEnqueueFlags Capability RayQueryIntersection
        RayQueryCommittedIntersectionType RayQueryCandidateIntersectionType PackedVectorFormat
        CooperativeMatrixLayout CooperativeMatrixUse TensorClampMode InitializationModeQualifier
        LoadCacheControl StoreCacheControl NamedMaximumNumberOfRegisters FPEncoding
        CooperativeVectorMatrixLayout ComponentType;
}

/// Each set bit of a mask, lowest first.
pub fn set_bits(mask: u32) -> impl Iterator<Item = u32> {
    let without_lowest = |&rest: &u32| Some(rest & rest.wrapping_sub(1));

    std::iter::successors(Some(mask), without_lowest)
        .take_while(|&rest| rest != 0)
        .map(|rest| 1 << rest.trailing_zeros())
}

/// The value itself, or for a mask each bit: rspirv orders and merges several bits wrongly.
/// `None` stands for a part that the grammar does not know.
pub(super) fn parts(kind: OperandKind, word: u32) -> impl Iterator<Item = Option<Operand>> {
    let bits = set_bits(if is_mask(kind) { word } else { 0 });
    let whole = (!is_mask(kind)).then_some(word);

    bits.chain(whole).map(move |part| typed(kind, part))
}

/// What each part of the value needs; `None` for a part that the grammar does not know.
/// The capabilities that a capability "needs" are those that it declares implicitly.
pub fn enumerant_needs(kind: OperandKind, word: u32) -> impl Iterator<Item = Option<Enablers>> {
    parts(kind, word).map(|part| {
        part.map(|operand| Enablers {
            capabilities: operand.required_capabilities().into(),
            extensions: operand.required_extensions().into(),
        })
    })
}
