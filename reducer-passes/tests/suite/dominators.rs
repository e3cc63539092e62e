//! Dominator and post-dominator trees, against their definitions, on random graphs.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use reducer_passes::analysis::{BlockIndex, Snapshot};
use reducer_passes::collections::{DominatorTree, Graph, Idx};
use reducer_passes::ir::{Header, ModuleBuilder, Position};
use reducer_passes::policy::Policy;
use reducer_passes::spirv::Op;

use crate::tools;

/// The successors of each node.
type Edges = [Vec<usize>];

/// Some nodes are unreachable, and some cycles have two entrances.
fn random_edges(seed: u64) -> Vec<Vec<usize>> {
    const DEGREES: [usize; 8] = [0, 1, 1, 1, 2, 2, 2, 3];

    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let count = random.random_range(1..20);

    let successors = |_| {
        let degree = DEGREES[random.random_range(0..DEGREES.len())];
        (0..degree).map(|_| random.random_range(0..count)).collect()
    };
    (0..count).map(successors).collect()
}

fn reversed(edges: &Edges) -> Vec<Vec<usize>> {
    let predecessors = |to| (0..edges.len()).filter(|&from| edges[from].contains(&to)).collect();
    (0..edges.len()).map(predecessors).collect()
}

fn tree_of(edges: &Edges, roots: &[usize]) -> DominatorTree<BlockIndex> {
    let mut pairs = Vec::new();
    for (from, successors) in edges.iter().enumerate() {
        pairs.extend(
            successors
                .iter()
                .map(|&to| (BlockIndex::new(from), BlockIndex::new(to))),
        );
    }

    let roots: Vec<_> = roots.iter().copied().map(BlockIndex::new).collect();
    DominatorTree::new(&Graph::new(edges.len(), pairs), &roots)
}

fn any_header() -> Header {
    tools::assemble("OpCapability Shader").header()
}

/// A function with this control flow, whose blocks are a label and a terminator.
fn function_with(header: Header, edges: &Edges) -> Snapshot {
    const INT: u32 = 1;
    const SELECTOR: u32 = 2;
    let label = |node: usize| node as u32 + 10;

    let mut builder = ModuleBuilder::new(header);
    let mut add = |op: Op, operands: &[u32]| {
        builder.push(&[&[op as u32], operands].concat(), None);
    };

    add(Op::TypeInt, &[INT, 32, 0]);
    add(Op::Undef, &[INT, SELECTOR]);
    add(Op::Function, &[INT, 3, 0, 4]);
    for (node, successors) in edges.iter().enumerate() {
        add(Op::Label, &[label(node)]);

        // The selector takes the place of a case's literal before the default.
        let cases = successors
            .iter()
            .zip(SELECTOR..)
            .flat_map(|(&to, literal)| [literal, label(to)]);
        let terminator = if successors.is_empty() { Op::Return } else { Op::Switch };
        add(terminator, &cases.collect::<Vec<_>>());
    }
    add(Op::FunctionEnd, &[]);

    Snapshot::new(builder.finish(), Policy::default())
}

fn reached(edges: &Edges, roots: &[usize], avoiding: Option<usize>) -> Vec<bool> {
    let mut is_reached = vec![false; edges.len()];
    let mut pending = roots.to_vec();

    while let Some(node) = pending.pop() {
        if Some(node) != avoiding && !is_reached[node] {
            is_reached[node] = true;
            pending.extend(&edges[node]);
        }
    }
    is_reached
}

/// One node dominates another if no root reaches the other without it.
fn check(tree: &DominatorTree<BlockIndex>, edges: &Edges, roots: &[usize]) {
    let nodes = || (0..edges.len()).map(BlockIndex::new);
    let is_reachable = reached(edges, roots, None);
    let reached_without: Vec<_> =
        nodes().map(|node| reached(edges, roots, Some(node.index()))).collect();
    let strictly_dominates = |a: BlockIndex, b: BlockIndex| {
        a != b && is_reachable[b.index()] && !reached_without[a.index()][b.index()]
    };

    let post_order = tree.post_order();
    let pre_place = |node| tree.pre_order().iter().position(|&other| other == node);
    let post_place = |node| post_order.iter().position(|&other| other == node);

    for node in nodes() {
        let context = format!("{node:?} of {edges:?} from {roots:?}");
        let above: Vec<_> = nodes().filter(|&other| strictly_dominates(other, node)).collect();
        let nearest = above
            .iter()
            .copied()
            .find(|&a| above.iter().all(|&b| !strictly_dominates(a, b)));

        assert_eq!(tree.immediate_dominator(node), nearest, "{context}");
        assert_eq!(tree.is_reachable(node), is_reachable[node.index()], "{context}");
        assert_eq!(pre_place(node).is_some(), is_reachable[node.index()], "{context}");
        assert_eq!(post_place(node).is_some(), is_reachable[node.index()], "{context}");

        for other in nodes() {
            let dominates = other == node || above.contains(&other);
            let is_parent = nearest == Some(other);
            assert_eq!(tree.dominates(other, node), dominates, "{other:?} over {context}");
            assert_eq!(tree.children(other).contains(&node), is_parent, "{other:?} over {context}");
        }
        for dominator in above {
            assert!(pre_place(dominator) < pre_place(node), "{context}");
            assert!(post_place(dominator) > post_place(node), "{context}");
        }
    }
}

#[test]
fn trees_match_the_definition_with_any_number_of_roots() {
    for seed in 0..400 {
        let edges = random_edges(seed);
        let roots: Vec<_> = (0..edges.len()).step_by(3 + seed as usize % 17).collect();

        check(&tree_of(&edges, &roots), &edges, &roots);
    }
}

#[test]
fn the_blocks_of_a_function_match_the_definition_in_both_directions() {
    let header = any_header();

    for seed in 0..400 {
        let edges = random_edges(seed);
        let exits: Vec<_> = (0..edges.len()).filter(|&node| edges[node].is_empty()).collect();
        let snapshot = function_with(header, &edges);

        check(snapshot.dominators(), &edges, &[0]);
        check(snapshot.post_dominators(), &reversed(&edges), &exits);
    }
}

#[test]
fn instructions_dominate_by_their_blocks_and_within_one_by_their_order() {
    let diamond = [vec![1, 2], vec![3], vec![3], vec![]];
    let snapshot = function_with(any_header(), &diamond);

    let [top, arm, bottom] = [0, 1, 3].map(|node| snapshot.block(BlockIndex::new(node)).terminator);
    let top_label = top - 1;
    let global = Position::FIRST;

    for (earlier, later) in [(global, arm), (top_label, top), (top, arm), (top, bottom)] {
        assert!(snapshot.strictly_dominates(earlier, later));
        assert!(!snapshot.strictly_dominates(later, earlier));
    }
    assert!(!snapshot.strictly_dominates(top, top));
    assert!(!snapshot.strictly_dominates(arm, bottom));

    for (earlier, later) in [(top_label, top), (arm, bottom), (top, bottom)] {
        assert!(snapshot.strictly_post_dominates(later, earlier));
        assert!(!snapshot.strictly_post_dominates(earlier, later));
    }
    assert!(!snapshot.strictly_post_dominates(top, top));
    assert!(!snapshot.strictly_post_dominates(arm, top));
}

#[test]
fn a_long_chain_does_not_overflow_the_stack() {
    let count = 200_000;
    let chain: Vec<_> = (0..count).map(|node| vec![(node + 1) % count, node / 2]).collect();
    let last = BlockIndex::new(count - 1);

    let tree = tree_of(&chain, &[0]);

    assert_eq!(tree.immediate_dominator(last), Some(last - 1));
    assert_eq!(tree.post_order().first(), Some(&last));
}
