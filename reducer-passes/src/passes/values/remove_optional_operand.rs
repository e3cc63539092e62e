//! Drops initialisers, memory access operands, image operands and branch weights.

use rspirv::spirv::{ImageOperands, Op, StorageClass};

use crate::analysis::Snapshot;
use crate::edit::{Edit, Opportunity, Term};
use crate::ir::{Instruction, OperandKind, opcodes, set_bits};

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    snapshot.instructions().filter(|instruction| !instruction.is_opaque()).flat_map(|instruction| {
        let (at, end) = (instruction.position, instruction.words.len());
        let tail = optional_tail(snapshot, instruction).filter(|&start| start < end);
        let tail =
            tail.map(|start| Opportunity::new(at, [Edit::DropWords { at, words: start..end }]));
        tail.into_iter().chain(image_operands(instruction))
    })
}

/// The word from which everything can be dropped.
fn optional_tail(snapshot: &Snapshot, instruction: Instruction<'_>) -> Option<usize> {
    let is_physical =
        |(_, id)| snapshot.storage_of(id) == Some(StorageClass::PhysicalStorageBuffer);
    match instruction.op {
        // A kernel's constant memory must be initialised.
        Op::Variable => (instruction.word(3) != StorageClass::UniformConstant as u32).then_some(4),
        Op::BranchConditional => Some(4),
        // An access through a buffer address must state its alignment.
        Op::Load | Op::Store | Op::CopyMemory | Op::CopyMemorySized
            if !instruction.operands().any(is_physical) =>
        {
            instruction.index_of(OperandKind::MemoryAccess)
        }
        _ => {
            instruction.index_of(OperandKind::ImageOperands).filter(|&at| instruction.word(at) == 0)
        }
    }
}

fn image_operands(instruction: Instruction<'_>) -> Vec<Opportunity> {
    use ImageOperands as Bit;
    let Some(mask_at) = instruction
        .index_of(OperandKind::ImageOperands)
        .filter(|_| opcodes::is_image_access(instruction.op))
    else {
        return Vec::new();
    };
    let (at, mask) = (instruction.position, Bit::from_bits_retain(instruction.word(mask_at)));
    let mut required = Bit::GRAD | Bit::SAMPLE;
    required.set(Bit::LOD, format!("{:?}", instruction.op).ends_with("ExplicitLod"));
    required.set(
        Bit::NON_PRIVATE_TEXEL,
        mask.intersects(Bit::MAKE_TEXEL_AVAILABLE | Bit::MAKE_TEXEL_VISIBLE),
    );
    let (mut all, mut next) = (Vec::new(), mask_at + 1);
    for bit in set_bits(mask.bits()).map(Bit::from_bits_retain) {
        let has_id = bit.bits() <= Bit::MAKE_TEXEL_VISIBLE.bits() || bit == Bit::OFFSETS;
        let words = next..next + usize::from(has_id) + usize::from(bit == Bit::GRAD);
        next = words.end;
        let new_mask = match (mask - bit).bits() {
            0 => Edit::DropWords { at, words: mask_at..mask_at + 1 },
            rest => Edit::SetWord { at, word: mask_at, to: Term::Literal(rest) },
        };
        all.extend(
            (!required.contains(bit)).then(|| {
                Opportunity::new(at, [new_mask, Edit::DropWords { at, words }]).variant(bit)
            }),
        );
    }
    all
}
