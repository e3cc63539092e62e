//! Immediate dominators by Lengauer and Tarjan's algorithm, which stays near-linear on deep nests.

use super::graph::Graph;
use super::index::{Idx, Span, index_type};
use super::table::{IndexSet, Table};

index_type! {
    /// The order in which a depth-first search finds the nodes.
    struct DfsNumber;
}

/// An extra node that leads to all the roots.
const VIRTUAL_ROOT: DfsNumber = DfsNumber(0);

pub(super) struct ImmediateDominators<N> {
    pub of_node: Table<N, Option<N>>,
    /// The reachable nodes that have none, in ascending order.
    pub undominated: Vec<N>,
}

impl<N: Idx> ImmediateDominators<N> {
    pub fn new(graph: &Graph<N>, roots: &[N]) -> Self {
        let search = DepthFirstSearch::new(graph, roots);
        let dominators = by_number(graph, roots, &search);

        let mut of_node = Table::filled(graph.node_count(), None);
        let mut undominated = Vec::new();
        for (node, number) in search.numbers.entries() {
            match number.map(|number| dominators[number]) {
                None => {}
                Some(VIRTUAL_ROOT) => undominated.push(node),
                Some(dominator) => of_node[node] = Some(search.nodes[dominator]),
            }
        }

        Self { of_node, undominated }
    }
}

fn by_number<N: Idx>(
    graph: &Graph<N>,
    roots: &[N],
    search: &DepthFirstSearch<N>,
) -> Table<DfsNumber, DfsNumber> {
    let count = search.nodes.len();
    let real_nodes = Span::new(VIRTUAL_ROOT + 1, search.nodes.next_index());

    let mut is_root = IndexSet::new(count);
    is_root.extend(roots.iter().filter_map(|&root| search.numbers[root]));

    let mut forest = LinkEvalForest::new(count);
    let mut dominators = Table::filled(count, VIRTUAL_ROOT);
    // For each node, a linked list of the nodes whose semidominator it is.
    let mut buckets = Table::filled(count, None);
    let mut next_in_bucket = Table::filled(count, None);

    for node in real_nodes.iter().rev() {
        // Not before its turn: until then, its successors take `semi` for its own number.
        if is_root.contains(node) {
            forest.semi[node] = VIRTUAL_ROOT;
        }
        for &predecessor in graph.predecessors(search.nodes[node]) {
            if let Some(predecessor) = search.numbers[predecessor] {
                let best = forest.evaluate(predecessor);
                forest.semi[node] = forest.semi[node].min(forest.semi[best]);
            }
        }
        next_in_bucket[node] = buckets[forest.semi[node]].replace(node);

        let parent = search.parents[node];
        forest.ancestors[node] = Some(parent);

        let mut bucket = buckets[parent].take();
        while let Some(waiting) = bucket {
            let best = forest.evaluate(waiting);
            let is_bypassed = forest.semi[best] < forest.semi[waiting];
            dominators[waiting] = if is_bypassed { best } else { parent };
            bucket = next_in_bucket[waiting];
        }
    }

    for node in real_nodes {
        if dominators[node] != forest.semi[node] {
            dominators[node] = dominators[dominators[node]];
        }
    }

    dominators
}

struct DepthFirstSearch<N> {
    /// The entry of the virtual root means nothing.
    nodes: Table<DfsNumber, N>,
    numbers: Table<N, Option<DfsNumber>>,
    parents: Table<DfsNumber, DfsNumber>,
}

impl<N: Idx> DepthFirstSearch<N> {
    fn new(graph: &Graph<N>, roots: &[N]) -> Self {
        let mut search = Self {
            nodes: Table::filled(1, N::default()),
            numbers: Table::filled(graph.node_count(), None),
            parents: Table::filled(1, VIRTUAL_ROOT),
        };

        let mut stack = vec![(VIRTUAL_ROOT, roots.iter())];
        while let Some((parent, successors)) = stack.last_mut() {
            let Some(&node) = successors.find(|&&node| search.numbers[node].is_none()) else {
                stack.pop();
                continue;
            };

            let number = search.nodes.push(node);
            search.numbers[node] = Some(number);
            search.parents.push(*parent);
            stack.push((number, graph.successors(node).iter()));
        }

        search
    }
}

struct LinkEvalForest {
    ancestors: Table<DfsNumber, Option<DfsNumber>>,
    best: Table<DfsNumber, DfsNumber>,
    semi: Table<DfsNumber, DfsNumber>,
    /// Kept only for its allocation.
    path: Vec<(DfsNumber, DfsNumber)>,
}

impl LinkEvalForest {
    fn new(count: usize) -> Self {
        Self {
            ancestors: Table::filled(count, None),
            best: Span::up_to(count).iter().collect(),
            semi: Span::up_to(count).iter().collect(),
            path: Vec::new(),
        }
    }

    /// The node with the lowest semidominator on the linked path above `node`.
    fn evaluate(&mut self, node: DfsNumber) -> DfsNumber {
        let mut top = node;
        while let Some(above) = self.ancestors[top]
            && self.ancestors[above].is_some()
        {
            self.path.push((top, above));
            top = above;
        }

        while let Some((below, above)) = self.path.pop() {
            if self.semi[self.best[above]] < self.semi[self.best[below]] {
                self.best[below] = self.best[above];
            }
            self.ancestors[below] = self.ancestors[above];
        }

        self.best[node]
    }
}
