//! Directed graphs over dense indices.

/// A list for each index, in two flat tables.
#[derive(Clone, Debug, Default)]
pub struct Lists<T> {
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T: Copy + Default> Lists<T> {
    /// Each list keeps the order in which its items come.
    pub fn new(count: usize, pairs: impl Iterator<Item = (usize, T)> + Clone) -> Self {
        let mut starts = vec![0u32; count + 2];
        pairs.clone().for_each(|(index, _)| starts[index + 2] += 1);
        for index in 2..starts.len() {
            starts[index] += starts[index - 1];
        }
        let mut items = vec![T::default(); starts[count + 1] as usize];
        for (index, item) in pairs {
            items[starts[index + 1] as usize] = item;
            starts[index + 1] += 1;
        }
        Self { starts, items }
    }

    #[inline]
    pub fn of(&self, index: usize) -> &[T] {
        &self.items[self.starts[index] as usize..self.starts[index + 1] as usize]
    }
}

#[derive(Clone, Debug)]
pub struct Graph {
    node_count: usize,
    successors: Lists<usize>,
    predecessors: Lists<usize>,
}

impl Graph {
    /// Edges must be grouped by source. A repeated edge counts once.
    pub fn new(node_count: usize, mut edges: Vec<(usize, usize)>) -> Self {
        let mut last_source = vec![usize::MAX; node_count];
        edges.retain(|&(from, to)| std::mem::replace(&mut last_source[to], from) != from);
        Self {
            node_count,
            successors: Lists::new(node_count, edges.iter().copied()),
            predecessors: Lists::new(node_count, edges.iter().map(|&(from, to)| (to, from))),
        }
    }

    pub fn node_count(&self) -> usize {
        self.node_count
    }

    pub fn successors(&self, node: usize) -> &[usize] {
        self.successors.of(node)
    }

    pub fn predecessors(&self, node: usize) -> &[usize] {
        self.predecessors.of(node)
    }

    pub fn reversed(&self) -> Self {
        let (successors, predecessors) = (self.predecessors.clone(), self.successors.clone());
        Self { node_count: self.node_count, successors, predecessors }
    }

    /// The nodes that can be reached from the roots, each after its successors but for cycles.
    pub fn post_order(&self, roots: impl IntoIterator<Item = usize>) -> Vec<usize> {
        let mut seen = vec![false; self.node_count];
        let (mut order, mut stack) = (Vec::new(), Vec::new());
        for root in roots {
            if !std::mem::replace(&mut seen[root], true) {
                stack.push((root, self.successors(root).iter()));
            }
            while let Some((node, successors)) = stack.last_mut() {
                match successors.find(|&&next| !std::mem::replace(&mut seen[next], true)) {
                    Some(&next) => stack.push((next, self.successors(next).iter())),
                    None => {
                        order.push(*node);
                        stack.pop();
                    }
                }
            }
        }
        order
    }
}

/// The root of an index in a union-find forest.
pub fn representative(links: &mut [usize], mut index: usize) -> usize {
    while links[index] != index {
        links[index] = links[links[index]];
        index = links[index];
    }
    index
}
