//! Picks the rule for each instruction.

use rspirv::spirv::Op;

use super::checker::TypeChecker;
use super::narrow;
use crate::analysis::Snapshot;
use crate::analysis::values::{Components, indexing};
use crate::ir::views::{AnyAccessChain, InstructionView, Operator, View};
use crate::ir::{Instruction, opcodes};
use crate::semantics::Scalar;
use crate::verify::assumptions;
use crate::verify::findings::Findings;

const MISFIT: &str = "the types of an instruction do not fit";

pub(in crate::verify) fn check(snapshot: &Snapshot, findings: &mut Findings) {
    let has_storage_only_types = narrow::has_storage_only_types(snapshot);

    for instruction in snapshot.instructions() {
        // Extensions keep widening what other opcodes may take.
        let has_firm_rule = opcodes::is_between(instruction.op, Op::SNegate, Op::FMod);
        match types_fit(snapshot, instruction) {
            Some(fit) if has_firm_rule => findings.require(fit, MISFIT, instruction),
            Some(fit) => findings.expect(fit, MISFIT, instruction),
            None => assumptions::assume_sound(snapshot, instruction, findings),
        }

        if has_storage_only_types {
            let is_sound = narrow::only_moves_narrow_values(snapshot, instruction);
            findings.expect(
                is_sound,
                "an 8- or 16-bit value is used for more than storage",
                instruction,
            );
        }
        if AnyAccessChain::accepts(instruction.op) {
            let is_sound = constant_indices_are_in_range(snapshot, instruction);
            findings.expect(is_sound, "a constant index is out of range", instruction);
        }
    }
}

fn types_fit(snapshot: &Snapshot, instruction: Instruction<'_>) -> Option<bool> {
    let checker = TypeChecker { snapshot };
    let result_type = instruction.type_id();

    match instruction.view() {
        View::OpSelect(select) => checker.select(select),
        View::OpExtInst(extended) => checker.glsl(extended),
        View::OpCopyObject(copy) => checker.has_type(copy.operand(), result_type),
        View::OpCopyLogical(copy) => checker.copy_logical(copy),
        View::OpPhi(phi) => Some(
            phi.inputs()
                .all(|input| snapshot.type_of(input.value) == Some(result_type)),
        ),

        View::OpComposite(composite) => checker.construct(composite),
        View::OpCompositeExtract(extract) => checker.extract(extract),
        View::OpCompositeInsert(insert) => checker.insert(insert),
        View::OpVectorExtractDynamic(extract) => checker.extract_dynamic(extract),
        View::OpVectorInsertDynamic(insert) => checker.insert_dynamic(insert),
        View::OpVectorShuffle(shuffle) => checker.shuffle(shuffle),

        View::OpVariable(variable) => checker.variable(variable),
        View::OpLoad(load) => checker.load(load),
        View::OpStore(store) => checker.store(store),
        View::OpCopyMemory(copy) if copy.op == Op::CopyMemory => checker.copy_memory(copy),
        View::OpArrayLength(length) => checker.array_length(length),
        View::OpAccessChain(_) | View::OpPtrAccessChain(_) => {
            checker.access_chain(AnyAccessChain::of(instruction)?)
        }

        View::OpFunction(function) => checker.function(function),
        View::OpFunctionCall(call) => checker.call(call),
        View::OpReturnValue(exit) => checker.return_value(exit),
        View::OpBranchConditional(branch) => {
            Some(checker.components(branch.condition())? == Components::one(Scalar::BOOL))
        }
        View::OpSwitch(switch) => Some(
            checker
                .components(switch.selector())
                .is_some_and(Components::is_scalar_integer),
        ),

        _ => match instruction.op {
            Op::Return => checker.plain_return(instruction),
            op if Operator::accepts(op) => checker.operator(Operator::of(instruction)?),
            op if opcodes::is_type(op) => checker.type_declaration(instruction),
            op if opcodes::is_constant(op) || op == Op::Undef => checker.constant(instruction),
            op => has_no_rule_about_types(op).then_some(true),
        },
    }
}

fn has_no_rule_about_types(op: Op) -> bool {
    use Op::*;

    matches!(op, Capability | MemoryModel | EntryPoint | ExecutionMode | Source | Name | MemberName)
        || matches!(
            op,
            Decorate | DecorateString | MemberDecorate | GroupDecorate | GroupMemberDecorate
        )
        || opcodes::is_structural(op) && !opcodes::is_vendor(op)
}

fn constant_indices_are_in_range(snapshot: &Snapshot, chain: Instruction<'_>) -> bool {
    indexing::steps(snapshot, chain).all(|step| {
        let is_negative = snapshot
            .number(chain.id_at(step.word))
            .is_some_and(|index| index.signed() < 0);
        let is_beyond = step
            .index
            .zip(snapshot.part_count(step.composite))
            .is_some_and(|(index, count)| index >= count);

        !is_negative && !is_beyond
    })
}
