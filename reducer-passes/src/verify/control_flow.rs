//! The rules for branches, and for structured control flow.

use rspirv::spirv::{Capability, Op};
use rustc_hash::FxHashSet;

use super::findings::Findings;
use super::switches;
use crate::analysis::cfg::{Construct, ConstructKind};
use crate::analysis::{BlockIndex, Snapshot};
use crate::collections::IndexSet;
use crate::ir::views::{OpBranchConditional, OpLoopMerge};
use crate::ir::{Id, Version};

pub(super) fn check(snapshot: &Snapshot, findings: &mut Findings) {
    let mut merge_blocks = FxHashSet::default();
    for block in snapshot.blocks().indices() {
        check_branch(snapshot, block, findings);
        check_merge(snapshot, block, &mut merge_blocks, findings);
    }

    if snapshot.declares(Capability::Shader) {
        let constructs = snapshot.constructs();
        for construct in &constructs.all {
            check_construct(snapshot, construct, findings);
        }
        for &block in constructs.dominators.pre_order() {
            check_exits(snapshot, block, findings);
        }
        check_continue_constructs(snapshot, findings);
    }
}

fn check_branch(snapshot: &Snapshot, block: BlockIndex, findings: &mut Findings) {
    let terminator = snapshot.terminator(block);

    let entry = snapshot.function_of_block(block).entry_block();
    let is_possible =
        |label| snapshot.target_from(block, label).is_some_and(|to| Some(to) != entry);
    findings.require(
        terminator.branch_labels().all(is_possible),
        "a branch has an impossible target",
        terminator,
    );

    let dominator = snapshot.dominators().immediate_dominator(block);
    let label = snapshot.at(snapshot.block(block).start());
    findings.require(dominator < Some(block), "a block comes before its dominator", label);

    if let Some(branch) = OpBranchConditional::of(terminator)
        && snapshot.version() >= Version::one_dot(6)
    {
        findings.require(
            branch.true_label() != branch.false_label(),
            "both arms of a branch are the same",
            terminator,
        );
    }
}

fn check_merge(
    snapshot: &Snapshot,
    header: BlockIndex,
    merge_blocks: &mut FxHashSet<Id>,
    findings: &mut Findings,
) {
    let Some(merge) = snapshot.merge_instruction(header) else { return };
    let label = merge.merge_block();

    let is_own = merge_blocks.insert(label) && label != snapshot.label(header);
    let is_continue_target =
        OpLoopMerge::of(*merge).is_some_and(|merge| merge.continue_target() == label);
    findings.require(is_own && !is_continue_target, "a merge block has another role too", *merge);

    let fits = matches!(
        (merge.op, snapshot.terminator(header).op),
        (_, Op::BranchConditional) | (Op::LoopMerge, Op::Branch) | (Op::SelectionMerge, Op::Switch)
    );
    findings.require(fits, "a merge instruction has the wrong kind of branch", *merge);
}

fn check_construct(snapshot: &Snapshot, construct: &Construct, findings: &mut Findings) {
    let dominators = &snapshot.constructs().dominators;
    let at = snapshot.at(snapshot.block(construct.header).tail());

    let merge_dominator = construct.merge.and_then(|merge| dominators.immediate_dominator(merge));
    findings.require(
        merge_dominator == Some(construct.header),
        "a header does not dominate its merge block",
        at,
    );

    match construct.kind {
        ConstructKind::Loop => {
            let is_closed = has_one_back_edge(snapshot, construct);
            findings.require(
                is_closed,
                "a loop does not have one back edge, from its continue construct",
                at,
            );

            // Even unreachable blocks may not branch there from outside.
            if let Some(target) =
                construct.continue_target.filter(|&target| target != construct.header)
            {
                let is_inside = snapshot
                    .cfg()
                    .predecessors(target)
                    .iter()
                    .all(|&from| dominators.is_reachable(from));
                findings.expect(is_inside, "a continue target is entered from outside", at);
            }
        }
        ConstructKind::Switch => {
            let is_sound = switches::cases_are_sound(snapshot, construct);
            findings.require(is_sound, "the cases of a switch overlap or fall through wrongly", at);
        }
        ConstructKind::Selection | ConstructKind::Continue => {}
    }
}

fn has_one_back_edge(snapshot: &Snapshot, construct: &Construct) -> bool {
    let dominators = &snapshot.constructs().dominators;
    let header = construct.header;

    let predecessors = snapshot.cfg().predecessors(header).iter().copied();
    let latches: Vec<_> = predecessors
        .filter(|&from| dominators.dominates(header, from))
        .collect();

    match (&latches[..], construct.continue_target) {
        (&[latch], Some(target)) if target == header => latch == header,
        (&[latch], Some(target)) => {
            dominators.immediate_dominator(target) == Some(header)
                && dominators.dominates(target, latch)
        }
        _ => false,
    }
}

/// Every edge from the block stays in its construct or takes one of the permitted exits.
fn check_exits(snapshot: &Snapshot, block: BlockIndex, findings: &mut Findings) {
    let constructs = snapshot.constructs();
    let terminator = snapshot.terminator(block);
    let mut inward_edges = 0;

    for &to in snapshot.cfg().successors(block) {
        if is_permitted_exit(snapshot, block, to) {
            continue;
        }

        let stays_inside = constructs.around(to) == constructs.innermost(block)
            && !constructs.dominators.dominates(to, block);
        findings.require(
            stays_inside,
            "a branch leaves a construct, or goes back, in a way that is not structured",
            terminator,
        );
        inward_edges += 1;
    }

    let needs_merge = inward_edges > 1 || terminator.op == Op::Switch;
    let has_merge = snapshot.has_merge(block, Op::SelectionMerge);
    findings.expect(has_merge || !needs_merge, "a selection has no merge instruction", terminator);
}

fn is_permitted_exit(snapshot: &Snapshot, from: BlockIndex, to: BlockIndex) -> bool {
    let constructs = snapshot.constructs();
    let Some(inner) = constructs.innermost(from).map(|index| &constructs[index]) else {
        return false;
    };

    let ends_construct = inner.kind != ConstructKind::Continue && inner.merge == Some(to);
    let breaks_from_switch = inner
        .nearest_switch
        .is_some_and(|switch| constructs[switch].merge == Some(to));

    let ends_iteration = match inner.nearest_loop.map(|index| &constructs[index]) {
        // The block with the back edge has to post-dominate the continue target.
        Some(around) if around.kind == ConstructKind::Continue => {
            let is_latch = inner.kind == ConstructKind::Continue
                && snapshot.cfg().successors(from).contains(&around.header);
            is_latch && (to == around.header || Some(to) == around.merge)
        }
        Some(around) => around.declares(to),
        None => false,
    };

    ends_construct || breaks_from_switch || ends_iteration
}

fn check_continue_constructs(snapshot: &Snapshot, findings: &mut Findings) {
    let constructs = snapshot.constructs();

    let mut in_continue = IndexSet::new(constructs.all.len());
    for (index, construct) in constructs.all.entries() {
        let is_nested = construct.parent.is_some_and(|parent| in_continue.contains(parent));
        if construct.kind == ConstructKind::Continue || is_nested {
            in_continue.insert(index);
        }
    }

    let cfg = snapshot.cfg();
    for block in cfg.nodes().filter(|&block| cfg.successors(block).is_empty()) {
        let is_inside = constructs
            .innermost(block)
            .is_some_and(|index| in_continue.contains(index));
        findings.require(
            !is_inside,
            "a continue construct does not reach its back edge",
            snapshot.terminator(block),
        );
    }
}
