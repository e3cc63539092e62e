//! Merges types, constants and imports that say the same.

use rspirv::spirv::Op;
use rustc_hash::FxHashMap;

use crate::analysis::Snapshot;
use crate::edit::{Opportunity, declarations};
use crate::ir::views::{OpDecorate, OpMemberDecorate};
use crate::ir::{Id, Instruction};

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    let mut firsts = FxHashMap::default();
    let mergeable = snapshot.globals().filter(|&global| may_merge(snapshot, global));

    mergeable.filter_map(move |declaration| {
        let id = declaration.result()?;
        let meaning = (declarations::contents(declaration), decorations_of(snapshot, id));
        let first = *firsts.entry(meaning).or_insert(id);

        (first != id).then(|| Opportunity::replace(declaration, first).keeping_values())
    })
}

fn may_merge(snapshot: &Snapshot, global: Instruction<'_>) -> bool {
    matches!(
        global.op,
        Op::TypeStruct | Op::TypeArray | Op::TypeRuntimeArray | Op::ExtInstImport | Op::String
    ) || declarations::is_shareable(snapshot, global)
}

/// The opcode of each, and its words after the target, in a fixed order.
fn decorations_of(snapshot: &Snapshot, id: Id) -> Vec<(u32, &[u32])> {
    let own = snapshot
        .decorations(id)
        .map(|found| (found.opcode(), found.words_from(OpDecorate::DECORATION)));
    let of_members = snapshot
        .member_decorations(id)
        .map(|found| (found.opcode(), found.words_from(OpMemberDecorate::MEMBER)));

    let mut all: Vec<_> = own.chain(of_members).collect();
    all.sort_unstable();
    all
}
