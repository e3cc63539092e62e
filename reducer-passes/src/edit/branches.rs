//! Edits of control flow that several passes share. Repair removes the blocks that they cut off.

use rspirv::spirv::Op;

use super::change::Edit;
use super::opportunity::Opportunity;
use super::term::{Template, Term};
use crate::analysis::cfg::{Loop, LoopIndex};
use crate::analysis::{BlockIndex, Snapshot};
use crate::ir::Id;
use crate::ir::views::{OpPhi, PhiInput};

/// Ends the block with `terminator`, which must not be conditional. A loop header stays one.
pub fn end_with(snapshot: &Snapshot, block: BlockIndex, terminator: Template) -> Vec<Edit> {
    let mut edits = vec![Edit::rewrite(snapshot.block(block).terminator, terminator)];

    if snapshot.has_merge(block, Op::SelectionMerge) {
        edits.push(Edit::Remove(snapshot.block(block).tail()));
    }
    edits
}

/// Makes the block branch to `target` alone.
pub fn keep_arm(snapshot: &Snapshot, block: BlockIndex, target: BlockIndex) -> Vec<Edit> {
    end_with(snapshot, block, Template::branch(snapshot.label(target)))
}

/// Makes the header of a selection, switch or loop go straight to its merge block.
pub fn collapse(snapshot: &Snapshot, header: BlockIndex) -> Vec<Edit> {
    let Some(merge) = snapshot.merge_instruction(header) else { return Vec::new() };
    let branch = Template::branch(merge.merge_block());

    vec![Edit::Remove(merge.position), Edit::rewrite(snapshot.block(header).terminator, branch)]
}

/// A return from the function that holds this block; `None` if there is no value to return.
pub fn plain_return(snapshot: &Snapshot, block: BlockIndex) -> Option<Template> {
    let function = snapshot.function_of_block(block);
    if snapshot.returns_void(function) {
        return Some(Template::new(Op::Return, []));
    }

    let zero = Term::zero(snapshot, snapshot.return_type(function))?;
    Some(Template::new(Op::ReturnValue, [zero]))
}

/// Makes the phis of a block take from `new` what they took from the block labelled `old`.
pub fn rename_predecessor(
    snapshot: &Snapshot,
    block: BlockIndex,
    old: Id,
    new: &Term,
) -> Vec<Edit> {
    let mut edits = Vec::new();

    for phi in snapshot.phis(block) {
        let places = phi.operands().filter(|&(_, id)| id == old);
        edits.extend(places.map(|(word, _)| Edit::set(phi.position, word, new.clone())));
    }
    edits
}

/// Removes a block's label and branch, and sends its predecessors to the target of that branch.
/// `None` for an entry block, and for one that is its own target.
pub fn bypass(snapshot: &Snapshot, index: BlockIndex, target: BlockIndex) -> Option<Vec<Edit>> {
    if snapshot.function_of_block(index).entry_block() == Some(index) || target == index {
        return None;
    }

    let block = snapshot.block(index);
    let mut edits = vec![
        Edit::Remove(block.start()),
        Edit::Remove(block.terminator),
        Edit::replace_uses(block.label, snapshot.label(target)),
    ];
    for &neighbour in snapshot.cfg().predecessors(index).iter().chain([&target]) {
        edits.push(Edit::Rely(snapshot.block(neighbour).start()));
    }
    for phi in snapshot.phis(target) {
        edits.push(Edit::rewrite(phi.position, phi_without(snapshot, phi, index)));
    }
    Some(edits)
}

/// The phi, with what came from the bypassed block coming from each of its predecessors.
fn phi_without(snapshot: &Snapshot, phi: OpPhi<'_>, bypassed: BlockIndex) -> Template {
    let mut pairs = Vec::new();

    for PhiInput { value, parent } in phi.inputs() {
        if parent == snapshot.label(bypassed) {
            for &from in snapshot.cfg().predecessors(bypassed) {
                pairs.extend([value, snapshot.label(from)]);
            }
        } else {
            pairs.extend([value, parent]);
        }
    }
    Template::redefining(*phi, Op::Phi, pairs.into_iter().map(Term::Id))
}

/// For each terminator with this opcode, an opportunity for each of its arms to be the only one.
pub fn single_arms(snapshot: &Snapshot, op: Op) -> impl Iterator<Item = Opportunity> {
    let blocks = snapshot
        .blocks()
        .indices()
        .filter(move |&block| snapshot.terminator(block).op == op);

    blocks.flat_map(move |block| {
        snapshot
            .cfg()
            .successors(block)
            .iter()
            .map(move |&arm| single_arm(snapshot, block, arm))
    })
}

fn single_arm(snapshot: &Snapshot, block: BlockIndex, arm: BlockIndex) -> Opportunity {
    let arm_label = snapshot.at(snapshot.block(arm).start());
    let opportunity =
        Opportunity::new(snapshot.block(block).terminator, keep_arm(snapshot, block, arm))
            .variant(arm_label.tag);

    let loops = snapshot.loops();
    let leaves_loop = loops.innermost(block).is_some_and(|index| !loops.contains(index, arm));
    if leaves_loop {
        opportunity.keeping_loops_finite()
    } else {
        opportunity
    }
}

/// What becomes of a loop's first conditional exit when the loop goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ExitTest {
    Dropped,
    /// As a selection around the rest of the body.
    Kept,
}

/// Makes a loop run at most once. Breaks and continues inside selections go to the end of those
/// selections instead. The conditional exits outside selections are not taken.
pub fn remove_back_edge(
    snapshot: &Snapshot,
    index: LoopIndex,
    mut exit_test: ExitTest,
) -> Option<Opportunity> {
    let found = &snapshot.loops()[index];
    let declaration = snapshot.block(found.header).merge?;

    let merge = snapshot.label(found.merge?);
    let mut edits = vec![Edit::Remove(declaration)];

    for &block in &found.own_blocks {
        if exit_test == ExitTest::Kept && is_exit_test(snapshot, found, block) {
            let terminator = snapshot.block(block).terminator;
            edits.push(Edit::insert(terminator, Template::selection_merge(merge)));
            exit_test = ExitTest::Dropped;
        } else {
            edits.extend(leave_loop(snapshot, found, block)?);
        }
    }

    Some(Opportunity::new(declaration, edits).keeping_loops_finite())
}

/// Outside the loop's selections, the block either leaves the loop or goes on with the iteration.
fn is_exit_test(snapshot: &Snapshot, found: &Loop, block: BlockIndex) -> bool {
    let successors = snapshot.cfg().successors(block);
    let is_onward = |&next: &BlockIndex| Some(next) != found.merge && next != found.header;
    let constructs = snapshot.constructs();

    constructs
        .innermost(block)
        .is_some_and(|inner| constructs[inner].header == found.header)
        && snapshot.terminator(block).op == Op::BranchConditional
        && successors.iter().any(is_onward)
        && successors.iter().any(|&next| Some(next) == found.merge)
}

/// Rids one of a loop's own blocks of its back edge, its breaks and its continues.
pub fn leave_loop(snapshot: &Snapshot, found: &Loop, block: BlockIndex) -> Option<Vec<Edit>> {
    let header = snapshot.label(found.header);
    let merge = snapshot.label(found.merge?);
    let continue_target = found.continue_target.map(|block| snapshot.label(block));
    let ends_iteration =
        |label| label == merge || label == header || Some(label) == continue_target;

    let terminator = snapshot.terminator(block);
    let labels = || terminator.branch_labels();
    if !labels().any(ends_iteration) {
        return Some(Vec::new());
    }

    let constructs = snapshot.constructs();
    let inner = &constructs[constructs.innermost(block)?];
    if inner.header != found.header {
        return Some(redirect(snapshot, block, ends_iteration, inner.merge?));
    }

    let inside = labels().find(|&label| !ends_iteration(label));
    let onward = labels().find(|&label| label != merge && label != header);
    let target = inside.or(onward).unwrap_or(merge);
    Some(vec![Edit::rewrite(terminator.position, Template::branch(target))])
}

/// Sends those edges of a block whose label `is_wrong` to `target`.
fn redirect(
    snapshot: &Snapshot,
    block: BlockIndex,
    is_wrong: impl Fn(Id) -> bool,
    target: BlockIndex,
) -> Vec<Edit> {
    let terminator = snapshot.terminator(block);
    let target_label = snapshot.label(target);
    if terminator
        .branch_labels()
        .all(|label| is_wrong(label) || label == target_label)
    {
        return keep_arm(snapshot, block, target);
    }

    terminator
        .branch_targets()
        .filter(|&(_, label)| is_wrong(label))
        .map(|(word, _)| Edit::set(terminator.position, word, target_label))
        .collect()
}
