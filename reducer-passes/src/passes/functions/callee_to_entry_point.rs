//! Makes a function that an entry point calls the entry point, under the same name.

use rspirv::spirv::Op;

use crate::analysis::Snapshot;
use crate::edit::{Edit, Opportunity, Term};
use crate::ir::opcodes;

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    let entries = snapshot
        .entry_points()
        .filter_map(|entry| Some((entry, snapshot.function_with_id(entry.word(2))?)));
    entries.flat_map(move |(entry, old)| {
        let callees = snapshot
            .calls()
            .graph
            .successors(old)
            .iter()
            .map(|&callee| &snapshot.functions()[callee]);
        let old = &snapshot.functions()[old];
        let returns_nothing = |start| snapshot.op_of(snapshot.at(start).word(1)) == Op::TypeVoid;
        callees.filter(move |new| !new.blocks.is_empty() && returns_nothing(new.span.start)).map(
            move |new| {
                let modes = snapshot
                    .mentions(old.id)
                    .filter(|(mention, _)| opcodes::is_execution_mode(mention.op));
                let places =
                    modes.map(|(mode, word)| (mode.position, word)).chain([(entry.position, 2)]);
                let edits =
                    places.map(|(at, word)| Edit::SetWord { at, word, to: Term::Id(new.id) });
                Opportunity::new(new.span.start, edits.chain([Edit::Remove(old.span.start)]))
                    .variant(entry.tag)
            },
        )
    })
}
