//! Shortens an array to one element, or a vector or matrix to two.

use rspirv::spirv::Op;

use crate::analysis::{Number, Snapshot, indexing};
use crate::edit::{Edit, Opportunity, Term, composites};
use crate::ir::Instruction;

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    let accesses = indexing::by_composite(snapshot);
    let length_for =
        |declaration: Instruction<'_>| if declaration.op == Op::TypeArray { 1 } else { 2 };
    let long = snapshot.globals().filter(move |&declaration| {
        matches!(declaration.op, Op::TypeArray | Op::TypeVector | Op::TypeMatrix)
            && snapshot.part_count(declaration.word(1)) > Some(length_for(declaration))
    });
    composites::groups(long).filter_map(move |group| {
        let mut edits = Vec::new();
        for &declaration in &group {
            let (id, length) = (declaration.word(1), length_for(declaration));
            let to = match declaration.op {
                Op::TypeArray => {
                    Term::number(Number::new(snapshot.number(declaration.word(3))?.scalar, length))
                }
                _ => Term::Literal(2),
            };
            edits.push(Edit::SetWord { at: declaration.position, word: 3, to });
            let beyond = accesses
                .get(&id)
                .into_iter()
                .flatten()
                .filter(|(_, step)| step.index >= Some(length));
            edits
                .extend(beyond.filter_map(|&(access, step)| {
                    composites::set_index(snapshot, access, step, 0)
                }));
            for builder in composites::builders_of(snapshot, id) {
                edits.push(Edit::DropWords {
                    at: builder.position,
                    words: 3 + constituents_kept(snapshot, builder, length)..builder.words.len(),
                });
            }
            for (shuffle, _) in snapshot.users(id).filter(|(user, _)| user.op == Op::VectorShuffle)
            {
                let at = shuffle.position;
                edits.extend([
                    Edit::set_literal(at, 5, 0),
                    Edit::set_literal(at, 6, 1),
                    Edit::DropWords { at, words: 7..shuffle.words.len() },
                ]);
            }
        }
        Some(Opportunity::new(group[0].position, edits).variant(group.len()))
    })
}

/// A vector may be built from shorter vectors.
fn constituents_kept(snapshot: &Snapshot, builder: Instruction<'_>, length: u64) -> usize {
    let starts_with_vector = snapshot
        .type_of(builder.word(3))
        .is_some_and(|first| snapshot.op_of(first) == Op::TypeVector);
    if snapshot.op_of(builder.word(1)) == Op::TypeVector && starts_with_vector {
        1
    } else {
        length as usize
    }
}
