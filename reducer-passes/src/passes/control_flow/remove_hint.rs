//! Clears the control masks of functions, selections and loops, such as `DontInline` and `Unroll`.

use rspirv::spirv::Op;

use crate::analysis::Snapshot;
use crate::edit::{Edit, Opportunity, Term};

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    snapshot.instructions().filter_map(|instruction| {
        let (word, end) = match instruction.op {
            Op::Function => (3, 4),
            Op::SelectionMerge => (2, 3),
            Op::LoopMerge => (3, instruction.words.len()),
            _ => return None,
        };
        let at = instruction.position;
        let edits = [
            Edit::SetWord { at, word, to: Term::Literal(0) },
            Edit::DropWords { at, words: word + 1..end },
        ];
        (instruction.word(word) != 0).then(|| Opportunity::new(at, edits).keeping_values())
    })
}
