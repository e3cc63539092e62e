//! Dominator trees, with queries in constant time.

use super::graph::Graph;
use super::index::{Idx, Span, index_type};
use super::lengauer_tarjan::ImmediateDominators;
use super::lists::Lists;
use super::table::Table;

index_type! {
    /// The place of a node in the pre-order of a dominator tree.
    pub struct PreOrderNumber;
}

/// Dominance in a graph with any number of roots, as if one extra node led to them all.
///
/// A node that no root reaches is not in the tree: it dominates, and is dominated by, only itself.
#[derive(Clone, Debug)]
pub struct DominatorTree<N> {
    immediate: Table<N, Option<N>>,
    children: Lists<N, N>,
    pre_order: Vec<N>,
    /// For each node, the nodes that it dominates, itself first. Empty if it is unreachable.
    subtrees: Table<N, Span<PreOrderNumber>>,
}

impl<N: Idx> DominatorTree<N> {
    pub fn new(graph: &Graph<N>, roots: &[N]) -> Self {
        let ImmediateDominators { of_node, undominated } = ImmediateDominators::new(graph, roots);
        let edges = of_node.entries().filter_map(|(node, &parent)| Some((parent?, node)));

        let mut tree = Self {
            children: Lists::new(graph.node_count(), edges),
            immediate: of_node,
            pre_order: Vec::with_capacity(graph.node_count()),
            subtrees: Table::filled(graph.node_count(), Span::default()),
        };
        tree.number_nodes(undominated);
        tree
    }

    /// The post-dominator tree. A node from which no exit can be reached is not in it.
    pub fn post_dominators(graph: &Graph<N>) -> Self {
        let is_exit = |&node: &N| graph.successors(node).is_empty();
        let exits: Vec<N> = graph.nodes().filter(is_exit).collect();

        Self::new(&graph.reversed(), &exits)
    }

    #[inline]
    pub fn is_reachable(&self, node: N) -> bool {
        !self.subtrees[node].is_empty()
    }

    #[inline]
    pub fn immediate_dominator(&self, node: N) -> Option<N> {
        self.immediate[node]
    }

    pub fn children(&self, node: N) -> &[N] {
        self.children.of(node)
    }

    /// Every node dominates itself.
    #[inline]
    pub fn dominates(&self, dominator: N, node: N) -> bool {
        dominator == node
            || self.is_reachable(node)
                && self.subtrees[dominator].contains(self.pre_order_number(node))
    }

    /// Every reachable node, dominators first.
    pub fn pre_order(&self) -> &[N] {
        &self.pre_order
    }

    /// Every reachable node, dominators last. Takes linear time.
    pub fn post_order(&self) -> Vec<N> {
        let mut order = Vec::with_capacity(self.pre_order.len());
        let mut open: Vec<N> = Vec::new();

        for &node in &self.pre_order {
            while let Some(finished) = open.pop_if(|above| !self.dominates(*above, node)) {
                order.push(finished);
            }
            open.push(node);
        }

        order.extend(open.iter().rev());
        order
    }

    /// For a reachable node.
    #[inline]
    pub fn pre_order_number(&self, node: N) -> PreOrderNumber {
        self.subtrees[node].start
    }

    fn number_nodes(&mut self, mut pending: Vec<N>) {
        pending.reverse();
        while let Some(node) = pending.pop() {
            self.subtrees[node] = Span::single(PreOrderNumber::new(self.pre_order.len()));
            self.pre_order.push(node);
            pending.extend(self.children.of(node).iter().rev());
        }

        // A subtree ends where that of its last child does.
        for &node in self.pre_order.iter().rev() {
            if let Some(&last_child) = self.children.of(node).last() {
                self.subtrees[node].end = self.subtrees[last_child].end;
            }
        }
    }
}
