//! Cuts the ties of the debug instructions that have to stay.

use rspirv::spirv::{NonsemanticShaderDebuginfo100Op as DebugOp, Op};
use rustc_hash::FxHashMap;

use crate::analysis::Snapshot;
use crate::analysis::values::Use;
use crate::collections::Span;
use crate::edit::{Edit, Opportunity, Term};
use crate::ir::views::{OpExtInst, debug_operands};
use crate::ir::{ExtendedSet, Id};
use crate::semantics::{Number, Scalar};

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    let debug: Vec<OpExtInst<'_>> = snapshot
        .instructions()
        .filter_map(|instruction| snapshot.debug_info(instruction))
        .collect();
    let mut all = Vec::new();

    for &instruction in &debug {
        all.extend(drop_optional_arguments(snapshot, instruction));
    }
    all.extend(debug.iter().copied().filter_map(return_nothing));
    all.extend(use_first_of_kind(snapshot, &debug));

    // Lines and columns are checked against the source text while there is one.
    let has_text = |source: &OpExtInst<'_>| {
        is(*source, DebugOp::DebugSource) && source.has_word(debug_operands::SOURCE_TEXT)
    };
    if !debug.iter().any(has_text) {
        all.extend(set_all_numbers_to_one(snapshot, &debug));
    }

    all.into_iter().map(Opportunity::keeping_values)
}

fn is(instruction: OpExtInst<'_>, op: DebugOp) -> bool {
    instruction.number() == op as u32
}

fn is_any(instruction: OpExtInst<'_>, ops: &[DebugOp]) -> bool {
    ops.iter().any(|&op| is(instruction, op))
}

/// Drops them all, or one from a list.
fn drop_optional_arguments(snapshot: &Snapshot, instruction: OpExtInst<'_>) -> Vec<Opportunity> {
    let optional = match snapshot.first_optional_argument(instruction) {
        // An array keeps one dimension.
        Some(first) if is(instruction, DebugOp::DebugTypeArray) => instruction.span_from(first + 1),
        Some(first) if !is(instruction, DebugOp::DebugOperation) => instruction.span_from(first),
        _ => return Vec::new(),
    };

    let mut choices = Vec::new();
    if !optional.is_empty() {
        choices.push(optional);
    }
    if optional.len() > 1
        && is_any(instruction, &[DebugOp::DebugTypeComposite, DebugOp::DebugTypeFunction])
    {
        choices.extend(optional.iter().map(Span::single));
    }

    let drop = |words| {
        Opportunity::drop_words(instruction.position, words).variant((words, instruction.end()))
    };
    choices.into_iter().map(drop).collect()
}

fn return_nothing(instruction: OpExtInst<'_>) -> Option<Opportunity> {
    // That is the result type of every debug instruction.
    let void = instruction.type_id();
    if !is(instruction, DebugOp::DebugTypeFunction)
        || instruction.id_at(debug_operands::RETURN_TYPE) == void
    {
        return None;
    }

    Some(Opportunity::set(instruction.position, debug_operands::RETURN_TYPE, void).variant("void"))
}

/// Replaces a string or a debug type with the first of its kind.
fn use_first_of_kind(snapshot: &Snapshot, debug: &[OpExtInst<'_>]) -> Vec<Opportunity> {
    let kinds = [DebugOp::DebugTypeBasic, DebugOp::DebugTypeFunction, DebugOp::DebugSource];
    let names = snapshot
        .all(Op::String)
        .filter(|string| is_only_a_name(snapshot, string.id()));
    let types = debug.iter().filter(|&&instruction| is_any(instruction, &kinds));

    let mut firsts = FxHashMap::default();
    let mut all = Vec::new();

    for definition in names.chain(types.map(|&instruction| *instruction)) {
        let kind = OpExtInst::of(definition).map(|extended| (extended.set(), extended.number()));
        let first = *firsts.entry(kind).or_insert(definition.id());
        if first != definition.id() {
            all.push(Opportunity::replace(definition, first).variant("first"));
        }
    }
    all
}

fn is_only_a_name(snapshot: &Snapshot, string: Id) -> bool {
    let is_name = |Use { user, word }| {
        snapshot.is_debug_info(user) && !snapshot.holds_source_text(user, word)
    };
    snapshot.is_used(string) && snapshot.uses(string).all(is_name)
}

/// All instructions together, and then each alone.
fn set_all_numbers_to_one(snapshot: &Snapshot, debug: &[OpExtInst<'_>]) -> Vec<Opportunity> {
    let mut all: Vec<_> = debug
        .iter()
        .filter_map(|&instruction| set_numbers_to_one(snapshot, instruction))
        .collect();

    if let Some(first) = all.first() {
        let edits = all.iter().flat_map(|alone| alone.edits.clone());
        all.insert(0, Opportunity::new(first.anchor, edits).variant("all"));
    }
    all
}

/// One is a valid line, column, size, count, flag, tag and encoding alike.
fn set_numbers_to_one(snapshot: &Snapshot, instruction: OpExtInst<'_>) -> Option<Opportunity> {
    let holds_values =
        is_any(instruction, &[DebugOp::DebugOperation, DebugOp::DebugValue, DebugOp::DebugDeclare]);
    if holds_values || snapshot.extended_set(*instruction) != Some(ExtendedSet::ShaderDebugInfo) {
        return None;
    }

    let one = Number::one(Scalar::UINT);
    let is_other_number = |id| {
        snapshot
            .number(id)
            .is_some_and(|number| number.scalar == one.scalar && number != one)
    };
    let edits: Vec<_> = instruction
        .operands()
        .filter(|&(_, id)| is_other_number(id))
        .map(|(word, _)| Edit::set(instruction.position, word, Term::number(one)))
        .collect();

    (!edits.is_empty()).then(|| Opportunity::new(instruction.position, edits).variant("ones"))
}
