//! The rules for branches, and for structured control flow.

use rspirv::spirv::{Capability, Op};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Findings;
use crate::analysis::{BlockIndex, Construct, ConstructKind, Snapshot};
use crate::ir::Version;

pub(super) fn check(snapshot: &Snapshot, findings: &mut Findings) {
    let mut merges = FxHashSet::default();
    for block in 0..snapshot.blocks().len() {
        check_branch(snapshot, block, findings);
        if let Some(merge) = snapshot.blocks()[block].merge.map(|position| snapshot.at(position)) {
            let is_own =
                merges.insert(merge.word(1)) && merge.word(1) != snapshot.blocks()[block].label;
            let is_distinct = merge.op != Op::LoopMerge || merge.word(1) != merge.word(2);
            findings.require(is_own && is_distinct, "a merge block has another role too", merge);
            let fits = matches!(
                (merge.op, snapshot.terminator(block).op),
                (_, Op::BranchConditional)
                    | (Op::LoopMerge, Op::Branch)
                    | (Op::SelectionMerge, Op::Switch)
            );
            findings.require(fits, "a merge instruction has the wrong kind of branch", merge);
        }
    }
    if snapshot.declares(Capability::Shader) {
        let constructs = snapshot.constructs();
        constructs.all.iter().for_each(|construct| check_construct(snapshot, construct, findings));
        let mut in_continue: Vec<bool> = Vec::new();
        for construct in &constructs.all {
            in_continue.push(
                construct.kind == ConstructKind::Continue
                    || construct.parent.is_some_and(|parent| in_continue[parent]),
            );
        }
        for &block in constructs.dominators.pre_order() {
            check_exits(snapshot, block, findings);
            let leaves = snapshot.cfg().successors(block).is_empty()
                && constructs.innermost(block).is_some_and(|c| in_continue[c]);
            findings.require(
                !leaves,
                "a continue construct does not reach its back edge",
                snapshot.terminator(block),
            );
        }
    }
}

fn check_branch(snapshot: &Snapshot, block: BlockIndex, findings: &mut Findings) {
    let terminator = snapshot.terminator(block);
    let entry = snapshot.functions()[snapshot.blocks()[block].function].blocks.start;
    let is_target =
        |label| snapshot.target_from(block, label).is_some_and(|target| target != entry);
    findings.require(
        terminator.targets().all(|(_, label)| is_target(label)),
        "a branch has an impossible target",
        terminator,
    );
    let is_ordered =
        snapshot.dominators().immediate_dominator(block).is_none_or(|dominator| dominator < block);
    findings.require(
        is_ordered,
        "a block comes before its dominator",
        snapshot.at(snapshot.blocks()[block].span.start),
    );
    let has_twin_arms =
        terminator.op == Op::BranchConditional && terminator.word(2) == terminator.word(3);
    findings.require(
        !has_twin_arms || snapshot.version() < Version::one_dot(6),
        "both arms of a branch are the same",
        terminator,
    );
}

fn check_construct(snapshot: &Snapshot, construct: &Construct, findings: &mut Findings) {
    let (constructs, header) = (snapshot.constructs(), construct.header);
    let at = snapshot.at(snapshot.blocks()[header].tail());
    let is_child = |block| constructs.dominators.immediate_dominator(block) == Some(header);
    findings.require(
        construct.merge.is_some_and(is_child),
        "a header does not dominate its merge block",
        at,
    );
    match construct.kind {
        ConstructKind::Loop => {
            let predecessors = constructs.graph.predecessors(header).iter().copied();
            let back_edges =
                predecessors.filter(|&from| snapshot.cfg().successors(from).contains(&header));
            let latches: Vec<_> =
                back_edges.filter(|&from| constructs.dominators.dominates(header, from)).collect();
            let is_closed = match (&latches[..], construct.continue_target) {
                (&[latch], Some(target)) if target == header => latch == header,
                (&[latch], Some(target)) => {
                    is_child(target) && constructs.dominators.dominates(target, latch)
                }
                _ => false,
            };
            findings.require(
                is_closed,
                "a loop does not have one back edge, from its continue construct",
                at,
            );
            // Even unreachable blocks may not branch there from outside.
            let sources = construct
                .continue_target
                .filter(|&target| target != header)
                .map_or(&[][..], |target| snapshot.cfg().predecessors(target));
            findings.expect(
                sources.iter().all(|&from| constructs.dominators.is_reachable(from)),
                "a continue target is entered from outside",
                at,
            );
        }
        ConstructKind::Switch => findings.require(
            cases_are_sound(snapshot, construct),
            "the cases of a switch overlap or fall through wrongly",
            at,
        ),
        _ => {}
    }
}

/// Every edge from the block stays in its construct or takes one of the permitted exits.
fn check_exits(snapshot: &Snapshot, block: BlockIndex, findings: &mut Findings) {
    let (constructs, terminator) = (snapshot.constructs(), snapshot.terminator(block));
    let successors = snapshot.cfg().successors(block);
    let index = constructs.innermost(block);
    let inner = index.map(|index| &constructs.all[index]);
    let nearest = |index: Option<usize>| index.map(|index| &constructs.all[index]);
    let (around_loop, around_switch) = (
        nearest(inner.and_then(|c| c.nearest_loop)),
        nearest(inner.and_then(|c| c.nearest_switch)),
    );
    let is_exit = |to: BlockIndex| {
        let leaves_loop = around_loop.is_some_and(|around| match around.kind {
            // The block with the back edge has to post-dominate the continue target.
            ConstructKind::Continue => {
                successors.contains(&around.header)
                    && inner.is_some_and(|c| c.kind == ConstructKind::Continue)
                    && (to == around.header || Some(to) == around.merge)
            }
            _ => [around.merge, around.continue_target].contains(&Some(to)),
        });
        let ends = |construct: Option<&Construct>| {
            construct.is_some_and(|c| c.kind != ConstructKind::Continue && c.merge == Some(to))
        };
        leaves_loop || ends(inner) || ends(around_switch)
    };
    let stays_inside = |to: BlockIndex| {
        constructs.around(to) == index && !constructs.dominators.dominates(to, block)
    };
    let mut inward = 0;
    for &to in successors.iter().filter(|&&to| !is_exit(to)) {
        findings.require(
            stays_inside(to),
            "a branch leaves a construct, or goes back, in a way that is not structured",
            terminator,
        );
        inward += 1;
    }
    let is_selection = snapshot.blocks()[block]
        .merge
        .is_some_and(|merge| snapshot.at(merge).op == Op::SelectionMerge);
    let is_structured = is_selection || inward < 2 && terminator.op != Op::Switch;
    findings.expect(is_structured, "a selection has no merge instruction", terminator);
}

/// Each case is a region of its own, which may fall through only to the one listed next.
fn cases_are_sound(snapshot: &Snapshot, switch: &Construct) -> bool {
    let constructs = snapshot.constructs();
    let listed = snapshot
        .terminator(switch.header)
        .targets()
        .filter_map(|(_, label)| snapshot.block_with_label(label));
    let listed: Vec<BlockIndex> = listed.collect();
    let is_listed: FxHashSet<BlockIndex> = listed.iter().copied().collect();
    let children = constructs.dominators.children(switch.header).iter().copied();
    let mut cases: Vec<BlockIndex> =
        children.filter(|&child| Some(child) != switch.merge).collect();
    let is_case = |to: &BlockIndex| {
        Some(*to) == switch.merge
            || constructs.dominators.immediate_dominator(*to) == Some(switch.header)
    };
    if !cases.iter().all(|case| is_listed.contains(case)) || !listed.iter().all(is_case) {
        return false;
    }
    cases.sort_by_key(|&case| constructs.dominators.pre_order_number(case));
    let mut falls_to: FxHashMap<BlockIndex, BlockIndex> = FxHashMap::default();
    let mut entered: FxHashMap<BlockIndex, BlockIndex> = FxHashMap::default();
    for &to in &cases {
        let sources = snapshot
            .cfg()
            .predecessors(to)
            .iter()
            .filter(|&&from| from != switch.header && constructs.dominators.is_reachable(from));
        for &from in sources {
            let number = constructs.dominators.pre_order_number(from);
            let holder = cases
                .partition_point(|&case| constructs.dominators.pre_order_number(case) <= number);
            let Some(&case) = cases[..holder].last().filter(|&&case| case != to) else { continue };
            if *falls_to.entry(case).or_insert(to) != to
                || *entered.entry(to).or_insert(case) != case
            {
                return false;
            }
        }
    }
    let Some((&default, mut rest)) =
        listed.split_first().map(|(default, rest)| (default, rest.to_vec()))
    else {
        return false;
    };
    let default_has_no_place = !rest.contains(&default);
    rest.dedup();
    (0..rest.len()).all(|index| {
        let next = falls_to.get(&rest[index]);
        let next = if next == Some(&default) && default_has_no_place {
            falls_to.get(&default)
        } else {
            next
        };
        next.is_none() || next == rest.get(index + 1)
    })
}
