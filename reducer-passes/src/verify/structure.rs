//! Ids, and the places where instructions may stand.

use rspirv::spirv::{Capability, Decoration, Op};
use rustc_hash::FxHashSet;

use super::Findings;
use crate::analysis::{Function, Snapshot};
use crate::edit::declarations::contents;
use crate::ir::{Instruction, Role, opcodes};

pub(super) fn check(snapshot: &Snapshot, findings: &mut Findings) {
    findings.require_of_module(
        snapshot.all(Op::MemoryModel).count() == 1,
        "there is not exactly one OpMemoryModel",
    );
    let has_entry =
        snapshot.entry_points().next().is_some() || snapshot.declares(Capability::Linkage);
    findings.require_of_module(has_entry, "there is no entry point");
    snapshot.instructions().for_each(|instruction| check_ids(snapshot, instruction, findings));
    check_declarations(snapshot, findings);
    snapshot.functions().iter().for_each(|function| check_function(snapshot, function, findings));
}

fn check_ids(snapshot: &Snapshot, instruction: Instruction<'_>, findings: &mut Findings) {
    findings.require(
        !snapshot.has_bad_reference(instruction),
        "an id is not defined, or its definition does not dominate its use",
        instruction,
    );
    if let Some(id) = instruction.result() {
        findings.require(
            snapshot.position_of(id) == Some(instruction.position),
            "an id is defined twice",
            instruction,
        );
        findings.require(
            id != 0 && id < snapshot.header().bound,
            "an id is outside the header's bound",
            instruction,
        );
        // Implementations need not accept a bound above this.
        findings.expect(id < 0x3f_fffe, "an id is too large", instruction);
    }
    for (_, id) in instruction.operands().filter(|&(_, id)| snapshot.op_of(id) == Op::SampledImage)
    {
        let block_of = |position| snapshot.layout().block_of(position);
        let is_near =
            snapshot.position_of(id).map(block_of) == Some(block_of(instruction.position));
        let is_consumer =
            !matches!(instruction.op, Op::Phi | Op::Select | Op::FunctionCall | Op::Store);
        let is_global = snapshot.layout().is_global(instruction.position);
        findings.expect(
            is_global || is_near && is_consumer,
            "a sampled image is used outside its block",
            instruction,
        );
    }
}

fn check_declarations(snapshot: &Snapshot, findings: &mut Findings) {
    let announced: FxHashSet<_> =
        snapshot.all(Op::TypeForwardPointer).map(|forward| forward.word(1)).collect();
    let mut types = FxHashSet::default();
    for global in snapshot.globals() {
        let mut later =
            snapshot.forward_references(global).map(|position| snapshot.at(position).word(1));
        let is_ordered =
            global.op == Op::ExtInstWithForwardRefsKHR || later.all(|id| announced.contains(&id));
        findings.require(is_ordered, "a declaration comes after its use", global);
        let target = snapshot.op_of(global.word(1));
        match global.op {
            Op::TypeArray
            | Op::TypeRuntimeArray
            | Op::TypeStruct
            | Op::TypePointer
            | Op::TypeUntypedPointerKHR => {}
            Op::TypeForwardPointer => {
                let points_to =
                    snapshot.pointee(global.word(1)).map(|pointee| snapshot.op_of(pointee));
                findings.expect(
                    points_to == Some(Op::TypeStruct),
                    "a forward pointer does not point to a struct",
                    global,
                );
            }
            op if opcodes::is_type(op) => findings.require(
                types.insert(contents(global, |id| id)),
                "a type is declared twice",
                global,
            ),
            op if opcodes::is_member_decoration(op) || op == Op::MemberName => {
                let exists = target == Op::TypeStruct
                    && Some(global.word(2).into()) < snapshot.part_count(global.word(1));
                findings.require(exists, "there is no such member", global);
            }
            Op::Decorate if target == Op::CopyObject && fits_any_value(global.word(2)) => {}
            op if opcodes::is_id_decoration(op) && target != Op::Variable => {
                let has_parameters = global.roles.iter().skip(3).any(|&role| role == Role::Id);
                findings.assume(
                    "a decoration has a new kind of target",
                    global.position,
                    (global.word(2), target, has_parameters),
                );
            }
            Op::EntryPoint => {
                findings.expect(
                    snapshot.interface_is_complete(global),
                    "an entry point's interface list is wrong",
                    global,
                );
                findings.require(
                    snapshot.calls_to(global.word(2)).next().is_none(),
                    "an entry point is called",
                    global,
                );
            }
            op if opcodes::is_execution_mode(op) => {
                findings.require(
                    snapshot.is_entry_point(global.word(1)),
                    "an execution mode has no entry point",
                    global,
                );
            }
            _ => {}
        }
    }
}

fn fits_any_value(decoration: u32) -> bool {
    matches!(
        Decoration::from_u32(decoration),
        Some(Decoration::RelaxedPrecision | Decoration::NonUniform)
    )
}

fn check_function(snapshot: &Snapshot, function: &Function, findings: &mut Findings) {
    let start = snapshot.at(function.span.start);
    findings.require(
        snapshot.at(function.span.end - 1).op == Op::FunctionEnd,
        "a function has no end",
        start,
    );
    let has_body = !function.blocks.is_empty()
        || snapshot.is_decorated(function.id, Decoration::LinkageAttributes);
    findings.require(has_body, "a function has no body and is not imported", start);
    for index in function.blocks.clone() {
        let (block, terminator) = (&snapshot.blocks()[index], snapshot.terminator(index));
        let is_closed = opcodes::is_terminator(terminator.op)
            || terminator.is_unknown()
            || opcodes::is_vendor(terminator.op);
        findings.require(is_closed, "a block has no terminator", snapshot.at(block.span.start));
        let is_adjacent = block.merge.is_none_or(|merge| merge + 1 == block.terminator);
        findings.require(
            is_adjacent,
            "a merge instruction is not just before its branch",
            terminator,
        );
        let leading = if index == function.blocks.start { Op::Variable } else { Op::Phi };
        let mut is_at_start = true;
        for instruction in snapshot.range(block.body()).filter(|i| !opcodes::is_line(i.op)) {
            let op =
                if opcodes::is_variable(instruction.op) { Op::Variable } else { instruction.op };
            if matches!(op, Op::Variable | Op::Phi) {
                findings.require(
                    is_at_start && op == leading,
                    "a phi or variable is not at the start of its block",
                    instruction,
                );
            } else {
                is_at_start &= snapshot.is_descriptive(instruction);
                findings.require(
                    !opcodes::is_structural(op),
                    "a block goes on after its end",
                    instruction,
                );
            }
            findings.require(
                op != Op::Phi || snapshot.phi_fits_block(instruction),
                "a phi does not match its predecessors",
                instruction,
            );
        }
    }
}
