//! Replaces a call with the body of its callee.

mod inliner;

use rspirv::spirv::{Decoration, FunctionParameterAttribute};

use crate::analysis::{BlockIndex, Function, Snapshot};
use crate::collections::Span;
use crate::edit::Opportunity;
use crate::ir::views::OpFunctionCall;
use crate::ir::{Id, Instruction};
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
    let is_opaque = || snapshot.range(callee.span).any(Instruction::is_opaque);
    if is_recursive || is_too_large || is_opaque() || loses_a_decoration(snapshot, call) {
        return None;
    }

    let edits = inliner::inline(snapshot, call, block, callee, transfer);
    let opportunity = Opportunity::new(call.position, edits).keeping_values();

    let grows = transfer == Transfer::Copy && !is_trivial(snapshot, callee, entry);
    Some(if grows { opportunity.growing() } else { opportunity })
}

/// The parameters and the call go, and there is nothing that could take over their decorations.
fn loses_a_decoration(snapshot: &Snapshot, call: OpFunctionCall<'_>) -> bool {
    let binds_plainly = |(parameter, argument): (Instruction<'_>, Id)| {
        snapshot.can_stand_for(argument, parameter.id())
            && !is_passed_by_value(snapshot, parameter.id())
    };

    !snapshot.is_replaceable(call.id()) || !snapshot.bindings(call).all(binds_plainly)
}

/// The parameter points to a copy of what the argument points to.
fn is_passed_by_value(snapshot: &Snapshot, parameter: Id) -> bool {
    snapshot.decorations(parameter).any(|found| {
        found.decoration() == Some(Decoration::FuncParamAttr)
            && found.value() == FunctionParameterAttribute::ByVal as u32
    })
}

/// A copy of the body, with its decorations, is no larger than a call.
fn is_trivial(snapshot: &Snapshot, callee: &Function, entry: BlockIndex) -> bool {
    let body = Span::new(snapshot.block(entry).start(), callee.span.end);
    let is_decorated = |id| snapshot.decorations(id).next().is_some();

    body.len() <= SIZE_OF_TRIVIAL_BODY
        && !snapshot.range(body).filter_map(Instruction::result).any(is_decorated)
}
