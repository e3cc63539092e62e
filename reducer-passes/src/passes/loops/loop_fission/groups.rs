//! Divides a loop's instructions into those that control it and independent groups of the rest.

use rustc_hash::FxHashMap;

use crate::analysis::dependence::{self, Cluster};
use crate::analysis::{Effect, LoopIndex, Snapshot, representative};
use crate::ir::{Instruction, Position, opcodes};

pub struct Groups<'a> {
    /// The whole loop, in the order of the module.
    pub code: Vec<Instruction<'a>>,
    /// Labels, branches, and all that their conditions are computed from.
    pub control: Vec<Instruction<'a>>,
    /// No group uses a value of another, or touches memory that another writes.
    pub groups: Vec<Vec<Instruction<'a>>>,
    pub has_aliasing: bool,
}

impl<'a> Groups<'a> {
    pub fn new(snapshot: &'a Snapshot, index: LoopIndex) -> Self {
        let blocks = snapshot.loops().blocks(index).into_iter();
        let code: Vec<_> = blocks
            .flat_map(|block| snapshot.range(snapshot.blocks()[block].span.clone()))
            .collect();
        let clusters = dependence::clusters(snapshot, index, &code);
        let links = Links::new(snapshot, &code, &clusters);
        let is_control = links.control(&code);
        let mut group_of = links.groups(&is_control);
        let (mut control, mut groups, mut numbers) =
            (Vec::new(), Vec::<Vec<_>>::new(), FxHashMap::default());
        for (node, &instruction) in code.iter().enumerate() {
            if is_control[node] {
                control.push(instruction);
            } else if !opcodes::is_line(instruction.op) {
                let number =
                    *numbers.entry(representative(&mut group_of, node)).or_insert(groups.len());
                groups.resize(groups.len().max(number + 1), Vec::new());
                groups[number].push(instruction);
            }
        }
        Self {
            code,
            control,
            groups,
            has_aliasing: clusters.iter().any(|cluster| cluster.is_aliased),
        }
    }
}

/// What each node needs. The nodes are the instructions, and after them the clusters of memory
/// accesses: an access needs its cluster, and a cluster needs its writers.
struct Links(Vec<Vec<usize>>);

impl Links {
    fn new(snapshot: &Snapshot, code: &[Instruction<'_>], clusters: &[Cluster]) -> Self {
        let node = |position: Position| code.binary_search_by_key(&position, |i| i.position).ok();
        let operands = |user: &Instruction<'_>| {
            user.references().filter_map(|(_, id)| node(snapshot.position_of(id)?)).collect()
        };
        let mut needs: Vec<Vec<usize>> = code.iter().map(operands).collect();
        let ordered = code
            .iter()
            .filter(|&&i| snapshot.effect(i) == Effect::Ordered && !opcodes::is_structural(i.op));
        let ordered: Vec<_> = ordered.map(|instruction| (instruction.position, true)).collect();
        for members in clusters.iter().map(|cluster| &cluster.members).chain([&ordered]) {
            let (cluster, mut writers) = (needs.len(), Vec::new());
            for (member, writes) in
                members.iter().filter_map(|&(at, writes)| Some((node(at)?, writes)))
            {
                needs[member].push(cluster);
                writers.extend(writes.then_some(member));
            }
            needs.push(writers);
        }
        Self(needs)
    }

    fn control(&self, code: &[Instruction<'_>]) -> Vec<bool> {
        let mut is_control = vec![false; self.0.len()];
        let mut pending: Vec<_> =
            (0..code.len()).filter(|&node| opcodes::is_structural(code[node].op)).collect();
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut is_control[node], true) {
                pending.extend(&self.0[node]);
            }
        }
        is_control
    }

    /// A union-find forest of the other nodes.
    fn groups(&self, is_control: &[bool]) -> Vec<usize> {
        let mut links: Vec<_> = (0..self.0.len()).collect();
        for node in (0..links.len()).filter(|&node| !is_control[node]) {
            for &need in self.0[node].iter().filter(|&&need| !is_control[need]) {
                let (a, b) = (representative(&mut links, node), representative(&mut links, need));
                links[a.max(b)] = a.min(b);
            }
        }
        links
    }
}
