//! Gives a loop of the input that plainly never ends an exit, which it takes at once.

use rspirv::spirv::Op;

use crate::analysis::Snapshot;
use crate::analysis::cfg::Loop;
use crate::edit::{Edit, Opportunity, Template, Term, branches};
use crate::ir::views::OpBranchConditional;

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    let endless = snapshot
        .endless_loops()
        .possible
        .iter()
        .map(|&index| &snapshot.loops()[index]);
    endless
        .flat_map(|found| [by_its_own_exit(snapshot, found), at_the_latch(snapshot, found)])
        .flatten()
}

fn by_its_own_exit(snapshot: &Snapshot, found: &Loop) -> Option<Opportunity> {
    let (block, leaving) = found
        .own_blocks
        .iter()
        .find_map(|&block| Some((block, snapshot.leaving_condition(block)?)))?;

    let branch = snapshot.block(block).terminator;
    let exit = Edit::set(branch, OpBranchConditional::CONDITION, Term::boolean(leaving));
    Some(leave(snapshot, found, exit).variant("exit"))
}

fn at_the_latch(snapshot: &Snapshot, found: &Loop) -> Option<Opportunity> {
    let [header, merge] = [found.header, found.merge?].map(|block| snapshot.label(block).into());
    let branch = Template::new(Op::BranchConditional, [Term::boolean(false), header, merge]);

    let exit = Edit::rewrite(snapshot.block(found.latch?).terminator, branch);
    Some(leave(snapshot, found, exit).variant("latch"))
}

fn leave(snapshot: &Snapshot, found: &Loop, exit: Edit) -> Opportunity {
    let mut edits = vec![exit];

    // Compilers put that after an endless loop, and it is undefined to get there.
    let dead_end = found
        .merge
        .filter(|&merge| snapshot.terminator(merge).op == Op::Unreachable);
    if let Some(merge) = dead_end {
        let plain_return = branches::plain_return(snapshot, merge);
        edits.extend(plain_return.map(|to| Edit::rewrite(snapshot.block(merge).terminator, to)));
    }
    Opportunity::new(snapshot.block(found.header).tail(), edits).keeping_loops_finite()
}
