//! Empties, or else halves, a name or string that has to stay.

use rspirv::spirv::Op;

use crate::analysis::Snapshot;
use crate::analysis::values::Use;
use crate::edit::{Opportunity, Template, Term};
use crate::ir::views::OpSource;
use crate::ir::{ExtendedSet, Instruction, Role, encode_text, opcodes};

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    let shorten = |global| {
        drop_source_text(global)
            .into_iter()
            .chain(shorter_texts(snapshot, global))
    };

    snapshot.globals().flat_map(shorten).map(Opportunity::keeping_values)
}

fn drop_source_text(instruction: Instruction<'_>) -> Option<Opportunity> {
    OpSource::of(instruction)?.file()?;

    let file_and_text = instruction.span_from(OpSource::FILE);
    Some(Opportunity::drop_words(instruction.position, file_and_text).variant("text"))
}

fn shorter_texts(snapshot: &Snapshot, instruction: Instruction<'_>) -> Vec<Opportunity> {
    let Some(start) = instruction.find_role(Role::Text) else { return Vec::new() };
    if !may_change(snapshot, instruction) {
        return Vec::new();
    }

    let text = instruction.text();
    let (first_half, second_half) = text.split_at(middle_of(&text));
    let mut all = Vec::new();

    for (choice, shorter) in [&[], first_half, second_half].into_iter().enumerate() {
        let words = encode_text(shorter);
        if words.len() < instruction.span_from(start).len() {
            let rewritten = Template::copy(instruction)
                .truncated(start)
                .extended(words.into_iter().map(Term::Literal));
            all.push(
                Opportunity::rewrite(instruction.position, rewritten).variant((choice, text.len())),
            );
        }
    }
    all
}

/// A place that is not inside a character of UTF-8.
fn middle_of(text: &[u8]) -> usize {
    let is_continuation = |index| text.get(index).is_some_and(|byte: &u8| byte & 0xc0 == 0x80);
    (0..=text.len() / 2)
        .rev()
        .find(|&index| !is_continuation(index))
        .unwrap_or(0)
}

fn may_change(snapshot: &Snapshot, instruction: Instruction<'_>) -> bool {
    match instruction.op {
        Op::String => !snapshot.uses(instruction.id()).any(|found| is_checked(snapshot, found)),
        op => opcodes::is_name(op) || opcodes::is_source_information(op),
    }
}

/// Line numbers are checked against source text, and reflection must match the entry point.
fn is_checked(snapshot: &Snapshot, Use { user, word }: Use<'_>) -> bool {
    let is_reflection = snapshot.extended_set(user) == Some(ExtendedSet::NonSemantic)
        && snapshot.is_global(user.position);
    is_reflection || snapshot.holds_source_text(user, word)
}
