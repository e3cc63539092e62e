//! Directed graphs over dense indices.

use super::index::{Idx, Span, SpanIter};
use super::lists::Lists;
use super::table::{IndexSet, Table};

#[derive(Clone, Debug)]
pub struct Graph<N> {
    node_count: usize,
    successors: Lists<N, N>,
    predecessors: Lists<N, N>,
}

impl<N: Idx> Graph<N> {
    /// Edges must be grouped by source. A repeated edge counts once.
    pub fn new(node_count: usize, mut edges: Vec<(N, N)>) -> Self {
        let mut last_source = Table::filled(node_count, None);
        edges.retain(|&(from, to)| last_source[to].replace(from) != Some(from));

        let reversed = edges.iter().map(|&(from, to)| (to, from));
        Self {
            node_count,
            successors: Lists::new(node_count, edges.iter().copied()),
            predecessors: Lists::new(node_count, reversed),
        }
    }

    pub fn node_count(&self) -> usize {
        self.node_count
    }

    pub fn nodes(&self) -> SpanIter<N> {
        Span::up_to(self.node_count).iter()
    }

    #[inline]
    pub fn successors(&self, node: N) -> &[N] {
        self.successors.of(node)
    }

    /// In the order in which their edges were given.
    #[inline]
    pub fn predecessors(&self, node: N) -> &[N] {
        self.predecessors.of(node)
    }

    pub fn reversed(&self) -> Self {
        Self {
            node_count: self.node_count,
            successors: self.predecessors.clone(),
            predecessors: self.successors.clone(),
        }
    }

    /// The nodes that can be reached from the roots, each after its successors but for cycles.
    pub fn post_order(&self, roots: impl IntoIterator<Item = N>) -> Vec<N> {
        let mut seen = IndexSet::new(self.node_count);
        let mut order = Vec::new();
        let mut stack = Vec::new();

        for root in roots {
            if seen.insert(root) {
                stack.push((root, self.successors(root).iter()));
            }
            while let Some((node, successors)) = stack.last_mut() {
                if let Some(&next) = successors.find(|&&next| seen.insert(next)) {
                    stack.push((next, self.successors(next).iter()));
                } else {
                    order.push(*node);
                    stack.pop();
                }
            }
        }

        order
    }
}
