//! Removes members of a struct, and whatever reaches into them.

use std::rc::Rc;

use rspirv::spirv::Op;
use rustc_hash::FxHashMap;

use crate::analysis::Snapshot;
use crate::analysis::indexing::{self, Step};
use crate::edit::{Edit, Opportunity, composites};
use crate::ir::{Id, Instruction, opcodes};

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    let by_composite = Rc::new(indexing::by_composite(snapshot));
    let has_no_group = |structure: &Instruction<'_>| {
        snapshot
            .mentions(structure.word(1))
            .all(|(mention, _)| mention.op != Op::GroupMemberDecorate)
    };
    let alone = snapshot.all(Op::TypeStruct).filter(has_no_group).map(|structure| vec![structure]);
    // The two sides of a logical copy have to lose a member together.
    let pairs = snapshot.all(Op::CopyLogical).filter_map(move |copy| {
        let sides = [copy.word(1), snapshot.type_of(copy.word(3))?];
        let sides = sides.map(|id| snapshot.definition(id).filter(|i| i.op == Op::TypeStruct));
        sides.into_iter().map(|side| side.filter(has_no_group)).collect::<Option<Vec<_>>>()
    });
    alone.chain(pairs).flat_map(move |group| shrink(snapshot, by_composite.clone(), group))
}

type Accesses<'a> = FxHashMap<Id, Vec<(Instruction<'a>, Step)>>;

fn shrink<'a>(
    snapshot: &'a Snapshot,
    by_composite: Rc<Accesses<'a>>,
    group: Vec<Instruction<'a>>,
) -> impl Iterator<Item = Opportunity> {
    let count = group.iter().map(|structure| structure.words_from(2).len()).min().unwrap_or(0);
    let mut is_used = vec![false; count];
    let accesses = group.iter().filter_map(|structure| by_composite.get(&structure.word(1)));
    for member in accesses.flatten().filter_map(|(_, step)| step.index) {
        is_used.get_mut(member as usize).into_iter().for_each(|used| *used = true);
    }
    let unused: Vec<usize> = (0..count).filter(|&member| !is_used[member]).collect();
    // Renumbering the later members can take new constants, which removing several at once saves.
    let together = (unused.len() > 1).then_some(unused);
    together.into_iter().chain((0..count).rev().map(|member| vec![member])).map(move |members| {
        let edits = group.iter().flat_map(|&structure| {
            let accesses = by_composite.get(&structure.word(1)).map_or(&[][..], Vec::as_slice);
            without(snapshot, structure, accesses, &members)
        });
        let risk = if is_used[members[0]] { 0.4 } else { 0.08 };
        Opportunity::new(group[0].position, edits).variant((count, group.len(), members)).risk(risk)
    })
}

/// `members` is sorted.
fn without(
    snapshot: &Snapshot,
    structure: Instruction<'_>,
    accesses: &[(Instruction<'_>, Step)],
    members: &[usize],
) -> Vec<Edit> {
    let id = structure.word(1);
    let new_index = |old: u64| {
        members.binary_search(&(old as usize)).err().map(|gone_before| old - gone_before as u64)
    };
    let drop_from = |at, first: usize| {
        members
            .iter()
            .map(move |member| Edit::DropWords { at, words: first + member..first + member + 1 })
    };
    let mut edits: Vec<_> = drop_from(structure.position, 2).collect();
    edits.extend(
        composites::builders_of(snapshot, id).flat_map(|builder| drop_from(builder.position, 3)),
    );
    for &(access, step) in accesses {
        match step.index.map(new_index) {
            Some(None) => edits.push(Edit::Remove(access.position)),
            Some(Some(index)) if step.index != Some(index) => {
                edits.extend(composites::set_index(snapshot, access, step, index))
            }
            _ => {}
        }
    }
    for (mention, _) in snapshot
        .mentions(id)
        .filter(|(i, _)| opcodes::is_member_decoration(i.op) || i.op == Op::MemberName)
    {
        edits.push(match new_index(mention.word(2).into()) {
            Some(index) => Edit::set_literal(mention.position, 2, index as u32),
            None => Edit::Remove(mention.position),
        });
    }
    edits
}
