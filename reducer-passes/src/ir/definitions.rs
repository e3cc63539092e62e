//! Finds the instruction that defines an id.

use rustc_hash::FxHashMap;

use super::ids::{Id, Position};
use crate::collections::Idx;

const ABSENT: u32 = u32::MAX;

/// A table for small ids and a map for the rest, so memory never follows the header's bound.
#[derive(Clone, Debug, Default)]
pub(super) struct Definitions {
    dense: Vec<u32>,
    sparse: FxHashMap<Id, u32>,
}

impl Definitions {
    pub fn new(bound: u32, instruction_count: usize) -> Self {
        let size = (bound as usize).min(instruction_count * 4 + 1024);
        Self { dense: vec![ABSENT; size], sparse: FxHashMap::default() }
    }

    /// The first definition wins, as it does in the validator.
    pub fn define(&mut self, id: Id, position: Position) {
        let slot = match self.dense.get_mut(id.0 as usize) {
            Some(slot) => slot,
            None => self.sparse.entry(id).or_insert(ABSENT),
        };

        if *slot == ABSENT {
            *slot = position.index() as u32;
        }
    }

    #[inline]
    pub fn get(&self, id: Id) -> Option<Position> {
        let slot = *self.dense.get(id.0 as usize).or_else(|| self.sparse.get(&id))?;
        (slot != ABSENT).then(|| Position::new(slot as usize))
    }
}
