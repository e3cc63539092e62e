//! Leaves a loop of one block that runs once, for a bug that needs a loop but not its shape. The
//! code of the loop goes into that block, or its blocks go after the loop.

use rspirv::spirv::Op;

use crate::analysis::cfg::{Loop, LoopIndex};
use crate::analysis::{BlockIndex, Snapshot};
use crate::collections::Span;
use crate::edit::{Edit, Opportunity, Template, Term, branches};
use crate::ir::Id;
use crate::ir::views::{OpBranchConditional, OpLoopMerge};

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    snapshot.loops().all.indices().filter_map(|index| {
        let found = &snapshot.loops()[index];
        let ends_run = |&block: &BlockIndex| snapshot.cfg().successors(block).is_empty();

        if found.continue_target? == found.header {
            None
        } else if found.children.is_empty() && !found.own_blocks.iter().any(ends_run) {
            with_code_inside(snapshot, found)
        } else {
            with_blocks_after(snapshot, index)
        }
    })
}

fn with_code_inside(snapshot: &Snapshot, found: &Loop) -> Option<Opportunity> {
    let header = snapshot.block(found.header);
    let mut edits = close_header(snapshot, found, snapshot.label(found.merge?))?;

    if let Some(latch) = found.latch {
        let (old, new) = (snapshot.label(latch), header.label.into());
        edits.extend(branches::rename_predecessor(snapshot, found.header, old, &new));
    }

    for &block in found.own_blocks.iter().filter(|&&block| block != found.header) {
        edits.push(Edit::Reserve(snapshot.block(block).terminator));

        let code = Span::new(snapshot.after_phis(block), snapshot.block(block).body().end);
        if !code.is_empty() {
            edits.push(Edit::Move { what: code, before: header.tail() });
        }
    }
    Some(
        Opportunity::new(header.tail(), edits)
            .variant("inside")
            .keeping_loops_finite(),
    )
}

fn with_blocks_after(snapshot: &Snapshot, index: LoopIndex) -> Option<Opportunity> {
    let found = &snapshot.loops()[index];
    let header = snapshot.block(found.header);
    let is_body =
        |&&block: &&BlockIndex| ![found.merge, found.continue_target].contains(&Some(block));
    let &body = snapshot.cfg().successors(found.header).iter().find(is_body)?;

    let mut edits = close_header(snapshot, found, snapshot.label(body))?;
    for &block in found.own_blocks.iter().filter(|&&block| block != found.header) {
        edits.extend(branches::leave_loop(snapshot, found, block)?);
    }
    Some(
        Opportunity::new(header.tail(), edits)
            .variant("after")
            .keeping_loops_finite(),
    )
}

/// Makes the header its own continue target, from which it always goes on to `merge`.
fn close_header(snapshot: &Snapshot, found: &Loop, merge: Id) -> Option<Vec<Edit>> {
    let header = snapshot.block(found.header);
    let declaration = header.merge?;

    // Reusing the loop's own constant spares declaring another.
    let fixed_exit = |&block: &BlockIndex| {
        let condition = OpBranchConditional::of(snapshot.terminator(block))?.condition();
        Some((condition.into(), snapshot.number(condition)?.is_one()))
    };
    let (condition, leaving) = found
        .own_blocks
        .iter()
        .find_map(fixed_exit)
        .unwrap_or((Term::boolean(false), false));
    let [if_true, if_false] = if leaving { [merge, header.label] } else { [header.label, merge] };

    let branch = [condition, if_true.into(), if_false.into()];
    Some(vec![
        Edit::set(declaration, OpLoopMerge::MERGE_BLOCK, merge),
        Edit::set(declaration, OpLoopMerge::CONTINUE_TARGET, header.label),
        Edit::rewrite(header.terminator, Template::new(Op::BranchConditional, branch)),
    ])
}
