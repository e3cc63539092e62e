//! Instructions whose rules the verifier does not know. Their types may not change.

use rspirv::spirv::{NonsemanticShaderDebuginfo100Op as DebugOp, Op};

use super::Findings;
use crate::analysis::{ScalarKind, Snapshot, fingerprint};
use crate::ir::{Id, Instruction, OperandKind, Role, opcodes};

const RULE: &str = "an instruction has types that the verifier cannot judge";

pub(super) fn assume_sound(
    snapshot: &Snapshot,
    instruction: Instruction<'_>,
    findings: &mut Findings,
) {
    if snapshot.is_debug_info(instruction) {
        return assume_debug_operands(snapshot, instruction, findings);
    }
    // Optional operands are assumed one by one, so that dropping one is no change.
    let optional = instruction
        .index_of(OperandKind::ImageOperands)
        .or(instruction.index_of(OperandKind::MemoryAccess));
    let required = optional.unwrap_or(instruction.words.len());
    let part = |word: usize| match (instruction.roles[word], instruction.words[word]) {
        (Role::ResultType, id) => snapshot.facts(id).shape,
        (Role::Id | Role::Unknown, id) => operand(snapshot, instruction, word, id),
        // Where an unknown instruction loses an operand, it seems to define it.
        (Role::Result, _) => 1,
        (Role::Literal, literal) if instruction.op != Op::Line => literal.into(),
        _ => 0,
    };
    let parts = (1..required).filter(|&word| instruction.roles[word] != Role::Text).map(part);
    let signature =
        parts.fold(u64::from(instruction.opcode()), |all, part| fingerprint((all, part)));
    findings.assume(RULE, instruction.position, signature);
    for word in
        (required..instruction.words.len()).filter(|&word| instruction.roles[word] == Role::Id)
    {
        findings.assume(RULE, instruction.position, (signature, part(word)));
    }
}

/// The operands of a debug instruction do not depend on one another, but each is of a fixed kind.
fn assume_debug_operands(snapshot: &Snapshot, user: Instruction<'_>, findings: &mut Findings) {
    let number = user.word(4);
    let optional = snapshot.extended_set(user).and_then(|set| set.optional_from(number));
    for (word, id) in user.operands() {
        let Some(definition) = snapshot.definition(id) else { continue };
        let detail = match definition.op {
            Op::TypeVoid if number == DebugOp::DebugTypeFunction as u32 => continue,
            Op::ExtInst if snapshot.is_debug_info(definition) => definition.word(4).into(),
            op if opcodes::is_constant(op) => snapshot.facts(definition.word(1)).shape,
            _ => 0,
        };
        let place = word.min(optional.unwrap_or(word));
        findings.assume(RULE, user.position, (number, place, definition.op, detail));
    }
}

fn operand(snapshot: &Snapshot, user: Instruction<'_>, word: usize, id: Id) -> u64 {
    let Some(definition) = snapshot.definition(id) else { return 0 };
    let of_type = definition.result_type().unwrap_or(id);
    let is_coordinate =
        opcodes::is_image_access(user.op) && (user.op != Op::ImageWrite || word != 3);
    match snapshot.components(of_type) {
        _ if definition.op == Op::Function => {
            fingerprint((snapshot.facts(definition.word(4)).shape, snapshot.is_entry_point(id)))
        }
        _ if snapshot.is_descriptive(user) => {
            fingerprint((snapshot.facts(of_type).shape, definition.op))
        }
        // Coordinates and levels may be signed or unsigned.
        Some((scalar, count)) if is_coordinate => {
            fingerprint((scalar.kind == ScalarKind::Float, scalar.width, count))
        }
        _ => snapshot.facts(of_type).shape,
    }
}
