//! Opportunities of one pass that are applied together.

use reducer_passes::analysis::Snapshot;
use reducer_passes::edit::{self, Opportunity};

use super::memory::Move;

#[derive(Default)]
pub struct Chunk {
    pub opportunities: Vec<Opportunity>,
    pub moves: Vec<Move>,
}

impl Chunk {
    pub fn push(&mut self, (opportunity, planned): (Opportunity, Move)) {
        self.opportunities.push(opportunity);
        self.moves.push(planned);
    }

    pub fn into_items(self) -> impl Iterator<Item = (Opportunity, Move)> {
        self.opportunities.into_iter().zip(self.moves)
    }

    pub fn split_off(&mut self, at: usize) -> Self {
        Self { opportunities: self.opportunities.split_off(at), moves: self.moves.split_off(at) }
    }
}

/// Takes offers until those that would take effect are worth `room`, and returns only those.
///
/// An offer may have no effect until a later one joins it, so all stay in play to the end.
pub fn fill(
    snapshot: &Snapshot,
    mut chunk: Chunk,
    offers: &mut impl Iterator<Item = (Opportunity, Move)>,
    room: f32,
) -> Chunk {
    // Offers that all clash may each be as large as the module.
    let mut edits_left = 1000 + 8 * snapshot.instruction_count();
    let (mut worth, mut at_least) = (0.0, 1);
    let order = loop {
        let (before, mut added) = (chunk.moves.len(), 0.0);
        let mut is_exhausted = false;
        while !is_exhausted && (worth + added < room || chunk.moves.len() < before + at_least) {
            let Some((opportunity, planned)) = offers.next() else {
                is_exhausted = true;
                break;
            };
            added += planned.risk;
            edits_left = edits_left.saturating_sub(opportunity.edits.len());
            is_exhausted = edits_left == 0;
            chunk.push((opportunity, planned));
        }
        if chunk.moves.is_empty() {
            return chunk;
        }
        let order = edit::working_order(snapshot, &chunk.opportunities);
        worth = order.iter().map(|&index| chunk.moves[index].risk).sum();
        if is_exhausted || worth > 0.0 && worth >= room {
            break order;
        }
        at_least = chunk.moves.len();
    };
    let (mut items, mut kept) =
        (chunk.into_items().map(Some).collect::<Vec<_>>(), Chunk::default());
    order.into_iter().filter_map(|index| items[index].take()).for_each(|item| kept.push(item));
    kept
}

/// How many of the first moves come closest to `room`.
pub fn count_fitting(moves: &[Move], room: f32) -> usize {
    let mut left = f64::from(room);
    let fits = |planned: &&Move| {
        left -= f64::from(planned.risk);
        left + f64::from(planned.risk) / 2.0 > 0.0
    };
    moves.iter().take_while(fits).count()
}
