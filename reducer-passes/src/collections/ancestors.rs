//! A forest in which a search through a node's ancestors takes logarithmic time.

use super::index::{Idx, Span};
use super::table::Table;

/// Uses Myers' skew-binary jump pointers.
pub struct Ancestors<I>(Table<I, AncestorLinks<I>>);

#[derive(Clone, Copy)]
struct AncestorLinks<I> {
    depth: u32,
    parent: I,
    jump: I,
}

impl<I: Idx> Ancestors<I> {
    /// Each node begins as a root.
    pub fn new(count: usize) -> Self {
        let root = |node| AncestorLinks { depth: 0, parent: node, jump: node };
        Self(Span::up_to(count).iter().map(root).collect())
    }

    /// The parent must already have its own.
    pub fn set_parent(&mut self, node: I, parent: I) {
        let near = self.0[parent];
        let far = self.0[near.jump];
        let has_equal_strides = near.depth - far.depth == far.depth - self.0[far.jump].depth;

        let jump = if has_equal_strides { far.jump } else { parent };
        self.0[node] = AncestorLinks { depth: near.depth + 1, parent, jump };
    }

    /// 0 for a root.
    pub fn depth(&self, node: I) -> usize {
        self.0[node].depth as usize
    }

    /// Climbs from `node` for as long as `holds` does. Once it fails, it must fail all the way up.
    pub fn highest_where(&self, mut node: I, holds: impl Fn(I) -> bool) -> I {
        loop {
            let AncestorLinks { depth, parent, jump } = self.0[node];
            if depth == 0 || !holds(parent) {
                return node;
            }
            node = if holds(jump) { jump } else { parent };
        }
    }
}
