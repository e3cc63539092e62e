//! Uses one variable in place of a later one of the same type.

use rspirv::spirv::{Decoration, Op};
use rustc_hash::FxHashMap;

use crate::analysis::Snapshot;
use crate::edit::{Opportunity, Term};
use crate::ir::Id;

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    let mut firsts: FxHashMap<_, Id> = FxHashMap::default();
    // A built-in may be out of bounds for another entry point's stage.
    let is_shared = |id| {
        snapshot.is_decorated(id, Decoration::BuiltIn) && snapshot.entry_points().nth(1).is_some()
    };
    snapshot
        .all(Op::Variable)
        .filter(move |variable| snapshot.is_used(variable.word(2)) && !is_shared(variable.word(2)))
        .filter_map(move |variable| {
            let id = variable.word(2);
            let first = *firsts
                .entry((variable.word(1), snapshot.layout().function_of(variable.position)))
                .or_insert(id);
            (first != id).then(|| Opportunity::replace(variable.position, id, Term::Id(first)))
        })
}
