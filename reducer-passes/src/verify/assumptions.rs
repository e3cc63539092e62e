//! Instructions whose rules the verifier does not know. Their types may not change.

use rspirv::spirv::{ImageFormat, NonsemanticShaderDebuginfo100Op as DebugOp, Op};

use super::findings::Findings;
use crate::analysis::Snapshot;
use crate::analysis::values::operands::takes_integer;
use crate::analysis::values::{Components, Use};
use crate::collections::{Span, fingerprint};
use crate::ir::views::{
    AnyImageRead, AnyUntypedAccessChain, OpExtInst, OpFunction, OpImageWrite, OpTypeImage,
    OpTypeStruct,
};
use crate::ir::{Id, Instruction, OperandKind, Role, WordIndex, opcodes};
use crate::semantics::Scalar;

const RULE: &str = "an instruction has types that the verifier cannot judge";

pub(super) fn assume_sound(
    snapshot: &Snapshot,
    instruction: Instruction<'_>,
    findings: &mut Findings,
) {
    if let Some(debug) = snapshot.debug_info(instruction) {
        return assume_debug_operands(snapshot, debug, findings);
    }

    let first_optional = instruction
        .find_enumerant(OperandKind::ImageOperands)
        .or_else(|| instruction.find_enumerant(OperandKind::MemoryAccess))
        .or(AnyUntypedAccessChain::of(instruction).map(|_| AnyUntypedAccessChain::INDICES))
        .map_or(instruction.end(), |word| word.min(instruction.end()));

    let mut signature = u64::from(instruction.opcode());
    for word in Span::new(WordIndex::FIRST_OPERAND, first_optional) {
        if instruction.role(word) != Role::Text {
            signature = fingerprint((signature, describe_word(snapshot, instruction, word)));
        }
    }
    findings.assume(RULE, instruction.position, signature);

    // Optional operands are assumed one by one, so that dropping one is no change.
    let purpose = |word| {
        let mut image_operands = instruction.image_operands();
        image_operands
            .find(|(_, parameters)| parameters.contains(word))
            .map(|(bit, _)| bit)
    };
    for word in instruction.span_from(first_optional) {
        if instruction.role(word) == Role::Id {
            findings.assume(
                RULE,
                instruction.position,
                (signature, purpose(word), describe_word(snapshot, instruction, word)),
            );
        }
    }

    let is_barrier = matches!(instruction.op, Op::ControlBarrier | Op::MemoryBarrier);
    if is_barrier || opcodes::is_atomic(instruction.op) {
        assume_scopes_and_semantics(snapshot, instruction, findings);
    }
}

/// Edits that each keep them valid may not when they come together.
fn assume_scopes_and_semantics(
    snapshot: &Snapshot,
    user: Instruction<'_>,
    findings: &mut Findings,
) {
    for (word, id) in user.operands() {
        if let Some(number) = snapshot.default_number(id)
            && !takes_integer(snapshot, Use { user, word }, number.bits)
        {
            let rule = "a scope or memory semantics have changed";
            findings.assume(rule, user.position, (user.op, word, number.bits));
        }
    }
}

/// The operands of a debug instruction do not depend on one another, but each is of a fixed kind.
fn assume_debug_operands(snapshot: &Snapshot, user: OpExtInst<'_>, findings: &mut Findings) {
    let first_optional = snapshot.first_optional_argument(user);
    let is_function_type = user.number() == DebugOp::DebugTypeFunction as u32;

    for (word, id) in user.operands() {
        let Some(definition) = snapshot.definition(id) else { continue };
        if is_function_type && definition.op == Op::TypeVoid {
            continue;
        }

        let detail = match snapshot.debug_info(definition) {
            Some(debug) if debug.op == Op::ExtInst => debug.number().into(),
            _ if opcodes::is_constant(definition.op) => {
                snapshot.structural_hash(definition.type_id())
            }
            _ => 0,
        };
        let place = first_optional.map_or(word, |optional| word.min(optional));
        findings.assume(RULE, user.position, (user.number(), place, definition.op, detail));
    }
}

fn describe_word(snapshot: &Snapshot, instruction: Instruction<'_>, word: WordIndex) -> u64 {
    if let Some(description) = describe_texel_read(snapshot, instruction, word) {
        return description;
    }

    match instruction.role(word) {
        Role::ResultType => snapshot.structural_hash(instruction.type_id()),
        Role::Id | Role::Unknown => describe_operand(snapshot, instruction, word),
        // Where an unknown instruction loses an operand, it seems to define it.
        Role::Result => 1,
        Role::Literal if instruction.op != Op::Line => instruction.word(word).into(),
        _ => 0,
    }
}

/// An image with no format, and the texels that are read from it unfiltered, may change their kind
/// of number together.
fn describe_texel_read(snapshot: &Snapshot, read: Instruction<'_>, word: WordIndex) -> Option<u64> {
    let is_unfiltered = matches!(
        read.op,
        Op::ImageFetch | Op::ImageSparseFetch | Op::ImageRead | Op::ImageSparseRead
    );
    if !is_unfiltered || word != AnyImageRead::IMAGE && word != WordIndex::RESULT_TYPE {
        return None;
    }

    let image_type = snapshot.type_of(AnyImageRead::of(read)?.image())?;
    let image = OpTypeImage::of(snapshot.definition(image_type)?)
        .filter(|image| image.format() == Some(ImageFormat::Unknown))?;
    if word == AnyImageRead::IMAGE {
        let literals = image.span_from(OpTypeImage::DIM).iter().map(|word| image.word(word));
        return Some(fingerprint(literals.collect::<Vec<_>>()));
    }

    // A sparse read gives a residency code first.
    let parts = match OpTypeStruct::of(snapshot.definition(read.type_id())?) {
        Some(result) => result.members().iter().collect(),
        None => vec![read.type_id()],
    };
    let (&texel, codes) = parts.split_last()?;
    let Components { scalar, count } = snapshot.components(texel)?;

    let is_code = |&code: &Id| snapshot.scalar(code).map(|code| (code.is_integer(), code.width));
    let is_sampled_type = snapshot.scalar(image.sampled_type()) == Some(scalar);
    Some(fingerprint((
        codes.iter().map(is_code).collect::<Vec<_>>(),
        is_sampled_type,
        scalar.width,
        count,
    )))
}

fn describe_operand(snapshot: &Snapshot, user: Instruction<'_>, word: WordIndex) -> u64 {
    let id = user.id_at(word);
    let Some(definition) = snapshot.definition(id) else { return 0 };

    if let Some(function) = OpFunction::of(definition) {
        return fingerprint((
            snapshot.structural_hash(function.function_type()),
            snapshot.is_entry_point(id),
        ));
    }

    let of_type = definition.result_type().unwrap_or(id);
    if snapshot.is_non_semantic(user) {
        return fingerprint((snapshot.structural_hash(of_type), definition.op));
    }

    // An image with no format may hold any kind of 32-bit number.
    let has_no_format =
        OpTypeImage::of(user).is_some_and(|image| image.format() == Some(ImageFormat::Unknown));
    if has_no_format
        && snapshot
            .scalar(id)
            .is_some_and(|scalar| scalar != Scalar::BOOL && scalar.width == 32)
    {
        return 32;
    }

    // Coordinates and levels may be signed or unsigned.
    let is_texel = user.op == Op::ImageWrite && word == OpImageWrite::TEXEL;
    if opcodes::is_image_access(user.op)
        && !is_texel
        && let Some(Components { scalar, count }) = snapshot.components(of_type)
    {
        return fingerprint((scalar.is_float(), scalar.width, count));
    }

    snapshot.structural_hash(of_type)
}
