//! Shortens an array, to one element or by halves, or a vector or matrix to two.

use std::rc::Rc;

use rspirv::spirv::Op;

use crate::analysis::Snapshot;
use crate::analysis::values::StepsByComposite;
use crate::collections::Span;
use crate::edit::{Edit, Opportunity, Term, composites};
use crate::ir::Instruction;
use crate::ir::views::{
    OpComposite, OpTypeArray, OpTypeMatrix, OpTypeVector, OpVectorShuffle, View,
};
use crate::passes::halving;
use crate::semantics::Number;

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    let steps = Rc::new(StepsByComposite::new(snapshot));
    let long_types = snapshot.globals().filter(|&global| {
        least_length(global).is_some_and(|least| snapshot.part_count(global.id()) > Some(least))
    });

    composites::groups(long_types).into_iter().flat_map(move |group| {
        let steps = steps.clone();

        lengths(snapshot, &group).into_iter().filter_map(move |length| {
            let mut edits = Vec::new();
            for &declaration in &group {
                edits.extend(shorten(snapshot, &steps, declaration, length)?);
            }
            Some(Opportunity::new(group[0].position, edits).variant((group.len(), length)))
        })
    })
}

/// `None` stands for the least that each type can have.
fn lengths(snapshot: &Snapshot, group: &[Instruction<'_>]) -> Vec<Option<u64>> {
    let current = match group {
        [array] if array.op == Op::TypeArray => snapshot.part_count(array.id()).unwrap_or(0),
        _ => 0,
    };

    [None]
        .into_iter()
        .chain(halving::sizes_below(current, 1).skip(1).map(Some))
        .collect()
}

fn least_length(declaration: Instruction<'_>) -> Option<u64> {
    match declaration.op {
        Op::TypeArray => Some(1),
        Op::TypeVector | Op::TypeMatrix => Some(2),
        _ => None,
    }
}

fn shorten(
    snapshot: &Snapshot,
    steps: &StepsByComposite<'_>,
    declaration: Instruction<'_>,
    length: Option<u64>,
) -> Option<Vec<Edit>> {
    let id = declaration.id();
    let length = length.or(least_length(declaration))?;
    let mut edits = vec![set_length(snapshot, declaration, length)?];

    for &(access, step) in steps.of(id) {
        if step.index >= Some(length) {
            edits.extend(composites::set_index(snapshot, access, step, 0));
        }
    }

    for constructor in composites::constructors_of(snapshot, id) {
        let kept = constituents_kept(snapshot, constructor, length);
        edits.push(Edit::truncate(*constructor, OpComposite::CONSTITUENTS + kept));
    }

    for shuffle in snapshot.users(id).filter_map(OpVectorShuffle::of) {
        let kept = Span::with_len(OpVectorShuffle::COMPONENTS, length as usize);
        for (word, component) in kept.iter().zip(0..) {
            edits.push(Edit::set(shuffle.position, word, Term::Literal(component)));
        }
        edits.push(Edit::truncate(*shuffle, kept.end));
    }
    Some(edits)
}

fn set_length(snapshot: &Snapshot, declaration: Instruction<'_>, length: u64) -> Option<Edit> {
    let at = declaration.position;

    Some(match declaration.view() {
        View::OpTypeArray(array) => {
            let constant = Number::new(snapshot.number(array.length())?.scalar, length);
            Edit::set(at, OpTypeArray::LENGTH, Term::number(constant))
        }
        View::OpTypeMatrix(_) => Edit::set(at, OpTypeMatrix::COUNT, Term::Literal(length as u32)),
        _ => Edit::set(at, OpTypeVector::COUNT, Term::Literal(length as u32)),
    })
}

/// A vector may be built from shorter vectors.
fn constituents_kept(snapshot: &Snapshot, constructor: OpComposite<'_>, length: u64) -> usize {
    let is_vector = |of_type| snapshot.op_of(of_type) == Op::TypeVector;
    let first_type = constructor
        .constituents()
        .first()
        .and_then(|first| snapshot.type_of(first));

    if is_vector(constructor.type_id()) && first_type.is_some_and(is_vector) {
        1
    } else {
        length as usize
    }
}
