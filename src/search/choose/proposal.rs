//! What the strategy hands on: a candidate, and what happened while it was made.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::moves::{Move, MoveId, by_pass, total_risk};
use crate::search::candidate::CaseCandidate;
use crate::search::context::PassIndex;

/// A candidate, and the moves that lead to it from the current module.
pub struct Proposal {
    pub candidate: Rc<CaseCandidate>,
    /// Never empty.
    pub moves: Vec<Move>,
    /// The chance that it is interesting, going by risks.
    pub chance: f32,
    pub grows: bool,
    pub renumbers: bool,
    /// The moves that were refused part of the way. That holds only if this one is accepted.
    pub refused_on_the_way: FxHashSet<MoveId>,
}

impl Proposal {
    /// The pass that takes the greatest risk.
    pub fn chief_pass(&self) -> PassIndex {
        let riskiest = by_pass(&self.moves).max_by(|a, b| total_risk(a).total_cmp(&total_risk(b)));
        riskiest.map_or_else(PassIndex::default, |moves| moves[0].id.pass)
    }
}

/// For the user. Held back until its step is committed, since a speculative one may never count.
pub enum Notice {
    ValidatorRequired,
    ValidatorRejected { pass: PassIndex, reason: String },
    PassPanicked { pass: PassIndex, message: String },
}
