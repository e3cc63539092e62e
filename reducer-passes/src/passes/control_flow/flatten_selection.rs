//! Runs the arms of a selection or switch one after the other, for bugs that need several of them.

use rspirv::spirv::Op;

use crate::analysis::{Construct, ConstructKind, Snapshot};
use crate::edit::{Edit, Opportunity, branches};

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    let is_choice = |construct: &&Construct| {
        matches!(construct.kind, ConstructKind::Selection | ConstructKind::Switch)
    };
    snapshot.constructs().all.iter().filter(is_choice).filter_map(|construct| {
        let (constructs, header, merge) =
            (snapshot.constructs(), construct.header, construct.merge?);
        let own = constructs.headed_by(header);
        let mut arms: Vec<_> = snapshot
            .cfg()
            .successors(header)
            .iter()
            .copied()
            .filter(|&arm| constructs.around(arm) == own)
            .collect();
        arms.sort_unstable();
        let label = |block: usize| snapshot.blocks()[block].label;
        let mut edits: Vec<Edit> =
            branches::keep_arm(snapshot, header, label(*arms.first().filter(|_| arms.len() > 1)?));
        for pair in arms.windows(2) {
            // The arm ends in the last of the merge blocks that follow one another from its start.
            let chain =
                std::iter::successors(Some(pair[0]), |&block| match constructs.headed_by(block) {
                    Some(inner) => constructs.all[inner].merge.filter(|&next| next > block),
                    None => snapshot.cfg().successors(block).iter().copied().find(|&next| {
                        next > block
                            && next != merge
                            && constructs.around(next) == own
                            && next != pair[1]
                    }),
                });
            let end = chain.last().filter(|&end| snapshot.terminator(end).op != Op::Switch)?;
            edits.extend(branches::keep_arm(snapshot, end, label(pair[1])));
        }
        Some(Opportunity::new(snapshot.blocks()[header].terminator, edits))
    })
}
