//! Backward slices: all that some nodes of a graph depend on, directly or not.

use super::index::Idx;
use super::table::IndexSet;

pub trait DependenceGraph {
    type Node: Idx;

    fn node_count(&self) -> usize;

    /// Visits what the node depends on directly. It may leave out what it has visited before.
    fn visit_causes(&mut self, node: Self::Node, visit: impl FnMut(Self::Node));
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reached<N> {
    pub node: N,
    /// The fewest dependences between it and a criterion.
    pub distance: usize,
}

/// A slice that can be extended. It visits each node once, however many criteria share it.
pub struct BackwardSlice<G: DependenceGraph> {
    graph: G,
    members: IndexSet<G::Node>,
}

impl<G: DependenceGraph> BackwardSlice<G> {
    pub fn empty(graph: G) -> Self {
        Self { members: IndexSet::new(graph.node_count()), graph }
    }

    /// The criteria, and all that they depend on.
    pub fn of(graph: G, criteria: impl IntoIterator<Item = G::Node>) -> IndexSet<G::Node> {
        let mut slice = Self::empty(graph);
        slice.extend(criteria);
        slice.members
    }

    /// Adds the criteria and all that they depend on. Returns what is new, the nearest first.
    pub fn extend(&mut self, criteria: impl IntoIterator<Item = G::Node>) -> Vec<Reached<G::Node>> {
        let mut reached: Vec<_> = criteria
            .into_iter()
            .filter(|&node| self.members.insert(node))
            .map(|node| Reached { node, distance: 0 })
            .collect();

        let mut next = 0;
        while let Some(&Reached { node, distance }) = reached.get(next) {
            self.graph.visit_causes(node, |cause| {
                if self.members.insert(cause) {
                    reached.push(Reached { node: cause, distance: distance + 1 });
                }
            });
            next += 1;
        }
        reached
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::collections::index_type;

    index_type! {
        pub struct Vertex;
    }

    impl DependenceGraph for &[&[usize]] {
        type Node = Vertex;

        fn node_count(&self) -> usize {
            self.len()
        }

        fn visit_causes(&mut self, node: Vertex, visit: impl FnMut(Vertex)) {
            self[node.index()].iter().copied().map(Vertex::new).for_each(visit);
        }
    }

    #[test]
    fn each_node_is_reached_once_and_by_its_shortest_way() {
        let causes: &[&[usize]] = &[&[1, 2], &[2], &[3], &[0], &[3, 5], &[]];
        let mut slice = BackwardSlice::empty(causes);
        let mut extend = |criterion| -> Vec<_> {
            let reached = slice.extend([Vertex::new(criterion)]);
            reached
                .iter()
                .map(|found| (found.node.index(), found.distance))
                .collect()
        };

        assert_eq!(extend(0), [(0, 0), (1, 1), (2, 1), (3, 2)]);
        assert_eq!(extend(4), [(4, 0), (5, 1)]);
        assert_eq!(extend(2), []);
    }
}
