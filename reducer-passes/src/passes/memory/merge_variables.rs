//! Uses one variable in place of a later one of the same type.

use rspirv::spirv::{Decoration, Op};
use rustc_hash::FxHashMap;

use crate::analysis::Snapshot;
use crate::edit::Opportunity;

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    // A built-in may be out of bounds for another entry point's stage.
    let has_several_entry_points = snapshot.entry_points().count() > 1;
    let may_merge = move |id| {
        snapshot.is_used(id)
            && !(has_several_entry_points && snapshot.is_decorated(id, Decoration::BuiltIn))
    };

    let mut firsts = FxHashMap::default();
    let variables = snapshot
        .all(Op::Variable)
        .filter(move |variable| may_merge(variable.id()));

    variables.filter_map(move |variable| {
        let kind = (variable.type_id(), snapshot.function_of(variable.position));
        let first = *firsts.entry(kind).or_insert(variable.id());

        (first != variable.id()).then(|| Opportunity::replace(variable, first))
    })
}
