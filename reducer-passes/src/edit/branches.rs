//! Edits of control flow that several passes share. Repair removes the blocks that they cut off.

use rspirv::spirv::Op;

use super::{Edit, Template, Term};
use crate::analysis::{BlockIndex, Snapshot};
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
