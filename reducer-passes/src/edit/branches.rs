//! Edits of control flow that several passes share. Repair removes the blocks that they cut off.

use rspirv::spirv::Op;

use super::{Edit, Opportunity, Template, Term};
use crate::analysis::{BlockIndex, LoopIndex, Snapshot};
use crate::ir::Id;

/// Ends the block with `terminator`, which must not be conditional. A loop header stays one.
pub fn end_with(snapshot: &Snapshot, block: BlockIndex, terminator: Template) -> Vec<Edit> {
    let block = &snapshot.blocks()[block];
    let selection = block.merge.filter(|&merge| snapshot.at(merge).op == Op::SelectionMerge);
    let rewrite = Edit::Rewrite { at: block.terminator, to: terminator };
    [rewrite].into_iter().chain(selection.map(Edit::Remove)).collect()
}

/// Makes the block branch to `label` alone.
pub fn keep_arm(snapshot: &Snapshot, block: BlockIndex, label: Id) -> Vec<Edit> {
    end_with(snapshot, block, Template::branch(Term::Id(label)))
}

/// Makes the header of a selection, switch or loop go straight to its merge block.
pub fn collapse(snapshot: &Snapshot, header: BlockIndex) -> Vec<Edit> {
    let header = &snapshot.blocks()[header];
    let Some(merge) = header.merge else { return Vec::new() };
    let to = Template::branch(Term::Id(snapshot.at(merge).word(1)));
    vec![Edit::Remove(merge), Edit::Rewrite { at: header.terminator, to }]
}

/// A return from the function that holds this block; `None` if there is no value to return.
pub fn plain_return(snapshot: &Snapshot, block: BlockIndex) -> Option<Template> {
    let function = &snapshot.functions()[snapshot.blocks()[block].function];
    match snapshot.at(function.span.start).word(1) {
        result if snapshot.op_of(result) == Op::TypeVoid => Some(Template::new(Op::Return, [])),
        result => Some(Template::new(Op::ReturnValue, [Term::zero(snapshot, result)?])),
    }
}

/// For each terminator with this opcode, an opportunity for each of its arms to be the only one.
pub fn single_arms(snapshot: &Snapshot, op: Op) -> impl Iterator<Item = Opportunity> {
    let blocks =
        (0..snapshot.blocks().len()).filter(move |&block| snapshot.terminator(block).op == op);
    blocks.flat_map(move |block| {
        snapshot.cfg().successors(block).iter().map(move |&arm| {
            let (at, target) = (snapshot.blocks()[block].terminator, &snapshot.blocks()[arm]);
            let opportunity = Opportunity::new(at, keep_arm(snapshot, block, target.label))
                .variant(snapshot.at(target.span.start).tag);
            let leaves = snapshot
                .loops()
                .innermost(block)
                .is_some_and(|index| !snapshot.loops().contains(index, arm));
            if leaves { opportunity.keeping_loops_finite() } else { opportunity }
        })
    })
}

/// Makes a loop run at most once. Breaks and continues inside selections go to the end of those
/// selections instead. The conditional exits outside selections are not taken, except that with
/// `keep_test` the first of them becomes a selection around the rest of the body.
pub fn unloop(snapshot: &Snapshot, index: LoopIndex, keep_test: bool) -> Option<Vec<Edit>> {
    let (constructs, found) = (snapshot.constructs(), &snapshot.loops().all[index]);
    let (declaration, merge) = (snapshot.blocks()[found.header].merge?, found.merge?);
    let label = |block: BlockIndex| snapshot.blocks()[block].label;
    let mut edits = vec![Edit::Remove(declaration)];
    let mut wants_test = keep_test;
    for &block in snapshot.loops().own_blocks(index) {
        let (terminator, inner) =
            (snapshot.terminator(block), &constructs.all[constructs.innermost(block)?]);
        let is_exit = |to: Id| {
            to == label(merge)
                || to == label(found.header)
                || Some(to) == found.continue_target.map(label)
        };
        if !terminator.targets().any(|(_, to)| is_exit(to)) {
            continue;
        }
        let onward = terminator
            .targets()
            .map(|(_, to)| to)
            .find(|&to| to != label(merge) && to != label(found.header));
        if inner.header != found.header {
            edits.extend(redirect(snapshot, block, is_exit, label(inner.merge?)));
        } else if wants_test
            && onward.is_some()
            && terminator.op == Op::BranchConditional
            && terminator.targets().any(|(_, to)| to == label(merge))
        {
            let new = Template::new(Op::SelectionMerge, [Term::Id(label(merge)), Term::Literal(0)]);
            edits.push(Edit::Insert { before: terminator.position, new });
            wants_test = false;
        } else {
            let inside = terminator.targets().map(|(_, to)| to).find(|&to| !is_exit(to));
            let to = Template::branch(Term::Id(inside.or(onward).unwrap_or(label(merge))));
            edits.push(Edit::Rewrite { at: terminator.position, to });
        }
    }
    Some(edits)
}

/// Sends those edges of a block whose label is `wrong` to `label`.
fn redirect(
    snapshot: &Snapshot,
    block: BlockIndex,
    wrong: impl Fn(Id) -> bool,
    label: Id,
) -> Vec<Edit> {
    let terminator = snapshot.terminator(block);
    if terminator.targets().all(|(_, to)| wrong(to) || to == label) {
        return keep_arm(snapshot, block, label);
    }
    let words = terminator.targets().filter(|&(_, to)| wrong(to));
    words
        .map(|(word, _)| Edit::SetWord { at: terminator.position, word, to: Term::Id(label) })
        .collect()
}
