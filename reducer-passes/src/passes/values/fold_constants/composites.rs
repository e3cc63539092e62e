//! Parts of composites that were only just put together.

use rspirv::spirv::Op;

use crate::analysis::Snapshot;
use crate::edit::Term;
use crate::ir::{Id, Instruction, opcodes};

/// How many constructions and insertions an extraction looks through.
const MAX_STEPS: usize = 16;

/// The value that an extraction gets back.
pub fn extracted(snapshot: &Snapshot, extract: Instruction<'_>) -> Option<Id> {
    let (value, rest) = follow(snapshot, extract)?;
    rest.is_empty().then_some(value)
}

/// A part of a null, or a composite of constants.
pub fn constant(snapshot: &Snapshot, instruction: Instruction<'_>) -> Option<Term> {
    if let Some((value, _)) = follow(snapshot, instruction) {
        let is_null = snapshot.op_of(value) == Op::ConstantNull;
        return is_null.then(|| Term::zero(snapshot, instruction.word(1)))?;
    }
    let is_fixed = |op| opcodes::is_constant(op) && !opcodes::is_spec_constant(op);
    let is_constant = instruction.op == Op::CompositeConstruct
        && lists_each_part(snapshot, instruction)
        && instruction.operands().all(|(_, id)| is_fixed(snapshot.op_of(id)));
    let operands = instruction.references().map(|(_, id)| Term::Id(id));
    is_constant.then(|| Term::declared(Op::ConstantComposite, operands))
}

/// The earliest value that holds the extracted part, and the indices that lead there.
fn follow<'a>(snapshot: &'a Snapshot, extract: Instruction<'a>) -> Option<(Id, &'a [u32])> {
    (extract.op == Op::CompositeExtract).then_some(())?;
    let (mut value, mut indices) = (extract.word(3), extract.words_from(4));
    for _ in 0..MAX_STEPS {
        let (Some(maker), Some(&index)) = (snapshot.definition(value), indices.first()) else {
            break;
        };
        let inserted = maker.words_from(5);
        (value, indices) = match maker.op {
            Op::CompositeConstruct | Op::ConstantComposite if lists_each_part(snapshot, maker) => {
                (*maker.words_from(3).get(index as usize)?, &indices[1..])
            }
            Op::CompositeInsert if indices.starts_with(inserted) => {
                (maker.word(3), &indices[inserted.len()..])
            }
            Op::CompositeInsert if !inserted.starts_with(indices) => (maker.word(4), indices),
            _ => break,
        };
    }
    Some((value, indices))
}

/// A vector can also be made of shorter vectors.
fn lists_each_part(snapshot: &Snapshot, maker: Instruction<'_>) -> bool {
    snapshot.part_count(maker.word(1)) == Some(maker.words_from(3).len() as u64)
}
