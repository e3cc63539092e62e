//! Cuts the ties of the debug instructions that have to stay.

use rspirv::spirv::{NonsemanticShaderDebuginfo100Op as DebugOp, Op};
use rustc_hash::FxHashMap;

use crate::analysis::{Number, Scalar, Snapshot};
use crate::edit::{Edit, Opportunity, Term};
use crate::ir::{ExtendedSet, Id, Instruction};

pub fn find(snapshot: &Snapshot) -> Vec<Opportunity> {
    let debug: Vec<_> = snapshot.instructions().filter(|&i| snapshot.is_debug_info(i)).collect();
    let mut all: Vec<_> = debug.iter().flat_map(|&i| shorter(snapshot, i)).collect();
    all.extend(debug.iter().filter_map(|&i| returning_nothing(i)));
    all.extend(with_earlier_operands(snapshot, &debug));
    // Lines and columns are checked against the source text while there is one.
    if !debug.iter().any(|i| is(*i, DebugOp::DebugSource) && i.words.len() > 6) {
        let each: Vec<_> = debug.iter().filter_map(|&i| with_ones(snapshot, i)).collect();
        let together = each.iter().flat_map(|opportunity| opportunity.edits.clone());
        all.extend(
            each.first().map(|first| Opportunity::new(first.anchor, together).variant("all")),
        );
        all.extend(each);
    }
    all.into_iter().map(Opportunity::keeping_values).collect()
}

fn is(instruction: Instruction<'_>, op: DebugOp) -> bool {
    instruction.word(4) == op as u32
}

/// Drops all the optional operands, or one from a list.
fn shorter(snapshot: &Snapshot, instruction: Instruction<'_>) -> Vec<Opportunity> {
    let (at, end) = (instruction.position, instruction.words.len());
    let start = snapshot
        .extended_set(instruction)
        .and_then(|set| set.optional_from(instruction.word(4)))
        .filter(|_| !is(instruction, DebugOp::DebugOperation))
        .map_or(end, |start| start + usize::from(is(instruction, DebugOp::DebugTypeArray)));
    let is_list = [DebugOp::DebugTypeComposite, DebugOp::DebugTypeFunction]
        .into_iter()
        .any(|op| is(instruction, op));
    let singles = (start..end).filter(|_| is_list && end > start + 1).map(|word| word..word + 1);
    let drop = |words: std::ops::Range<usize>| {
        Opportunity::new(at, [Edit::DropWords { at, words: words.clone() }]).variant((words, end))
    };
    (start < end).then_some(start..end).into_iter().chain(singles).map(drop).collect()
}

fn returning_nothing(instruction: Instruction<'_>) -> Option<Opportunity> {
    let (at, void) = (instruction.position, instruction.word(1));
    (is(instruction, DebugOp::DebugTypeFunction) && instruction.word(6) != void).then(|| {
        Opportunity::new(at, [Edit::SetWord { at, word: 6, to: Term::Id(void) }]).variant("void")
    })
}

/// Replaces a string or a debug type with the first of its kind.
fn with_earlier_operands(snapshot: &Snapshot, debug: &[Instruction<'_>]) -> Vec<Opportunity> {
    let is_text = |&(user, word): &(Instruction<'_>, usize)| {
        !snapshot.is_debug_info(user)
            || is(user, DebugOp::DebugSource) && word == 6
            || is(user, DebugOp::DebugSourceContinued)
    };
    let names = snapshot.all(Op::String).filter(|string| {
        snapshot.is_used(string.word(1)) && !snapshot.users(string.word(1)).any(|u| is_text(&u))
    });
    let kinds = [DebugOp::DebugTypeBasic, DebugOp::DebugTypeFunction, DebugOp::DebugSource];
    let types = debug.iter().copied().filter(|&i| kinds.into_iter().any(|op| is(i, op)));
    let mut firsts: FxHashMap<_, Id> = FxHashMap::default();
    let replace = |definition: Instruction<'_>| {
        let kind = (definition.op != Op::String).then(|| (definition.word(3), definition.word(4)));
        let id = definition.result()?;
        let first = *firsts.entry(kind).or_insert(id);
        (first != id).then(|| {
            Opportunity::replace(definition.position, id, Term::Id(first)).variant("first")
        })
    };
    names.chain(types).filter_map(replace).collect()
}

/// One is a valid line, column, size, count, flag, tag and encoding alike.
fn with_ones(snapshot: &Snapshot, instruction: Instruction<'_>) -> Option<Opportunity> {
    let (at, one) = (instruction.position, Number::one(Scalar::UINT));
    let is_other = |number: Number| number.scalar == one.scalar && number.bits != one.bits;
    let holds_values = [DebugOp::DebugOperation, DebugOp::DebugValue, DebugOp::DebugDeclare];
    let edits: Vec<_> = instruction
        .operands()
        .filter(|&(_, id)| snapshot.number(id).is_some_and(is_other))
        .map(|(word, _)| Edit::SetWord { at, word, to: Term::number(one) })
        .collect();
    (snapshot.extended_set(instruction) == Some(ExtendedSet::ShaderDebugInfo)
        && !holds_values.into_iter().any(|op| is(instruction, op))
        && !edits.is_empty())
    .then(|| Opportunity::new(at, edits).variant("ones"))
}
