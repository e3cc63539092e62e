//! Gives a loop's exit test the constant that leaves the loop. The loop stays, cannot hang, and no
//! longer holds on to its counter.

use crate::analysis::{Snapshot, steering};
use crate::edit::{Edit, Opportunity, Term};
use crate::ir::opcodes;

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    (0..snapshot.blocks().len()).filter_map(|block| {
        let (branch, leaves) =
            (snapshot.terminator(block), steering::leaving_condition(snapshot, block)?);
        let condition = snapshot
            .definition(branch.word(1))
            .filter(|condition| !snapshot.layout().is_global(condition.position))?;
        let mut edits =
            vec![Edit::SetWord { at: branch.position, word: 1, to: Term::boolean(leaves) }];
        edits.extend(
            (snapshot.users(branch.word(1)).len() == 1 && opcodes::is_pure(condition.op))
                .then_some(Edit::Remove(condition.position)),
        );
        Some(Opportunity::new(branch.position, edits).keeping_loops_finite())
    })
}
