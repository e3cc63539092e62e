//! Dominator trees, by Lengauer and Tarjan's algorithm, which stays near-linear on deep nests.

use crate::analysis::{Graph, Lists};

const NONE: usize = usize::MAX;

/// Dominance in a graph with any number of roots, as if one extra node led to them all.
///
/// A node that no root reaches is not in the tree: it dominates, and is dominated by, only itself.
#[derive(Clone, Debug)]
pub struct DominatorTree {
    immediate: Vec<usize>,
    children: Lists<usize>,
    pre_order: Vec<usize>,
    post_order: Vec<usize>,
    /// For each node, the indices in `pre_order` of the nodes that it dominates.
    subtree: Vec<(usize, usize)>,
}

impl DominatorTree {
    pub fn new(graph: &Graph, roots: &[usize]) -> Self {
        let count = graph.node_count();
        let immediate = immediate_dominators(graph, roots);
        let edges = immediate.iter().enumerate().filter(|&(_, &parent)| parent != NONE);
        let children = Lists::new(count + 1, edges.map(|(node, &parent)| (parent, node)));
        let (mut pre_order, mut post_order) = (Vec::new(), Vec::new());
        let mut subtree = vec![(NONE, NONE); count];
        let mut stack = vec![(count, children.of(count).iter())];
        while let Some((node, rest)) = stack.last_mut() {
            if let Some(&child) = rest.next() {
                subtree[child].0 = pre_order.len();
                pre_order.push(child);
                stack.push((child, children.of(child).iter()));
            } else {
                if *node != count {
                    subtree[*node].1 = pre_order.len();
                    post_order.push(*node);
                }
                stack.pop();
            }
        }
        Self { immediate, children, pre_order, post_order, subtree }
    }

    pub fn is_reachable(&self, node: usize) -> bool {
        self.immediate[node] != NONE
    }

    pub fn immediate_dominator(&self, node: usize) -> Option<usize> {
        Some(self.immediate[node]).filter(|&parent| parent < self.immediate.len())
    }

    pub fn children(&self, node: usize) -> &[usize] {
        self.children.of(node)
    }

    /// Takes constant time. Every node dominates itself.
    pub fn dominates(&self, dominator: usize, node: usize) -> bool {
        let (first, end) = self.subtree[dominator];
        dominator == node || (first..end).contains(&self.subtree[node].0)
    }

    /// Every reachable node, dominators first.
    pub fn pre_order(&self) -> &[usize] {
        &self.pre_order
    }

    /// The index of a reachable node in [`Self::pre_order`].
    pub fn pre_order_number(&self, node: usize) -> usize {
        self.subtree[node].0
    }

    /// Every reachable node, dominators last.
    pub fn post_order(&self) -> &[usize] {
        &self.post_order
    }
}

/// Roots get `graph.node_count()`, the extra node; unreachable nodes get `NONE`.
fn immediate_dominators(graph: &Graph, roots: &[usize]) -> Vec<usize> {
    let search = DepthFirst::new(graph, roots);
    let count = search.nodes.len();
    // From here on, nodes are known by their depth-first number.
    let mut forest = Forest {
        ancestor: vec![NONE; count],
        best: (0..count).collect(),
        semi: (0..count).collect(),
        path: Vec::new(),
    };
    let mut is_root = vec![false; count];
    roots.iter().for_each(|&root| is_root[search.number[root]] = true);
    let mut dominator = vec![0; count];
    let (mut bucket, mut next_in_bucket) = (vec![NONE; count], vec![NONE; count]);
    for node in (1..count).rev() {
        // Not before its turn: until then, its successors take `semi` for its own number.
        if is_root[node] {
            forest.semi[node] = 0;
        }
        for &predecessor in graph.predecessors(search.nodes[node]) {
            if search.number[predecessor] != NONE {
                let best = forest.evaluate(search.number[predecessor]);
                forest.semi[node] = forest.semi[node].min(forest.semi[best]);
            }
        }
        next_in_bucket[node] = std::mem::replace(&mut bucket[forest.semi[node]], node);
        let parent = search.parent[node];
        forest.ancestor[node] = parent;
        let mut waiting = std::mem::replace(&mut bucket[parent], NONE);
        while waiting != NONE {
            let best = forest.evaluate(waiting);
            dominator[waiting] =
                if forest.semi[best] < forest.semi[waiting] { best } else { parent };
            waiting = next_in_bucket[waiting];
        }
    }
    let mut immediate = vec![NONE; graph.node_count()];
    for node in 1..count {
        if dominator[node] != forest.semi[node] {
            dominator[node] = dominator[dominator[node]];
        }
        immediate[search.nodes[node]] = search.nodes[dominator[node]];
    }
    immediate
}

struct DepthFirst {
    nodes: Vec<usize>,
    number: Vec<usize>,
    parent: Vec<usize>,
}

impl DepthFirst {
    fn new(graph: &Graph, roots: &[usize]) -> Self {
        let count = graph.node_count();
        let mut search = Self { nodes: vec![count], number: vec![NONE; count], parent: vec![NONE] };
        let mut stack = vec![(0, roots.iter())];
        while let Some((parent, successors)) = stack.last_mut() {
            let Some(&node) = successors.find(|&&node| search.number[node] == NONE) else {
                stack.pop();
                continue;
            };
            search.number[node] = search.nodes.len();
            search.nodes.push(node);
            search.parent.push(*parent);
            stack.push((search.number[node], graph.successors(node).iter()));
        }
        search
    }
}

struct Forest {
    ancestor: Vec<usize>,
    best: Vec<usize>,
    semi: Vec<usize>,
    path: Vec<usize>,
}

impl Forest {
    /// The node with the lowest semidominator on the linked path above `node`.
    fn evaluate(&mut self, node: usize) -> usize {
        let mut top = node;
        while self.ancestor[top] != NONE && self.ancestor[self.ancestor[top]] != NONE {
            self.path.push(top);
            top = self.ancestor[top];
        }
        while let Some(below) = self.path.pop() {
            let above = self.ancestor[below];
            if self.semi[self.best[above]] < self.semi[self.best[below]] {
                self.best[below] = self.best[above];
            }
            self.ancestor[below] = self.ancestor[above];
        }
        self.best[node]
    }
}
