//! Replaces a call with the body of its callee.

mod inliner;

use crate::analysis::Snapshot;
use crate::edit::Opportunity;
use crate::ir::Instruction;
use crate::ir::views::OpFunctionCall;
use inliner::Transfer;

/// Copying a larger callee seldom pays, and costs many tests to find out.
const MAX_COPIED: usize = 64;
/// A label, one instruction to take the place of the call, a return and the end.
const SIZE_OF_TRIVIAL_BODY: usize = 4;

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    snapshot.every().filter_map(|call| inline(snapshot, call))
}

fn inline(snapshot: &Snapshot, call: OpFunctionCall<'_>) -> Option<Opportunity> {
    let block = snapshot.block_of(call.position)?;
    let entry = snapshot.callee_entry(call)?;
    let callee = snapshot.function_of_block(entry);

    let transfer = if snapshot.has_one_use(callee.id) {
        Transfer::Move
    } else {
        Transfer::Copy
    };
    let is_recursive = callee.blocks.contains(block);
    let is_too_large = transfer == Transfer::Copy && callee.span.len() > MAX_COPIED;
    if is_recursive || is_too_large || snapshot.range(callee.span).any(Instruction::is_opaque) {
        return None;
    }

    let edits = inliner::inline(snapshot, call, block, callee, transfer);
    let opportunity = Opportunity::new(call.position, edits).keeping_values();

    let body_size = callee.span.end - snapshot.block(entry).start();
    let grows = transfer == Transfer::Copy && body_size > SIZE_OF_TRIVIAL_BODY;
    Some(if grows { opportunity.growing() } else { opportunity })
}
