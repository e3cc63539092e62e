//! Joins a block to its only successor, when that has no other predecessor.

use rspirv::spirv::Op;

use crate::analysis::{BlockIndex, Snapshot};
use crate::edit::{Edit, Opportunity, Term};

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    (0..snapshot.blocks().len()).filter_map(|first| {
        let second = follower(snapshot, first)?;
        let (upper, lower) = (&snapshot.blocks()[first], &snapshot.blocks()[second]);
        let mut edits = vec![
            Edit::Remove(upper.terminator),
            Edit::Remove(lower.span.start),
            Edit::ReplaceUses { of: lower.label, with: Term::Id(upper.label) },
        ];
        for phi in snapshot.phis(second) {
            edits.extend([
                Edit::ReplaceUses { of: phi.word(2), with: Term::of(phi, 3) },
                Edit::Remove(phi.position),
            ]);
        }
        let follows_already = second == first + 1;
        if !is_plain(snapshot, first, second) {
            // Two joins that are each legal can give one block two roles, so these go one at a time,
            // and after the plain joins around them.
            let previous = snapshot.cfg().predecessors(first).iter().any(|&from| {
                follower(snapshot, from) == Some(first) && is_plain(snapshot, from, first)
            });
            let next = follower(snapshot, second).is_some_and(|to| is_plain(snapshot, second, to));
            if previous || next || upper.merge.is_some() && lower.merge.is_some() {
                return None;
            }
            edits.extend([Edit::Reserve(upper.span.start), Edit::Reserve(lower.span.start)]);
        }
        match upper.merge {
            Some(merge) => {
                edits.push(Edit::Move { what: merge..merge + 1, before: lower.terminator })
            }
            None if follows_already => {
                return Some(Opportunity::new(lower.span.start, edits).keeping_values());
            }
            None => {}
        }
        edits.push(Edit::Move { what: lower.span.clone(), before: upper.terminator });
        Some(Opportunity::new(lower.span.start, edits).keeping_values())
    })
}

fn follower(snapshot: &Snapshot, block: BlockIndex) -> Option<BlockIndex> {
    let &[next] = snapshot.cfg().successors(block) else { return None };
    let is_alone = snapshot.cfg().predecessors(next) == [block] && next != block;
    (snapshot.terminator(block).op == Op::Branch && is_alone).then_some(next)
}

/// Neither block has a structural role that the join would move.
fn is_plain(snapshot: &Snapshot, first: BlockIndex, second: BlockIndex) -> bool {
    snapshot.blocks()[first].merge.is_none() && snapshot.constructs().declaring(second).is_none()
}
