//! Clears the control masks of functions, selections and loops, such as `DontInline` and `Unroll`.

use rspirv::spirv::Op;

use crate::analysis::Snapshot;
use crate::collections::Span;
use crate::edit::{Edit, Opportunity, Term};
use crate::ir::Instruction;
use crate::ir::views::{OpFunction, OpLoopMerge, OpSelectionMerge};

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    snapshot.instructions().filter_map(clear_mask)
}

fn clear_mask(instruction: Instruction<'_>) -> Option<Opportunity> {
    let mask = match instruction.op {
        Op::Function => OpFunction::CONTROL,
        Op::SelectionMerge => OpSelectionMerge::CONTROL,
        Op::LoopMerge => OpLoopMerge::CONTROL,
        _ => return None,
    };
    if instruction.word(mask) == 0 {
        return None;
    }

    // Some hints of a loop have parameters.
    let parameters = match instruction.op {
        Op::LoopMerge => instruction.span_from(mask + 1),
        _ => Span::default(),
    };

    let at = instruction.position;
    let edits = [Edit::set(at, mask, Term::Literal(0)), Edit::DropWords { at, words: parameters }];
    Some(Opportunity::new(at, edits).keeping_values())
}
