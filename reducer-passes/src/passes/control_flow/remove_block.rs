//! Removes blocks that cannot be reached, and blocks that do nothing but branch.

use rspirv::spirv::Op;

use crate::analysis::{BlockIndex, Snapshot};
use crate::edit::{Edit, Opportunity, Template, Term, branches};

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    (0..snapshot.blocks().len()).flat_map(|block| {
        unreachable(snapshot, block).into_iter().chain(forwarding(snapshot, block))
    })
}

/// Repair takes along the unreachable blocks that lead to this one. A declared merge block has to
/// stay, but what follows it need not.
fn unreachable(snapshot: &Snapshot, block: BlockIndex) -> Option<Opportunity> {
    let (span, constructs) = (snapshot.blocks()[block].span.clone(), snapshot.constructs());
    if !constructs.dominators.is_reachable(block) {
        return Some(Opportunity::new(span.start, span.map(Edit::Remove)).keeping_values());
    }
    let is_merge =
        constructs.declaring(block).is_some_and(|construct| construct.merge == Some(block));
    (is_merge
        && !snapshot.dominators().is_reachable(block)
        && snapshot.terminator(block).op != Op::Unreachable)
        .then(|| {
            let mut edits = branches::end_with(snapshot, block, Template::new(Op::Unreachable, []));
            edits.extend(snapshot.blocks()[block].merge.map(Edit::Remove));
            Opportunity::new(span.start, edits).variant("merge").keeping_values()
        })
}

fn forwarding(snapshot: &Snapshot, block: BlockIndex) -> Option<Opportunity> {
    let (own, sources) = (&snapshot.blocks()[block], snapshot.cfg().predecessors(block));
    let &[target] = snapshot.cfg().successors(block) else { return None };
    let is_entry = snapshot.functions()[own.function].blocks.start == block;
    if own.span.len() != 2
        || snapshot.terminator(block).op != Op::Branch
        || target == block
        || is_entry
    {
        return None;
    }
    let mut edits: Vec<_> = own.span.clone().map(Edit::Remove).collect();
    edits
        .push(Edit::ReplaceUses { of: own.label, with: Term::Id(snapshot.blocks()[target].label) });
    edits.extend(
        sources
            .iter()
            .chain([&target])
            .map(|&neighbour| Edit::Rely(snapshot.blocks()[neighbour].span.start)),
    );
    for phi in snapshot.phis(target) {
        let inputs = phi.phi_inputs().flat_map(|(value, label)| {
            let labels: Vec<_> = if label == own.label {
                sources.iter().map(|&from| snapshot.blocks()[from].label).collect()
            } else {
                vec![label]
            };
            labels.into_iter().flat_map(move |label| [Term::Id(value), Term::Id(label)])
        });
        edits.push(Edit::Rewrite {
            at: phi.position,
            to: Template::redefining(phi, Op::Phi, inputs),
        });
    }
    Some(Opportunity::new(own.span.start, edits).variant("forwarding").keeping_loops_finite())
}
