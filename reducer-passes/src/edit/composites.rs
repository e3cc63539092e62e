//! What the passes that change composite types share.

use rspirv::spirv::Op;

use super::{Edit, Term};
use crate::analysis::indexing::Step;
use crate::analysis::{Number, Snapshot};
use crate::ir::{Id, Instruction};

/// The instructions that build a value of this type from constituents, which start at word 3.
pub fn builders_of(snapshot: &Snapshot, composite: Id) -> impl Iterator<Item = Instruction<'_>> {
    let users = snapshot.users(composite).map(|(user, _)| user);
    users.filter(|user| {
        matches!(
            user.op,
            Op::CompositeConstruct | Op::ConstantComposite | Op::SpecConstantComposite
        )
    })
}

/// Changes an index that is a literal or a constant.
pub fn set_index(
    snapshot: &Snapshot,
    access: Instruction<'_>,
    step: Step,
    index: u64,
) -> Option<Edit> {
    let to = match step.is_literal {
        true => Term::Literal(index as u32),
        false => Term::number(Number::new(snapshot.number(access.word(step.word))?.scalar, index)),
    };
    Some(Edit::SetWord { at: access.position, word: step.word, to })
}

/// The sets of types that a pass tries: each alone, and first all vectors together, since a
/// comparison or conversion ties the lengths of two vector types.
pub fn groups<'a>(
    types: impl Iterator<Item = Instruction<'a>>,
) -> impl Iterator<Item = Vec<Instruction<'a>>> {
    let types: Vec<_> = types.collect();
    let vectors: Vec<_> =
        types.iter().copied().filter(|declaration| declaration.op == Op::TypeVector).collect();
    (vectors.len() > 1)
        .then_some(vectors)
        .into_iter()
        .chain(types.into_iter().rev().map(|declaration| vec![declaration]))
}
