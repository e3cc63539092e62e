//! Moves a construct out of its parent, to just after it.
//!
//! The inner construct leaves a gap between the block that enters it and its merge block, which
//! closes. The parent's merge block opens the same gap to take it in.

use rspirv::spirv::Op;

use crate::analysis::cfg::{Construct, ConstructKind};
use crate::analysis::{BlockIndex, Snapshot};
use crate::collections::Span;
use crate::edit::{Edit, Opportunity};

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    snapshot
        .constructs()
        .with_headers()
        .filter_map(|construct| hoist(snapshot, construct))
}

fn hoist(snapshot: &Snapshot, construct: &Construct) -> Option<Opportunity> {
    let constructs = snapshot.constructs();
    let entering = entering_block(snapshot, construct)?;
    let merge = construct.merge?;
    let parent_merge = constructs[construct.parent?].merge?;

    let is_loop_header = |block| snapshot.has_merge(block, Op::LoopMerge);
    if is_loop_header(merge) || is_loop_header(parent_merge) || !snapshot.is_reachable(parent_merge)
    {
        return None;
    }

    // The construct runs from the branch into it to the last phi of its merge block.
    let branch_in = Span::new(snapshot.block(entering).tail(), snapshot.block(entering).span.end);
    let merge_head = Span::new(snapshot.block(merge).start(), snapshot.after_phis(merge));
    let merge_rest = Span::new(merge_head.end, snapshot.block(merge).span.end);

    let mut edits = vec![
        Edit::Reserve(snapshot.block(parent_merge).start()),
        Edit::Reserve(snapshot.block(entering).start()),
        Edit::MoveAfter { what: merge_rest, after: branch_in.start - 1 },
    ];

    let before = snapshot.block(parent_merge).tail();
    edits.push(Edit::Move { what: branch_in, before });
    for block in constructs.blocks_of(construct) {
        if block != entering {
            edits.push(Edit::Move { what: snapshot.block(block).span, before });
        }
    }
    edits.push(Edit::Move { what: merge_head, before });

    Some(Opportunity::new(snapshot.block(construct.header).tail(), edits))
}

/// The block whose branch starts the construct.
fn entering_block(snapshot: &Snapshot, construct: &Construct) -> Option<BlockIndex> {
    if construct.kind != ConstructKind::Loop {
        return Some(construct.header);
    }

    let loops = snapshot.loops();
    let preheader = loops[loops.headed_by(construct.header)?].preheader?;
    snapshot.block(preheader).merge.is_none().then_some(preheader)
}
