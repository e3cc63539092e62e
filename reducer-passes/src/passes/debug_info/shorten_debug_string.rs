//! Empties, or else halves, a name or string that has to stay.

use rspirv::spirv::{NonsemanticShaderDebuginfo100Op as DebugOp, Op};

use crate::analysis::Snapshot;
use crate::edit::{Edit, Opportunity, Template, Term};
use crate::ir::{ExtendedSet, Instruction, Role, encode_text, opcodes};

pub fn find(snapshot: &Snapshot) -> Vec<Opportunity> {
    let mut all = Vec::new();
    for instruction in snapshot.globals() {
        let at = instruction.position;
        if let Some(word) = source_text_at(snapshot, instruction)
            .filter(|&word| instruction.op == Op::Source && word < instruction.words.len())
        {
            all.push(
                Opportunity::new(
                    at,
                    [Edit::DropWords { at, words: word..instruction.words.len() }],
                )
                .variant("text"),
            );
        }
        let Some(start) = instruction.roles.iter().position(|&role| role == Role::Text) else {
            continue;
        };
        if !may_change(snapshot, instruction) {
            continue;
        }
        let text = instruction.text();
        let middle = (0..=text.len() / 2)
            .rev()
            .find(|&index| text.get(index).is_none_or(|byte| byte & 0xc0 != 0x80))
            .unwrap_or(0);
        for (variant, shorter) in
            [&text[..0], &text[..middle], &text[middle..]].into_iter().enumerate()
        {
            let mut to = Template::copy(instruction);
            to.operands.splice(start - 1.., encode_text(shorter).into_iter().map(Term::Literal));
            if to.operands.len() + 1 < instruction.words.len() {
                all.push(
                    Opportunity::new(at, [Edit::Rewrite { at, to }]).variant((variant, text.len())),
                );
            }
        }
    }
    all.into_iter().map(Opportunity::keeping_values).collect()
}

/// Where the optional file and source text begin.
fn source_text_at(snapshot: &Snapshot, instruction: Instruction<'_>) -> Option<usize> {
    let is_debug_source =
        snapshot.is_debug_info(instruction) && instruction.word(4) == DebugOp::DebugSource as u32;
    is_debug_source.then_some(6).or((instruction.op == Op::Source).then_some(3))
}

fn may_change(snapshot: &Snapshot, instruction: Instruction<'_>) -> bool {
    // Line numbers are checked against source text, and reflection must match the entry point.
    let is_checked = |(user, word): (Instruction<'_>, usize)| {
        let is_text = source_text_at(snapshot, user) == Some(word)
            || user.word(4) == DebugOp::DebugSourceContinued as u32;
        is_text && user.op == Op::ExtInst
            || snapshot.extended_set(user) == Some(ExtendedSet::NonSemantic)
                && snapshot.layout().is_global(user.position)
    };
    match instruction.op {
        Op::String => !snapshot.users(instruction.word(1)).any(is_checked),
        op => {
            opcodes::is_name(op)
                || matches!(
                    op,
                    Op::Source | Op::SourceContinued | Op::SourceExtension | Op::ModuleProcessed
                )
        }
    }
}
