//! Parts of composites that were only just put together.

use rspirv::spirv::Op;

use crate::analysis::Snapshot;
use crate::edit::Term;
use crate::ir::views::{OpComposite, OpCompositeExtract, View};
use crate::ir::{Id, Instruction, opcodes};

/// How many constructions and insertions an extraction looks through.
const MAX_STEPS: usize = 16;

/// A part of a value. With no indices, it is the value itself.
#[derive(Clone, Copy)]
struct PartOf<'a> {
    value: Id,
    indices: &'a [u32],
}

/// The value that an extraction gets back.
pub(super) fn extracted(snapshot: &Snapshot, extract: OpCompositeExtract<'_>) -> Option<Id> {
    let origin = origin_of(snapshot, extract)?;
    origin.indices.is_empty().then_some(origin.value)
}

/// A part of a null, or a composite of constants.
pub(super) fn constant(snapshot: &Snapshot, instruction: Instruction<'_>) -> Option<Term> {
    match instruction.view() {
        View::OpCompositeExtract(extract)
            if snapshot.op_of(origin_of(snapshot, extract)?.value) == Op::ConstantNull =>
        {
            Term::zero(snapshot, extract.type_id())
        }
        View::OpComposite(composite) if lists_each_part(snapshot, composite) => {
            let parts = composite.constituents().iter();
            let is_constant = parts
                .clone()
                .all(|part| opcodes::is_fixed_constant(snapshot.op_of(part)));
            is_constant.then(|| Term::composite(composite.type_id(), parts.map(Term::Id)))
        }
        _ => None,
    }
}

/// The earliest value that holds the extracted part; `None` if there is no such part.
fn origin_of<'a>(snapshot: &'a Snapshot, extract: OpCompositeExtract<'a>) -> Option<PartOf<'a>> {
    let mut part = PartOf { value: extract.composite(), indices: extract.indices() };

    for _ in 0..MAX_STEPS {
        let Some((&index, deeper)) = part.indices.split_first() else { break };
        let Some(definition) = snapshot.definition(part.value) else { break };

        part = match definition.view() {
            View::OpComposite(composite)
                if composite.op != Op::SpecConstantComposite
                    && lists_each_part(snapshot, composite) =>
            {
                PartOf { value: composite.constituents().get(index as usize)?, indices: deeper }
            }
            View::OpCompositeInsert(insert) => match part.indices.strip_prefix(insert.indices()) {
                Some(indices) => PartOf { value: insert.object(), indices },
                // Something was inserted into the part, so it is found nowhere earlier.
                None if insert.indices().starts_with(part.indices) => break,
                None => PartOf { value: insert.composite(), ..part },
            },
            _ => break,
        };
    }
    Some(part)
}

/// A vector can also be made of shorter vectors.
fn lists_each_part(snapshot: &Snapshot, composite: OpComposite<'_>) -> bool {
    snapshot.part_count(composite.type_id()) == Some(composite.constituents().len() as u64)
}
