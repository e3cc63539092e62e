//! Numbers the ids from 1, without gaps.

use crate::analysis::Snapshot;
use crate::edit::{Edit, Opportunity};
use crate::ir::{Instruction, Position};

pub fn find(snapshot: &Snapshot) -> Option<Opportunity> {
    let id_count = snapshot.instructions().filter_map(Instruction::result).count();
    let has_gaps = id_count > 0 && snapshot.header().bound as usize > id_count + 1;

    let can_renumber = has_gaps
        && snapshot
            .instructions()
            .all(|instruction| has_known_ids(snapshot, instruction));
    can_renumber.then(|| Opportunity::new(Position::FIRST, [Edit::Renumber]).keeping_values())
}

fn has_known_ids(snapshot: &Snapshot, instruction: Instruction<'_>) -> bool {
    !instruction.is_opaque()
        && instruction
            .referenced_ids()
            .all(|id| snapshot.position_of(id).is_some())
}
