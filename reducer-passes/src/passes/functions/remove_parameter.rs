//! Drops a parameter and its arguments. A pointer to function memory becomes a local variable.

use rspirv::spirv::{Op, StorageClass};

use crate::analysis::{Function, Snapshot};
use crate::edit::{Edit, Opportunity, Template, Term};
use crate::ir::Instruction;

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    // A kernel is an entry point with parameters.
    let is_free = |function: &&Function| {
        !function.blocks.is_empty()
            && snapshot.users(function.id).all(|(user, _)| {
                matches!(user.op, Op::FunctionCall | Op::EntryPoint) || snapshot.is_debug_info(user)
            })
    };
    snapshot.functions().iter().filter(is_free).flat_map(move |function| {
        let parameters = snapshot.parameters(function).enumerate();
        parameters
            .filter_map(move |(index, parameter)| without(snapshot, function, index, parameter))
    })
}

fn without(
    snapshot: &Snapshot,
    function: &Function,
    index: usize,
    parameter: Instruction<'_>,
) -> Option<Opportunity> {
    let (at, id) = (function.span.start, parameter.word(2));
    let signature = snapshot.definition(snapshot.at(at).word(4))?.words_from(2).iter().enumerate();
    let kept =
        signature.filter(|&(place, _)| place != index + 1).map(|(_, &of_type)| Term::Id(of_type));
    let mut edits = vec![
        Edit::Remove(parameter.position),
        Edit::SetWord { at, word: 4, to: Term::declared(Op::TypeFunction, kept) },
    ];
    edits.extend(
        snapshot
            .calls_to(function.id)
            .map(|call| Edit::DropWords { at: call.position, words: 4 + index..5 + index }),
    );
    if snapshot.is_used(id) && snapshot.storage_of(id) == Some(StorageClass::Function) {
        let new = Template::new(
            Op::Variable,
            [Term::of(parameter, 1), Term::Fresh(0), Term::Literal(StorageClass::Function as u32)],
        );
        let before = snapshot.blocks()[function.blocks.start].span.start + 1;
        edits.extend([
            Edit::Insert { before, new },
            Edit::ReplaceUses { of: id, with: Term::Fresh(0) },
        ]);
    }
    Some(Opportunity::new(parameter.position, edits).risk(if snapshot.is_used(id) {
        0.3
    } else {
        0.03
    }))
}
