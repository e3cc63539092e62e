//! Moves a construct out of its parent, to just after it.
//!
//! The inner construct leaves a gap between the block that enters it and its merge block, which
//! closes. The parent's merge block opens the same gap to take it in.

use rspirv::spirv::Op;

use crate::analysis::{Construct, ConstructKind, Snapshot};
use crate::edit::{Edit, Opportunity};

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    let inner = snapshot
        .constructs()
        .all
        .iter()
        .filter(|construct| construct.kind != ConstructKind::Continue);
    inner.filter_map(|construct| hoisted(snapshot, construct))
}

fn hoisted(snapshot: &Snapshot, construct: &Construct) -> Option<Opportunity> {
    let (constructs, blocks) = (snapshot.constructs(), snapshot.blocks());
    let (merge, host) = (construct.merge?, constructs.all[construct.parent?].merge?);
    let entrance = match construct.kind {
        ConstructKind::Loop => snapshot.loops().all
            [snapshot.loops().innermost(construct.header)?]
        .preheader
        .filter(|&block| blocks[block].merge.is_none())?,
        _ => construct.header,
    };
    let is_loop_header = |block: usize| {
        blocks[block].merge.is_some_and(|position| snapshot.at(position).op == Op::LoopMerge)
    };
    if is_loop_header(merge) || is_loop_header(host) || !snapshot.dominators().is_reachable(host) {
        return None;
    }
    let (opening, before) =
        (blocks[entrance].tail()..blocks[entrance].span.end, blocks[host].tail());
    let phis_end =
        snapshot.phis(merge).last().map_or(blocks[merge].span.start, |phi| phi.position) + 1;
    let mut inside: Vec<_> =
        constructs.blocks_of(construct).into_iter().filter(|&block| block != entrance).collect();
    inside.sort_unstable();
    let mut edits =
        vec![Edit::Reserve(blocks[host].span.start), Edit::Reserve(blocks[entrance].span.start)];
    edits
        .push(Edit::MoveAfter { what: phis_end..blocks[merge].span.end, after: opening.start - 1 });
    let moved = [opening].into_iter().chain(inside.iter().map(|&block| blocks[block].span.clone()));
    edits.extend(
        moved
            .chain(Some(blocks[merge].span.start..phis_end))
            .map(|what| Edit::Move { what, before }),
    );
    Some(Opportunity::new(blocks[construct.header].tail(), edits))
}
