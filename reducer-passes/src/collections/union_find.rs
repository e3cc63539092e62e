//! Disjoint sets.

use super::index::{Idx, Span};
use super::table::Table;

/// Each set is named by its lowest member.
pub struct UnionFind<I>(Table<I, I>);

impl<I: Idx> UnionFind<I> {
    /// Each index begins in a set of its own.
    pub fn new(count: usize) -> Self {
        Self(Span::up_to(count).iter().collect())
    }

    pub fn find(&mut self, mut member: I) -> I {
        let links = &mut self.0;
        while links[member] != member {
            links[member] = links[links[member]];
            member = links[member];
        }
        member
    }

    pub fn union(&mut self, first: I, second: I) {
        let first = self.find(first);
        let second = self.find(second);
        self.0[first.max(second)] = first.min(second);
    }

    /// The name of each index's set.
    pub fn into_table(self) -> Table<I, I> {
        // Links only lead down, so one pass upwards resolves them all.
        let mut links = self.0;
        for member in links.indices() {
            links[member] = links[links[member]];
        }
        links
    }
}
