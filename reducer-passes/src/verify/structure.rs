//! Ids, and the places where instructions may stand.

use rspirv::spirv::{Capability, Decoration, Op};
use rustc_hash::FxHashSet;

use super::findings::Findings;
use crate::analysis::{BlockIndex, Function, Snapshot};
use crate::edit::declarations;
use crate::ir::views::{
    AnyArrayType, AnyMemberAttachment, AnyPointerType, InstructionView, OpDecorate, OpPhi,
    OpTypeForwardPointer, OpTypeStruct, View,
};
use crate::ir::{Id, Instruction, opcodes};

/// Implementations need not accept a bound that leaves room for a higher id.
const MAX_ID: Id = Id(0x3f_fffd);

pub(super) fn check(snapshot: &Snapshot, findings: &mut Findings) {
    let has_one_model = snapshot.all(Op::MemoryModel).count() == 1;
    findings.require_of_module(has_one_model, "there is not exactly one OpMemoryModel");

    let has_entry =
        snapshot.entry_points().next().is_some() || snapshot.declares(Capability::Linkage);
    findings.require_of_module(has_entry, "there is no entry point");

    for instruction in snapshot.instructions() {
        check_ids(snapshot, instruction, findings);
        check_sampled_images(snapshot, instruction, findings);
    }

    check_declaration_order(snapshot, findings);
    check_types_are_unique(snapshot, findings);
    for global in snapshot.globals() {
        check_global(snapshot, global, findings);
    }

    for function in snapshot.functions() {
        check_function(snapshot, function, findings);
    }
}

fn check_ids(snapshot: &Snapshot, instruction: Instruction<'_>, findings: &mut Findings) {
    let is_sound = !snapshot.has_bad_reference(instruction);
    findings.require(
        is_sound,
        "an id is not defined, or its definition does not dominate its use",
        instruction,
    );

    let Some(id) = instruction.result() else { return };
    let is_first = snapshot.position_of(id) == Some(instruction.position);
    let is_in_bound = id != Id::NONE && id.0 < snapshot.header().bound;

    findings.require(is_first, "an id is defined twice", instruction);
    findings.require(is_in_bound, "an id is outside the header's bound", instruction);
    findings.expect(id <= MAX_ID, "an id is too large", instruction);
}

fn check_sampled_images(snapshot: &Snapshot, user: Instruction<'_>, findings: &mut Findings) {
    for definition in user.operand_ids().filter_map(|id| snapshot.position_of(id)) {
        if snapshot.op_at(definition) != Op::SampledImage || snapshot.is_global(user.position) {
            continue;
        }

        let is_near = snapshot.block_of(definition) == snapshot.block_of(user.position);
        let passes_it_on = matches!(user.op, Op::Phi | Op::Select | Op::FunctionCall | Op::Store);
        findings.expect(
            is_near && !passes_it_on,
            "a sampled image is used outside its block",
            user,
        );
    }
}

fn check_declaration_order(snapshot: &Snapshot, findings: &mut Findings) {
    let announced: FxHashSet<Id> = snapshot
        .every_global()
        .map(OpTypeForwardPointer::pointer_type)
        .collect();

    for global in snapshot
        .globals()
        .filter(|global| global.op != Op::ExtInstWithForwardRefsKHR)
    {
        let is_ordered = snapshot
            .forward_references(global)
            .all(|later| announced.contains(&snapshot.at(later).id()));
        findings.require(is_ordered, "a declaration comes after its use", global);
    }
}

fn check_types_are_unique(snapshot: &Snapshot, findings: &mut Findings) {
    let may_repeat = |op| {
        AnyArrayType::accepts(op)
            || AnyPointerType::accepts(op)
            || matches!(op, Op::TypeStruct | Op::TypeForwardPointer)
    };
    let mut seen = FxHashSet::default();

    for global in snapshot.globals() {
        if opcodes::is_type(global.op) && !may_repeat(global.op) {
            findings.require(
                seen.insert(declarations::contents(global)),
                "a type is declared twice",
                global,
            );
        }
    }
}

fn check_global(snapshot: &Snapshot, global: Instruction<'_>, findings: &mut Findings) {
    if let Some(attachment) = AnyMemberAttachment::of(global) {
        let structure = snapshot.defined_by::<OpTypeStruct>(attachment.structure());
        let member =
            structure.and_then(|structure| structure.members().get(attachment.member() as usize));
        findings.require(member.is_some(), "there is no such member", global);
    }

    match global.view() {
        View::OpTypeForwardPointer(forward) => {
            let pointee = snapshot.pointee(forward.pointer_type());
            let is_struct =
                pointee.is_some_and(|pointee| snapshot.op_of(pointee) == Op::TypeStruct);
            findings.expect(is_struct, "a forward pointer does not point to a struct", global);
        }
        View::OpDecorate(decoration) => assume_target_fits(snapshot, decoration, findings),
        View::OpEntryPoint(entry_point) => {
            let is_called = snapshot.calls_to(entry_point.function()).next().is_some();
            findings.require(!is_called, "an entry point is called", global);
            findings.expect(
                snapshot.interface_is_complete(entry_point),
                "an entry point's interface list is wrong",
                global,
            );
        }
        View::OpExecutionMode(mode) => {
            findings.require(
                snapshot.is_entry_point(mode.function()),
                "an execution mode has no entry point",
                global,
            );
        }
        _ => {}
    }
}

fn assume_target_fits(snapshot: &Snapshot, found: OpDecorate<'_>, findings: &mut Findings) {
    let target = snapshot.op_of(found.target());
    let fits_any_value =
        matches!(found.decoration(), Some(Decoration::RelaxedPrecision | Decoration::NonUniform));
    if target == Op::Variable || target == Op::CopyObject && fits_any_value {
        return;
    }

    let has_id_parameters = found.operands().any(|(word, _)| word != OpDecorate::TARGET);
    let what = (found.word(OpDecorate::DECORATION), target, has_id_parameters);
    findings.assume("a decoration has a new kind of target", found.position, what);
}

fn check_function(snapshot: &Snapshot, function: &Function, findings: &mut Findings) {
    let start = snapshot.at(function.span.start);

    let has_end = snapshot.op_at(function.span.end - 1) == Op::FunctionEnd;
    findings.require(has_end, "a function has no end", start);

    let is_defined =
        function.has_body() || snapshot.is_decorated(function.id, Decoration::LinkageAttributes);
    findings.require(is_defined, "a function has no body and is not imported", start);

    for block in function.blocks {
        check_block_end(snapshot, block, findings);
        check_block_body(snapshot, block, function.entry_block() == Some(block), findings);
    }
}

fn check_block_end(snapshot: &Snapshot, index: BlockIndex, findings: &mut Findings) {
    let block = snapshot.block(index);
    let terminator = snapshot.terminator(index);

    let may_terminate = opcodes::is_terminator(terminator.op)
        || terminator.is_unknown()
        || opcodes::is_vendor(terminator.op);
    findings.require(may_terminate, "a block has no terminator", snapshot.at(block.start()));

    let is_adjacent = block.merge.is_none_or(|merge| merge + 1 == block.terminator);
    findings.require(is_adjacent, "a merge instruction is not just before its branch", terminator);
}

fn check_block_body(
    snapshot: &Snapshot,
    block: BlockIndex,
    is_entry: bool,
    findings: &mut Findings,
) {
    const MISPLACED: &str = "a phi or variable is not at the start of its block";
    let mut is_at_start = true;

    for instruction in snapshot.body(block) {
        if opcodes::is_variable(instruction.op) {
            findings.require(is_at_start && is_entry, MISPLACED, instruction);
        } else if let Some(phi) = OpPhi::of(instruction) {
            findings.require(is_at_start && !is_entry, MISPLACED, instruction);
            findings.require(
                snapshot.phi_fits_block(phi),
                "a phi does not match its predecessors",
                instruction,
            );
        } else {
            is_at_start &= snapshot.is_non_semantic(instruction);
            findings.require(
                !opcodes::is_structural(instruction.op),
                "a block goes on after its end",
                instruction,
            );
        }
    }
}
