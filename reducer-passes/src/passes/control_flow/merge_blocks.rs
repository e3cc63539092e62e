//! Joins a block to its only successor, when that has no other predecessor.

use rspirv::spirv::Op;

use crate::analysis::{BlockIndex, Snapshot};
use crate::edit::{Edit, Opportunity};

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    snapshot
        .blocks()
        .indices()
        .filter_map(|first| join(snapshot, first, follower(snapshot, first)?))
}

fn join(snapshot: &Snapshot, first: BlockIndex, second: BlockIndex) -> Option<Opportunity> {
    let upper = snapshot.block(first);
    let lower = snapshot.block(second);

    let mut edits = vec![
        Edit::Remove(upper.terminator),
        Edit::Remove(lower.start()),
        Edit::replace_uses(lower.label, upper.label),
    ];
    for phi in snapshot.phis(second) {
        let value = phi.inputs().next()?.value;
        if !snapshot.can_stand_for(value, phi.id()) {
            return None;
        }
        edits.extend(Edit::replace(*phi, value));
    }

    // Two joins that are each legal can give one block two roles, so those that move a role go one
    // at a time, and after the plain joins around them.
    if !is_plain(snapshot, first, second) {
        let are_both_headers = upper.merge.is_some() && lower.merge.is_some();
        if are_both_headers
            || has_plain_join_before(snapshot, first)
            || has_plain_join_after(snapshot, second)
        {
            return None;
        }
        edits.extend([Edit::Reserve(upper.start()), Edit::Reserve(lower.start())]);
    }

    if let Some(merge) = upper.merge {
        edits.push(Edit::move_one(merge, lower.terminator));
    }
    if upper.merge.is_some() || second != first + 1 {
        edits.push(Edit::Move { what: lower.span, before: upper.terminator });
    }

    Some(Opportunity::new(lower.start(), edits).keeping_values())
}

/// The block that always runs after this one, and after no other.
fn follower(snapshot: &Snapshot, block: BlockIndex) -> Option<BlockIndex> {
    let &[next] = snapshot.cfg().successors(block) else { return None };
    let is_only_predecessor = snapshot.cfg().predecessors(next) == [block];

    (snapshot.terminator(block).op == Op::Branch && is_only_predecessor && next != block)
        .then_some(next)
}

/// Neither block has a structural role that the join would move.
fn is_plain(snapshot: &Snapshot, first: BlockIndex, second: BlockIndex) -> bool {
    snapshot.block(first).merge.is_none() && snapshot.constructs().declaring(second).is_none()
}

fn has_plain_join_after(snapshot: &Snapshot, block: BlockIndex) -> bool {
    follower(snapshot, block).is_some_and(|next| is_plain(snapshot, block, next))
}

fn has_plain_join_before(snapshot: &Snapshot, block: BlockIndex) -> bool {
    snapshot
        .cfg()
        .predecessors(block)
        .iter()
        .any(|&from| has_plain_join_after(snapshot, from))
}
