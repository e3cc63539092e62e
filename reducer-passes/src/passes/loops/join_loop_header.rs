//! Joins the header of a loop that is left at once to the block before it, or to the one after.
//!
//! `merge-blocks` can do neither, since the header has two predecessors and two successors.

use rspirv::spirv::Op;

use crate::analysis::Snapshot;
use crate::analysis::cfg::Loop;
use crate::edit::{Edit, Opportunity, Template, Term, branches};

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    let loops = snapshot.loops();
    let all = loops.all.indices().map(move |index| &loops[index]);

    all.filter(|found| snapshot.always_leaves(found.header))
        .flat_map(|found| [with_preheader(snapshot, found), with_body(snapshot, found)])
        .flatten()
}

/// The header runs once, and so does the code that moves into it.
fn with_preheader(snapshot: &Snapshot, found: &Loop) -> Option<Opportunity> {
    let (preheader, latch) = (found.preheader?, snapshot.label(found.latch?));
    let (upper, header) = (snapshot.block(preheader), snapshot.block(found.header));
    // `remove-block` takes an empty one.
    if upper.merge.is_some() || upper.body().is_empty() {
        return None;
    }

    let mut edits = branches::bypass(snapshot, preheader, found.header)?;
    for phi in snapshot.phis(preheader) {
        let inputs = phi.operand_ids().chain([phi.id(), latch]).map(Term::Id);
        edits.push(Edit::rewrite(phi.position, Template::redefining(*phi, Op::Phi, inputs)));
    }
    edits.push(Edit::Move { what: upper.body(), before: snapshot.after_phis(found.header) });
    edits.push(Edit::Reserve(header.terminator));

    Some(
        Opportunity::new(header.tail(), edits)
            .variant("preheader")
            .keeping_loops_finite(),
    )
}

/// The exit goes to the end of the body, which then runs once.
fn with_body(snapshot: &Snapshot, found: &Loop) -> Option<Opportunity> {
    let (latch, merge) = (found.latch?, found.merge?);
    let &body = snapshot
        .cfg()
        .successors(found.header)
        .iter()
        .find(|&&next| next != merge)?;
    let (header, lower) = (snapshot.block(found.header), snapshot.block(body));

    let is_plain = lower.merge.is_none()
        && snapshot.cfg().predecessors(body) == [found.header]
        && snapshot.constructs().declaring(body).is_none()
        && matches!(snapshot.terminator(body).op, Op::Branch | Op::BranchConditional)
        && snapshot.phis(body).next().is_none();
    if !is_plain || snapshot.terminator(latch).op != Op::Branch {
        return None;
    }

    let to_header = |id| Term::Id(if id == lower.label { header.label } else { id });
    let exit = snapshot.terminator(found.header);
    let new_exit = Template::new(Op::BranchConditional, exit.operand_ids().map(to_header));
    let mut edits = vec![
        Edit::rewrite(snapshot.block(latch).terminator, new_exit),
        Edit::Remove(header.terminator),
        Edit::Remove(lower.start()),
        Edit::replace_uses(lower.label, header.label),
        Edit::Move { what: lower.body(), before: header.tail() },
        Edit::move_one(lower.terminator, header.terminator),
    ];
    edits.extend(branches::rename_predecessor(
        snapshot,
        merge,
        header.label,
        &snapshot.label(latch).into(),
    ));

    // Anchored at the exit, it counts as one that may hang: a loop in the body comes to run.
    Some(Opportunity::new(header.terminator, edits).variant("body"))
}
