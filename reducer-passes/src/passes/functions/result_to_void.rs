//! Makes a function return nothing. Its callers get a constant.

use rspirv::spirv::Op;

use crate::analysis::Snapshot;
use crate::edit::{Edit, Opportunity, Template, Term};

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    snapshot.functions().iter().filter_map(|function| {
        let (start, void) = (snapshot.at(function.span.start), Term::declared(Op::TypeVoid, []));
        if snapshot.op_of(start.word(1)) == Op::TypeVoid
            || function.blocks.is_empty()
            || !snapshot.is_only_called(function.id)
        {
            return None;
        }
        let parameters = snapshot.parameters(function).map(|parameter| Term::of(parameter, 1));
        let signature =
            Term::declared(Op::TypeFunction, [void.clone()].into_iter().chain(parameters));
        let set = |at, word, to| Edit::SetWord { at, word, to };
        let mut edits =
            vec![set(start.position, 1, void.clone()), set(start.position, 4, signature)];
        for exit in snapshot
            .range(function.span.clone())
            .filter(|instruction| instruction.op == Op::ReturnValue)
        {
            edits.push(Edit::Rewrite { at: exit.position, to: Template::new(Op::Return, []) });
        }
        // With a new id for each call, repair sees the old results as deleted.
        for (number, call) in (0..).zip(snapshot.calls_to(function.id)) {
            edits.extend([
                set(call.position, 1, void.clone()),
                set(call.position, 2, Term::Fresh(number)),
            ]);
        }
        Some(Opportunity::new(start.position, edits))
    })
}
