//! Drops initialisers, memory access operands, image operands and branch weights.

use rspirv::spirv::{ImageOperands, Op, StorageClass};

use crate::analysis::Snapshot;
use crate::edit::{Edit, Opportunity, Term};
use crate::ir::views::{OpBranchConditional, OpVariable, View};
use crate::ir::{Instruction, OperandKind, WordIndex, opcodes};

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    snapshot
        .instructions()
        .filter(|instruction| !instruction.is_opaque())
        .flat_map(|instruction| {
            drop_optional_tail(snapshot, instruction)
                .into_iter()
                .chain(drop_image_operands(instruction))
        })
}

fn drop_optional_tail(snapshot: &Snapshot, instruction: Instruction<'_>) -> Option<Opportunity> {
    let tail = instruction.span_from(first_optional_word(snapshot, instruction)?);
    (!tail.is_empty()).then(|| Opportunity::drop_words(instruction.position, tail))
}

fn first_optional_word(snapshot: &Snapshot, instruction: Instruction<'_>) -> Option<WordIndex> {
    let is_buffer_address =
        |id| snapshot.storage_of(id) == Some(StorageClass::PhysicalStorageBuffer);

    match instruction.view() {
        // A kernel's constant memory must be initialised.
        View::OpVariable(variable)
            if variable.storage_class() != Some(StorageClass::UniformConstant) =>
        {
            Some(OpVariable::INITIALIZER)
        }
        View::OpBranchConditional(_) => Some(OpBranchConditional::WEIGHTS),
        // An access through a buffer address must state its alignment.
        View::OpLoad(_) | View::OpStore(_) | View::OpCopyMemory(_) => {
            let mask = instruction.find_enumerant(OperandKind::MemoryAccess)?;
            (!instruction.operand_ids().any(is_buffer_address)).then_some(mask)
        }
        _ => instruction
            .find_enumerant(OperandKind::ImageOperands)
            .filter(|&mask| instruction.word(mask) == 0),
    }
}

/// One bit of the mask at a time, with its parameters.
fn drop_image_operands(access: Instruction<'_>) -> Vec<Opportunity> {
    let mask_word = access.find_enumerant(OperandKind::ImageOperands);
    let Some(mask_word) = mask_word.filter(|_| opcodes::is_image_access(access.op)) else {
        return Vec::new();
    };

    let at = access.position;
    let mask = ImageOperands::from_bits_retain(access.word(mask_word));
    let required = required_image_operands(access.op, mask);

    let mut all = Vec::new();
    for (bit, parameters) in access.image_operands() {
        if required.contains(bit) {
            continue;
        }

        let clear_bit = match (mask - bit).bits() {
            0 => Edit::drop_word(at, mask_word),
            rest => Edit::set(at, mask_word, Term::Literal(rest)),
        };
        all.push(
            Opportunity::new(at, [clear_bit, Edit::DropWords { at, words: parameters }])
                .variant(bit),
        );
    }
    all
}

fn required_image_operands(op: Op, mask: ImageOperands) -> ImageOperands {
    let mut required = ImageOperands::GRAD | ImageOperands::SAMPLE;

    if opcodes::has_explicit_lod(op) {
        required |= ImageOperands::LOD;
    }
    if mask.intersects(ImageOperands::MAKE_TEXEL_AVAILABLE | ImageOperands::MAKE_TEXEL_VISIBLE) {
        required |= ImageOperands::NON_PRIVATE_TEXEL;
    }
    required
}
