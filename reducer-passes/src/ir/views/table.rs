//! The views, with the word indices of the specification's tables.

use rspirv::spirv::{
    AddressingModel, Capability, Decoration, Dim, ExecutionMode, ExecutionModel, ImageFormat,
    MemoryModel, Op, StorageClass,
};

use super::declare::{InstructionView, views};
use super::fields::{Field, IdList};
use crate::ir::ids::{Id, WordIndex};
use crate::ir::instruction::Instruction;
use crate::ir::opcodes;

views! {
    disjoint {
        // The preamble.
        OpCapability(Op::Capability) {
            capability, CAPABILITY: Option<Capability> = 1;
            /// Also of a capability that is newer than the grammar.
            number, NUMBER: u32 = 1;
        }
        OpMemoryModel(Op::MemoryModel) {
            addressing_model, ADDRESSING_MODEL: Option<AddressingModel> = 1;
            memory_model, MEMORY_MODEL: Option<MemoryModel> = 2;
        }
        OpEntryPoint(Op::EntryPoint) {
            execution_model, EXECUTION_MODEL: Option<ExecutionModel> = 1;
            function, FUNCTION: Id = 2;
        }
        OpExecutionMode(Op::ExecutionMode | Op::ExecutionModeId) {
            function, FUNCTION: Id = 1;
            mode, MODE: Option<ExecutionMode> = 2;
            parameters, PARAMETERS: &'a [u32] = 3;
        }
        OpLine(Op::Line) {
            file, FILE: Id = 1;
            line, LINE: u32 = 2;
        }
        OpSource(Op::Source) {
            file, FILE: Option<Id> = 3;
        }

        // Decorations.
        OpDecorate(Op::Decorate | Op::DecorateId | Op::DecorateString) {
            target, TARGET: Id = 1;
            decoration, DECORATION: Option<Decoration> = 2;
            /// The first parameter, or 0 if there is none.
            value, VALUE: u32 = 3;
        }
        OpMemberDecorate(Op::MemberDecorate | Op::MemberDecorateString | Op::MemberDecorateIdEXT) {
            structure, STRUCTURE: Id = 1;
            member, MEMBER: u32 = 2;
            decoration, DECORATION: Option<Decoration> = 3;
            /// The first parameter, or 0 if there is none.
            value, VALUE: u32 = 4;
        }
        OpGroupDecorate(Op::GroupDecorate) {
            group, GROUP: Id = 1;
            targets, TARGETS: IdList<'a> = 2;
        }
        OpGroupMemberDecorate(Op::GroupMemberDecorate) {
            group, GROUP: Id = 1;
        }

        // Types.
        OpTypeInt(Op::TypeInt) {
            width, WIDTH: u32 = 2;
            signedness, SIGNEDNESS: u32 = 3;
        }
        OpTypeFloat(Op::TypeFloat) {
            width, WIDTH: u32 = 2;
            /// `None` for IEEE 754.
            encoding, ENCODING: Option<u32> = 3;
        }
        OpTypeVector(Op::TypeVector) {
            component_type, COMPONENT_TYPE: Id = 2;
            count, COUNT: u32 = 3;
        }
        OpTypeMatrix(Op::TypeMatrix) {
            column_type, COLUMN_TYPE: Id = 2;
            count, COUNT: u32 = 3;
        }
        OpTypeArray(Op::TypeArray) {
            element_type, ELEMENT_TYPE: Id = 2;
            length, LENGTH: Id = 3;
        }
        OpTypeRuntimeArray(Op::TypeRuntimeArray) {
            element_type, ELEMENT_TYPE: Id = 2;
        }
        OpTypeStruct(Op::TypeStruct) {
            members, MEMBERS: IdList<'a> = 2;
        }
        OpTypePointer(Op::TypePointer) {
            storage_class, STORAGE_CLASS: Option<StorageClass> = 2;
            pointee, POINTEE: Id = 3;
        }
        OpTypeForwardPointer(Op::TypeForwardPointer) {
            pointer_type, POINTER_TYPE: Id = 1;
        }
        OpTypeFunction(Op::TypeFunction) {
            return_type, RETURN_TYPE: Id = 2;
            parameter_types, PARAMETER_TYPES: IdList<'a> = 3;
        }
        OpTypeImage(Op::TypeImage) {
            sampled_type, SAMPLED_TYPE: Id = 2;
            dim, DIM: Option<Dim> = 3;
            depth, DEPTH: u32 = 4;
            arrayed, ARRAYED: u32 = 5;
            multisampled, MULTISAMPLED: u32 = 6;
            sampled, SAMPLED: u32 = 7;
            format, FORMAT: Option<ImageFormat> = 8;
        }
        OpTypeSampledImage(Op::TypeSampledImage) {
            image_type, IMAGE_TYPE: Id = 2;
        }

        // Constants.
        OpConstant(Op::Constant | Op::SpecConstant) {
            /// The low word comes first.
            literal, LITERAL: &'a [u32] = 3;
        }
        OpSpecConstantOp(Op::SpecConstantOp) {
            operation, OPERATION: Option<Op> = 3;
            /// The operands of that opcode, less its result and result type.
            arguments, ARGUMENTS: &'a [u32] = 4;
        }

        // Functions.
        OpFunction(Op::Function) {
            control, CONTROL: u32 = 3;
            function_type, FUNCTION_TYPE: Id = 4;
        }
        OpFunctionCall(Op::FunctionCall) {
            callee, CALLEE: Id = 3;
            arguments, ARGUMENTS: IdList<'a> = 4;
        }
        OpExtInst(Op::ExtInst | Op::ExtInstWithForwardRefsKHR) {
            set, SET: Id = 3;
            number, NUMBER: u32 = 4;
            arguments, ARGUMENTS: IdList<'a> = 5;
        }

        // Memory.
        OpVariable(Op::Variable) {
            storage_class, STORAGE_CLASS: Option<StorageClass> = 3;
            initializer, INITIALIZER: Option<Id> = 4;
        }
        OpUntypedVariable(Op::UntypedVariableKHR) {
            data_type, DATA_TYPE: Option<Id> = 4;
        }
        OpLoad(Op::Load) {
            pointer, POINTER: Id = 3;
            memory_access, MEMORY_ACCESS: Option<u32> = 4;
        }
        OpStore(Op::Store) {
            pointer, POINTER: Id = 1;
            object, OBJECT: Id = 2;
            memory_access, MEMORY_ACCESS: Option<u32> = 3;
        }
        OpCopyMemory(Op::CopyMemory | Op::CopyMemorySized) {
            target, TARGET: Id = 1;
            source, SOURCE: Id = 2;
        }
        OpAccessChain(Op::AccessChain | Op::InBoundsAccessChain) {
            base, BASE: Id = 3;
            indices, INDICES: IdList<'a> = 4;
        }
        OpPtrAccessChain(Op::PtrAccessChain | Op::InBoundsPtrAccessChain) {
            base, BASE: Id = 3;
            /// Steps over whole objects, before the indices go into one.
            element, ELEMENT: Id = 4;
            indices, INDICES: IdList<'a> = 5;
        }
        OpArrayLength(Op::ArrayLength) {
            structure, STRUCTURE: Id = 3;
            member, MEMBER: u32 = 4;
        }
        OpAtomicStore(Op::AtomicStore) {
            pointer, POINTER: Id = 1;
            scope, SCOPE: Id = 2;
            semantics, SEMANTICS: Id = 3;
            value, VALUE: Id = 4;
        }
        OpAtomicCompareExchange(Op::AtomicCompareExchange) {
            value, VALUE: Id = 7;
            comparator, COMPARATOR: Id = 8;
        }

        // Images.
        OpImageTexelPointer(Op::ImageTexelPointer) {
            /// A pointer to the image.
            image, IMAGE: Id = 3;
            coordinate, COORDINATE: Id = 4;
        }
        OpImageWrite(Op::ImageWrite) {
            image, IMAGE: Id = 1;
            coordinate, COORDINATE: Id = 2;
            texel, TEXEL: Id = 3;
        }

        // Values.
        OpCopyObject(Op::CopyObject) {
            operand, OPERAND: Id = 3;
        }
        OpCopyLogical(Op::CopyLogical) {
            operand, OPERAND: Id = 3;
        }
        OpComposite(Op::CompositeConstruct | Op::ConstantComposite | Op::SpecConstantComposite) {
            constituents, CONSTITUENTS: IdList<'a> = 3;
        }
        OpCompositeExtract(Op::CompositeExtract) {
            composite, COMPOSITE: Id = 3;
            indices, INDICES: &'a [u32] = 4;
        }
        OpCompositeInsert(Op::CompositeInsert) {
            object, OBJECT: Id = 3;
            composite, COMPOSITE: Id = 4;
            indices, INDICES: &'a [u32] = 5;
        }
        OpVectorExtractDynamic(Op::VectorExtractDynamic) {
            vector, VECTOR: Id = 3;
            index, INDEX: Id = 4;
        }
        OpVectorInsertDynamic(Op::VectorInsertDynamic) {
            vector, VECTOR: Id = 3;
            component, COMPONENT: Id = 4;
            index, INDEX: Id = 5;
        }
        OpVectorShuffle(Op::VectorShuffle) {
            first, FIRST: Id = 3;
            second, SECOND: Id = 4;
            components, COMPONENTS: &'a [u32] = 5;
        }
        OpSelect(Op::Select) {
            condition, CONDITION: Id = 3;
            if_true, IF_TRUE: Id = 4;
            if_false, IF_FALSE: Id = 5;
        }
        OpBitFieldInsert(Op::BitFieldInsert) {
            offset, OFFSET: Id = 5;
            count, COUNT: Id = 6;
        }
        OpBitFieldExtract(Op::BitFieldSExtract | Op::BitFieldUExtract) {
            offset, OFFSET: Id = 4;
            count, COUNT: Id = 5;
        }

        // Control flow.
        OpPhi(Op::Phi) {
            /// Values and labels by turns; see [`Self::inputs`].
            pairs, PAIRS: IdList<'a> = 3;
        }
        OpLoopMerge(Op::LoopMerge) {
            merge_block, MERGE_BLOCK: Id = 1;
            continue_target, CONTINUE_TARGET: Id = 2;
            control, CONTROL: u32 = 3;
            /// One for each bit of the control that takes one, the lowest first.
            parameters, PARAMETERS: &'a [u32] = 4;
        }
        OpSelectionMerge(Op::SelectionMerge) {
            control, CONTROL: u32 = 2;
        }
        OpBranch(Op::Branch) {
            target, TARGET: Id = 1;
        }
        OpBranchConditional(Op::BranchConditional) {
            condition, CONDITION: Id = 1;
            true_label, TRUE_LABEL: Id = 2;
            false_label, FALSE_LABEL: Id = 3;
            weights, WEIGHTS: &'a [u32] = 4;
        }
        OpSwitch(Op::Switch) {
            selector, SELECTOR: Id = 1;
            default, DEFAULT: Id = 2;
        }
        OpReturnValue(Op::ReturnValue) {
            value, VALUE: Id = 1;
        }
    }

    families {
        /// Says something about one id, and goes when that id goes.
        AnyAttachment(op if opcodes::is_attachment(op)) {
            target, TARGET: Id = 1;
        }
        /// Names or decorates one member of a struct.
        AnyMemberAttachment(op if op == Op::MemberName || opcodes::is_member_decoration(op)) {
            structure, STRUCTURE: Id = 1;
            member, MEMBER: u32 = 2;
        }
        AnyGroupDecorate(Op::GroupDecorate | Op::GroupMemberDecorate) {
            group, GROUP: Id = 1;
        }
        AnyNumberType(Op::TypeInt | Op::TypeFloat) {
            width, WIDTH: u32 = 2;
        }
        AnyArrayType(Op::TypeArray | Op::TypeRuntimeArray) {
            element_type, ELEMENT_TYPE: Id = 2;
        }
        /// A composite whose parts all have one type.
        AnySequenceType(Op::TypeVector | Op::TypeMatrix | Op::TypeArray | Op::TypeRuntimeArray) {
            element_type, ELEMENT_TYPE: Id = 2;
        }
        AnyPointerType(Op::TypePointer | Op::TypeUntypedPointerKHR) {
            storage_class, STORAGE_CLASS: Option<StorageClass> = 2;
        }
        AnyVariable(op if opcodes::is_variable(op)) {
            storage_class, STORAGE_CLASS: Option<StorageClass> = 3;
        }
        AnyAccessChain(op if opcodes::is_any_access_chain(op)) {
            base, BASE: Id = 3;
        }
        AnyMerge(op if opcodes::is_merge(op)) {
            merge_block, MERGE_BLOCK: Id = 1;
        }
        /// A branch with a choice.
        AnyConditional(Op::BranchConditional | Op::Switch) {
            selector, SELECTOR: Id = 1;
        }
        /// Computes a value from one or more others, such as `OpIAdd`, `OpBitcast` or `OpDPdx`.
        Operator(op if opcodes::is_operator(op)) {
            /// The only operand, or the first.
            left, LEFT: Id = 3;
            right, RIGHT: Id = 4;
            arguments, ARGUMENTS: IdList<'a> = 3;
        }
        /// Samples, fetches, gathers or reads texels.
        AnyImageRead(op if opcodes::is_image_access(op) && op != Op::ImageWrite) {
            image, IMAGE: Id = 3;
            coordinate, COORDINATE: Id = 4;
        }
        /// An atomic instruction that has a result.
        AnyAtomicRead(
            op if opcodes::is_atomic(op) && !matches!(op, Op::AtomicStore | Op::AtomicFlagClear)
        ) {
            pointer, POINTER: Id = 3;
            scope, SCOPE: Id = 4;
            semantics, SEMANTICS: Id = 5;
        }
        ControlBarrier(Op::ControlBarrier) {
            memory_scope, MEMORY_SCOPE: Id = 2;
            semantics, SEMANTICS: Id = 3;
        }
        MemoryBarrier(Op::MemoryBarrier) {
            memory_scope, MEMORY_SCOPE: Id = 1;
        }
        AnyTraceRay(Op::TraceRayKHR | Op::TraceNV) {
            flags, FLAGS: Id = 2;
            payload, PAYLOAD: Id = 11;
        }
        ReadClock(Op::ReadClockKHR) {
            scope, SCOPE: Id = 3;
        }
        /// Combines what a pointer holds with one value, such as `OpAtomicIAdd`.
        AnyAtomicUpdate(op if opcodes::is_atomic_update(op)) {
            value, VALUE: Id = 6;
        }
        /// A vote, broadcast or ballot of a subgroup.
        AnyGroupVote(
            op if opcodes::is_between(op, Op::GroupNonUniformAll, Op::GroupNonUniformBallot)
        ) {
            value, VALUE: Id = 4;
        }
        AnyGroupBroadcast(Op::GroupNonUniformBroadcast | Op::GroupNonUniformQuadBroadcast) {
            value, VALUE: Id = 4;
            invocation, INVOCATION: Id = 5;
        }
        /// Takes a value, and a number that picks one invocation.
        AnyGroupShuffle(
            op if opcodes::is_between(op, Op::GroupNonUniformShuffle, Op::GroupNonUniformShuffleDown)
                || matches!(op, Op::GroupNonUniformRotateKHR | Op::GroupNonUniformBallotBitExtract)
        ) {
            value, VALUE: Id = 4;
            invocation, INVOCATION: Id = 5;
        }
        AnyUntypedAccessChain(Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR) {
            indices, INDICES: IdList<'a> = 5;
        }
        /// A reduction or scan over a subgroup.
        AnyGroupArithmetic(
            op if opcodes::is_between(op, Op::GroupNonUniformIAdd, Op::GroupNonUniformLogicalXor)
        ) {
            value, VALUE: Id = 5;
        }
    }
}

#[cfg(test)]
mod tests {
    use rspirv::grammar::{INSTRUCTION_TABLE, OperandKind};

    use super::*;
    use crate::collections::Idx;
    use crate::ir::ids::{Position, Tag};
    use crate::ir::instruction::Role;

    /// The instruction with this opcode and no operands at all.
    fn bare(op: Op, opcode: &u32) -> Instruction<'_> {
        let words = std::slice::from_ref(opcode);
        Instruction { position: Position::FIRST, tag: Tag(0), op, words, roles: &[Role::Opcode] }
    }

    fn is_id(kind: OperandKind) -> bool {
        matches!(
            kind,
            OperandKind::IdRef
                | OperandKind::IdScope
                | OperandKind::IdMemorySemantics
                | OperandKind::PairIdRefIdRef
        )
    }

    #[test]
    fn each_field_has_the_type_that_the_grammar_gives_its_word() {
        let mut checked = 0;

        for entry in INSTRUCTION_TABLE.iter() {
            let opcode = entry.opcode as u32;
            for (name, field_type, word) in read_every_field(bare(entry.opcode, &opcode)) {
                let Some(operand) = entry.operands.get(word - WordIndex::FIRST_OPERAND) else {
                    // These have a place only in some instances, or in some of a family.
                    let is_optional = ["::value", "::parameters", "::arguments", "Operator::right"];
                    assert!(is_optional.iter().any(|end| name.ends_with(end)), "{name}");
                    continue;
                };

                let fits = match field_type {
                    "Id" | "Option<Id>" | "IdList<'a>" => is_id(operand.kind),
                    "u32" | "Option<u32>" | "&'a [u32]" => !is_id(operand.kind),
                    "Option<Op>" => operand.kind == OperandKind::LiteralSpecConstantOpInteger,
                    _ => field_type == format!("Option<{:?}>", operand.kind),
                };
                assert!(fits, "{name} of Op{} at word {}", entry.opname, word.index());
                checked += 1;
            }
        }

        assert!(checked > 400, "{checked}");
    }

    #[test]
    fn what_an_instruction_lacks_reads_as_nothing() {
        let opcode = Op::FunctionCall as u32;
        let call = OpFunctionCall::of(bare(Op::FunctionCall, &opcode)).unwrap();

        assert_eq!(call.id(), Id::NONE);
        assert_eq!(call.callee(), Id::NONE);
        assert!(call.arguments().is_empty());
    }

    #[test]
    fn an_unknown_instruction_has_no_view() {
        let unknown = bare(Op::Nop, &0xfff0);

        assert!(matches!(unknown.view(), View::Other));
        assert_eq!(read_every_field(unknown), []);
    }
}
