//! A move: an opportunity as the search knows it, in terms that outlive a snapshot.

use reducer_passes::ir::Tag;

use crate::case::ShaderId;
use crate::search::context::PassIndex;
use crate::search::tuning::RISK_OVERRUN;

/// An instruction of one of the case's modules.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Anchor {
    pub shader: ShaderId,
    pub tag: Tag,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MoveId {
    pub pass: PassIndex,
    /// `None` for a move of a pass on the case.
    pub anchor: Option<Anchor>,
    pub variant: u64,
}

/// Moves that are expected to fare alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Kind {
    pub pass: PassIndex,
    /// Of the anchor.
    pub opcode: Option<u32>,
    /// Another move of the pass has failed at the same anchor.
    pub is_second_choice: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Move {
    pub id: MoveId,
    pub kind: Kind,
    /// What its pass said.
    pub stated_risk: f32,
    /// The same, corrected by how its pass and its kind have fared in this run.
    pub risk: f32,
    /// If this fails, the bug needs the anchor.
    pub is_removal: bool,
}

pub fn total_risk(moves: &[Move]) -> f32 {
    moves.iter().map(|taken| f64::from(taken.risk)).sum::<f64>() as f32
}

/// The chance that these moves together keep the bug.
pub fn chance_of(moves: &[Move]) -> f32 {
    (-RISK_OVERRUN * total_risk(moves)).exp()
}

/// How many of the first moves come closest to this much risk.
pub fn count_fitting(moves: &[Move], risk: f32) -> usize {
    let mut left = f64::from(risk);
    let fits = |planned: &&Move| {
        left -= f64::from(planned.risk);
        left + f64::from(planned.risk) / 2.0 > 0.0
    };
    moves.iter().take_while(fits).count()
}

/// The stretches of moves that come from one pass.
pub fn by_pass(moves: &[Move]) -> impl Iterator<Item = &[Move]> {
    moves.chunk_by(|a, b| a.id.pass == b.id.pass)
}
