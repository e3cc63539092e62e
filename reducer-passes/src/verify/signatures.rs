//! Instructions whose rules the verifier does not know. Their types may not change.

use rspirv::spirv::Op;

use super::Findings;
use crate::analysis::{ScalarKind, Snapshot, fingerprint};
use crate::ir::{Id, Instruction, OperandKind, Role, opcodes};

const RULE: &str = "an instruction has types that the verifier cannot judge";

pub(super) fn assume_sound(
    snapshot: &Snapshot,
    instruction: Instruction<'_>,
    findings: &mut Findings,
) {
    // Optional operands are assumed one by one, so that dropping one is no change.
    let optional = instruction
        .index_of(OperandKind::ImageOperands)
        .or(instruction.index_of(OperandKind::MemoryAccess));
    let required = optional.unwrap_or(instruction.words.len());
    let part = |word: usize| match (instruction.roles[word], instruction.words[word]) {
        (Role::ResultType, id) => snapshot.facts(id).shape,
        (Role::Id, id) => operand(snapshot, instruction, word, id),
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
