//! Follows the indices of access chains, extractions and insertions through their types.

use rspirv::spirv::Op;
use rustc_hash::FxHashMap;

use crate::analysis::Snapshot;
use crate::ir::{Id, Instruction, opcodes};

/// One index of an instruction.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    /// The word that holds the index.
    pub word: usize,
    /// The index is a literal, and not the id of a value.
    pub is_literal: bool,
    /// The index, if it is constant.
    pub index: Option<u64>,
    pub composite: Id,
    /// The type that it selects; `None`, in the last step, if it selects nothing known.
    pub part: Option<Id>,
}

/// The type that the instruction's indices start from, the first of their words, and whether they
/// are literals; `None` if it does not index.
pub fn start(snapshot: &Snapshot, instruction: Instruction<'_>) -> Option<(Id, usize, bool)> {
    // In `OpSpecConstantOp` the operands come one word later.
    let (op, shift) = match instruction.op {
        Op::SpecConstantOp => (Op::from_u32(instruction.word(3))?, 1),
        op => (op, 0),
    };
    let type_at = |word: usize| snapshot.type_of(instruction.word(word + shift));
    let (composite, first, is_literal) = match op {
        Op::CompositeExtract => (type_at(3)?, 4, true),
        Op::CompositeInsert => (type_at(4)?, 5, true),
        Op::ArrayLength => (snapshot.pointee(type_at(3)?)?, 4, true),
        op if opcodes::is_access_chain(op) => (snapshot.pointee(type_at(3)?)?, 4, false),
        op if opcodes::is_pointer_access_chain(op) => (snapshot.pointee(type_at(3)?)?, 5, false),
        _ => return None,
    };
    Some((composite, first + shift, is_literal))
}

/// Each index of the instruction, outermost first.
pub fn steps<'a>(
    snapshot: &'a Snapshot,
    instruction: Instruction<'a>,
) -> impl Iterator<Item = Step> + 'a {
    let start = start(snapshot, instruction);
    let (first, is_literal) =
        start.map_or((usize::MAX, false), |(_, first, is_literal)| (first, is_literal));
    let mut current = start.map(|(composite, ..)| composite);
    (first..instruction.words.len()).map_while(move |word| {
        let (composite, value) = (current?, instruction.words[word]);
        let index = if is_literal { Some(value.into()) } else { snapshot.integer(value) };
        current = snapshot.part(composite, index);
        Some(Step { word, is_literal, index, composite, part: current })
    })
}

/// For each composite type, the instructions that index into it, with those indices.
pub fn by_composite(snapshot: &Snapshot) -> FxHashMap<Id, Vec<(Instruction<'_>, Step)>> {
    let mut accesses: FxHashMap<Id, Vec<_>> = FxHashMap::default();
    for instruction in snapshot.instructions() {
        steps(snapshot, instruction)
            .for_each(|step| accesses.entry(step.composite).or_default().push((instruction, step)));
    }
    accesses
}
