//! What the passes that change composite types share.

use rspirv::spirv::Op;

use super::change::Edit;
use super::term::Term;
use crate::analysis::Snapshot;
use crate::analysis::values::IndexStep;
use crate::ir::views::OpComposite;
use crate::ir::{Id, Instruction};
use crate::semantics::Number;

/// The instructions that build a value of this type from constituents.
pub fn constructors_of(
    snapshot: &Snapshot,
    composite: Id,
) -> impl Iterator<Item = OpComposite<'_>> {
    snapshot.users(composite).filter_map(OpComposite::of)
}

/// Changes an index that is a literal or a constant.
pub fn set_index(
    snapshot: &Snapshot,
    access: Instruction<'_>,
    step: IndexStep,
    index: u64,
) -> Option<Edit> {
    let to = if step.is_literal {
        Term::Literal(index as u32)
    } else {
        let old = snapshot.number(access.id_at(step.word))?;
        Term::number(Number::new(old.scalar, index))
    };
    Some(Edit::set(access.position, step.word, to))
}

/// The sets of types that a pass tries: each alone, and first all vectors together, since a
/// comparison or conversion ties the lengths of two vector types.
pub fn groups<'a>(types: impl Iterator<Item = Instruction<'a>>) -> Vec<Vec<Instruction<'a>>> {
    let types: Vec<_> = types.collect();
    let vectors: Vec<_> = types
        .iter()
        .copied()
        .filter(|declaration| declaration.op == Op::TypeVector)
        .collect();

    let mut groups = Vec::new();
    if vectors.len() > 1 {
        groups.push(vectors);
    }
    groups.extend(types.into_iter().rev().map(|declaration| vec![declaration]));
    groups
}
