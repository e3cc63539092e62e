//! Merges types, constants and imports that say the same.

use rspirv::spirv::Op;
use rustc_hash::FxHashMap;

use crate::analysis::Snapshot;
use crate::edit::{Opportunity, Term, declarations};
use crate::ir::{Id, Instruction};

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    let mut firsts: FxHashMap<_, Id> = FxHashMap::default();
    let may_merge = |&i: &Instruction<'_>| {
        declarations::is_shareable(snapshot, i)
            || matches!(
                i.op,
                Op::TypeStruct
                    | Op::TypeArray
                    | Op::TypeRuntimeArray
                    | Op::ExtInstImport
                    | Op::String
            )
    };
    snapshot.globals().filter(may_merge).filter_map(move |declaration| {
        let id = declaration.result()?;
        let decorations = snapshot.decorations(id).chain(snapshot.member_decorations(id));
        let mut decorations: Vec<_> =
            decorations.map(|decoration| (decoration.opcode(), decoration.words_from(2))).collect();
        decorations.sort_unstable();
        let first = *firsts
            .entry((declarations::contents(declaration, |id| id), decorations))
            .or_insert(id);
        (first != id).then(|| {
            Opportunity::replace(declaration.position, id, Term::Id(first)).keeping_values()
        })
    })
}
