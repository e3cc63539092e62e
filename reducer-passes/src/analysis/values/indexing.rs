//! Follows the indices of access chains, extractions and insertions through their types.

use rspirv::spirv::Op;
use rustc_hash::FxHashMap;

use crate::analysis::snapshot::Snapshot;
use crate::collections::Span;
use crate::ir::views::{
    InnerOperation, InstructionView, OpAccessChain, OpArrayLength, OpCompositeExtract,
    OpCompositeInsert, OpPtrAccessChain,
};
use crate::ir::{Id, Instruction, WordIndex, opcodes};

/// One index of an instruction.
#[derive(Clone, Copy, Debug)]
pub struct IndexStep {
    /// The word that holds the index.
    pub word: WordIndex,
    /// The index is a literal, and not the id of a value.
    pub is_literal: bool,
    /// The index, if it is constant.
    pub index: Option<u64>,
    pub composite: Id,
    /// The type that it selects; `None`, in the last step, if it selects nothing known.
    pub part: Option<Id>,
}

/// For each composite type, the instructions that index into it, with those indices.
pub struct StepsByComposite<'a>(FxHashMap<Id, Vec<(Instruction<'a>, IndexStep)>>);

impl<'a> StepsByComposite<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Self {
        let mut all: FxHashMap<Id, Vec<_>> = FxHashMap::default();

        for instruction in snapshot.instructions() {
            for step in steps(snapshot, instruction) {
                all.entry(step.composite).or_default().push((instruction, step));
            }
        }
        Self(all)
    }

    pub fn of(&self, composite: Id) -> &[(Instruction<'a>, IndexStep)] {
        self.0.get(&composite).map_or(&[], Vec::as_slice)
    }
}

/// Where the indices of an instruction are.
#[derive(Clone, Copy)]
struct IndexList {
    /// The type that they start from.
    composite: Id,
    first: WordIndex,
    are_literals: bool,
}

/// The type that the instruction's indices start from; `None` if it does not index.
pub fn base_type(snapshot: &Snapshot, instruction: Instruction<'_>) -> Option<Id> {
    index_list(snapshot, instruction).map(|list| list.composite)
}

/// Each index of the instruction, outermost first.
pub fn steps<'a>(
    snapshot: &'a Snapshot,
    instruction: Instruction<'a>,
) -> impl Iterator<Item = IndexStep> + 'a {
    let list = index_list(snapshot, instruction);
    let words = list.map_or(Span::default(), |list| instruction.span_from(list.first));
    let is_literal = list.is_some_and(|list| list.are_literals);
    let mut current = list.map(|list| list.composite);

    words.iter().map_while(move |word| {
        let composite = current?;
        let index = if is_literal {
            Some(instruction.word(word).into())
        } else {
            snapshot.integer(instruction.id_at(word))
        };

        current = snapshot.part_type(composite, index);
        Some(IndexStep { word, is_literal, index, composite, part: current })
    })
}

fn index_list(snapshot: &Snapshot, instruction: Instruction<'_>) -> Option<IndexList> {
    let operation = InnerOperation::of(instruction)?;
    let op = operation.op;

    let type_at = |word| snapshot.type_of(instruction.id_at(operation.place_of(word)));
    let pointee_at = |word| snapshot.pointee(type_at(word)?);
    let (composite, first) = match op {
        Op::CompositeExtract => {
            (type_at(OpCompositeExtract::COMPOSITE)?, OpCompositeExtract::INDICES)
        }
        Op::CompositeInsert => (type_at(OpCompositeInsert::COMPOSITE)?, OpCompositeInsert::INDICES),
        Op::ArrayLength => (pointee_at(OpArrayLength::STRUCTURE)?, OpArrayLength::MEMBER),
        _ if OpAccessChain::accepts(op) => {
            (pointee_at(OpAccessChain::BASE)?, OpAccessChain::INDICES)
        }
        _ if OpPtrAccessChain::accepts(op) => {
            (pointee_at(OpPtrAccessChain::BASE)?, OpPtrAccessChain::INDICES)
        }
        _ => return None,
    };

    Some(IndexList {
        composite,
        first: operation.place_of(first),
        are_literals: !opcodes::is_any_access_chain(op),
    })
}
