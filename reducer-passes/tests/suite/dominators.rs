//! Dominator and post-dominator trees, against their definitions, on random graphs.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use reducer_passes::analysis::{DominatorTree, Graph, Snapshot};
use reducer_passes::ir::{Header, ModuleBuilder, encode};
use reducer_passes::policy::Policy;
use reducer_passes::spirv::Op;

use crate::tools;

/// The successors of each node. Some nodes are unreachable, and some cycles have two entrances.
fn random_graph(seed: u64) -> Vec<Vec<usize>> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    let count = random.random_range(1..20);
    let successors = |_| {
        let degree = [0, 1, 1, 1, 2, 2, 2, 3][random.random_range(0..8)];
        (0..degree).map(|_| random.random_range(0..count)).collect()
    };
    (0..count).map(successors).collect()
}

fn any_header() -> Header {
    tools::assemble("OpCapability Shader").header()
}

/// A function with this control flow, whose blocks are a label and a terminator.
fn function_with(header: Header, successors: &[Vec<usize>]) -> Snapshot {
    let label = |node: usize| node as u32 + 10;
    let mut builder = ModuleBuilder::new(header);
    let mut add = |op, operands: &[u32]| {
        builder.push(&encode(op, operands), None);
    };
    add(Op::TypeInt, &[1, 32, 0]);
    add(Op::Undef, &[1, 2]);
    add(Op::Function, &[1, 3, 0, 4]);
    for (node, targets) in successors.iter().enumerate() {
        add(Op::Label, &[label(node)]);
        // The selector takes the place of a case's literal before the default.
        let cases = targets.iter().zip(2..).flat_map(|(&to, literal)| [literal, label(to)]);
        add(if targets.is_empty() { Op::Return } else { Op::Switch }, &cases.collect::<Vec<_>>());
    }
    add(Op::FunctionEnd, &[]);
    Snapshot::new(builder.finish(), Policy::default())
}

fn reached(successors: &[Vec<usize>], roots: &[usize], avoiding: Option<usize>) -> Vec<bool> {
    let (mut seen, mut pending) = (vec![false; successors.len()], roots.to_vec());
    while let Some(node) = pending.pop() {
        if Some(node) != avoiding && !std::mem::replace(&mut seen[node], true) {
            pending.extend(&successors[node]);
        }
    }
    seen
}

/// One node dominates another if no root reaches the other without it.
fn check(tree: &DominatorTree, successors: &[Vec<usize>], roots: &[usize]) {
    let (nodes, reachable) = (0..successors.len(), reached(successors, roots, None));
    let without: Vec<_> = nodes.clone().map(|a| reached(successors, roots, Some(a))).collect();
    let strictly = |a: usize, b: usize| a != b && reachable[b] && !without[a][b];
    let place = |order: &[usize], node| order.iter().position(|&other| other == node);
    for b in nodes.clone() {
        let context = format!("node {b} of {successors:?} from {roots:?}");
        let above: Vec<_> = nodes.clone().filter(|&a| strictly(a, b)).collect();
        let nearest = above.iter().copied().find(|&a| above.iter().all(|&c| !strictly(a, c)));
        assert_eq!(tree.is_reachable(b), reachable[b], "{context}");
        assert_eq!(tree.immediate_dominator(b), nearest, "{context}");
        assert_eq!(place(tree.pre_order(), b).is_some(), reachable[b], "{context}");
        assert_eq!(place(tree.post_order(), b).is_some(), reachable[b], "{context}");
        for a in nodes.clone() {
            assert_eq!(tree.dominates(a, b), a == b || strictly(a, b), "{a} over {context}");
            assert_eq!(tree.children(a).contains(&b), nearest == Some(a), "{a} over {context}");
        }
        for a in above {
            assert!(place(tree.pre_order(), a) < place(tree.pre_order(), b), "{context}");
            assert!(place(tree.post_order(), a) > place(tree.post_order(), b), "{context}");
        }
    }
}

fn graph(successors: &[Vec<usize>]) -> Graph {
    let edges =
        successors.iter().zip(0..).flat_map(|(to, from)| to.iter().map(move |&to| (from, to)));
    Graph::new(successors.len(), edges.collect())
}

#[test]
fn trees_match_the_definition_with_any_number_of_roots() {
    for seed in 0..400 {
        let successors = random_graph(seed);
        let roots: Vec<_> = (0..successors.len()).step_by(3 + seed as usize % 17).collect();
        check(&DominatorTree::new(&graph(&successors), &roots), &successors, &roots);
    }
}

#[test]
fn the_blocks_of_a_function_match_the_definition_in_both_directions() {
    let header = any_header();
    for seed in 0..400 {
        let successors = random_graph(seed);
        let (snapshot, nodes) = (function_with(header, &successors), 0..successors.len());
        let leading_to =
            |to| nodes.clone().filter(|&from| successors[from].contains(&to)).collect();
        let predecessors: Vec<_> = nodes.clone().map(leading_to).collect();
        let exits: Vec<_> = nodes.filter(|&node| successors[node].is_empty()).collect();
        check(snapshot.dominators(), &successors, &[0]);
        check(snapshot.post_dominators(), &predecessors, &exits);
    }
}

#[test]
fn instructions_dominate_by_their_blocks_and_within_one_by_their_order() {
    let diamond = [vec![1, 2], vec![3], vec![3], vec![]];
    let snapshot = function_with(any_header(), &diamond);
    let [top, arm, _, bottom] = [0, 1, 2, 3].map(|block| snapshot.blocks()[block].terminator);
    let (global, top_label) = (0, top - 1);
    for (earlier, later) in [(global, arm), (top_label, top), (top, arm), (top, bottom)] {
        assert!(snapshot.strictly_dominates(earlier, later));
        assert!(!snapshot.strictly_dominates(later, earlier));
    }
    for (earlier, later) in [(top_label, top), (arm, bottom), (top, bottom)] {
        assert!(snapshot.strictly_post_dominates(later, earlier));
        assert!(!snapshot.strictly_post_dominates(earlier, later));
    }
    assert!(!snapshot.strictly_dominates(top, top) && !snapshot.strictly_dominates(arm, bottom));
    assert!(!snapshot.strictly_post_dominates(top, top));
    assert!(!snapshot.strictly_post_dominates(arm, top));
}

#[test]
fn a_long_chain_does_not_overflow_the_stack() {
    let count = 200_000;
    let chain: Vec<_> = (0..count).map(|node| vec![(node + 1) % count, node / 2]).collect();
    let tree = DominatorTree::new(&graph(&chain), &[0]);
    assert_eq!(tree.immediate_dominator(count - 1), Some(count - 2));
    assert_eq!(tree.post_order().first(), Some(&(count - 1)));
}
