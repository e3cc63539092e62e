//! A module without the accidents of its ids and of the order of its types and constants.

use reducer_passes::analysis::Snapshot;
use reducer_passes::edit::declarations;
use reducer_passes::ir::{Id, Instruction, Module, Role};
use reducer_passes::policy::Policy;

/// One for each instruction. Types and constants are spelled out where they are used.
pub fn lines(module: &Module) -> Vec<String> {
    let snapshot = &Snapshot::new(module.clone(), Policy::default());
    let (shared, others): (Vec<_>, Vec<_>) = snapshot
        .instructions()
        .partition(|&instruction| is_shared(snapshot, instruction));

    let mut speller = Speller { snapshot, seen_ids: Vec::new() };
    let mut lines: Vec<_> = others.into_iter().map(|other| speller.spell(other)).collect();
    let mut declarations: Vec<_> = shared.into_iter().map(|shared| speller.spell(shared)).collect();

    declarations.sort();
    lines.extend(declarations);
    lines
}

fn is_shared(snapshot: &Snapshot, instruction: Instruction<'_>) -> bool {
    snapshot.is_global(instruction.position) && declarations::is_shareable(snapshot, instruction)
}

struct Speller<'a> {
    snapshot: &'a Snapshot,
    /// An id is spelled as its place here.
    seen_ids: Vec<Id>,
}

impl Speller<'_> {
    fn spell(&mut self, instruction: Instruction<'_>) -> String {
        let snapshot = self.snapshot;
        let mut text = format!("{:?}", instruction.op);

        for (word, role) in instruction.words_and_roles().skip(1) {
            let shared = snapshot
                .definition(Id(word))
                .filter(|&found| is_shared(snapshot, found));

            text += &match shared {
                _ if !role.is_id() => format!(" {word}"),
                Some(_) if role == Role::Result => String::new(),
                Some(shared) => format!(" ({})", self.spell(shared)),
                None => format!(" %{}", self.number_of(Id(word))),
            };
        }
        text
    }

    fn number_of(&mut self, id: Id) -> usize {
        self.seen_ids.iter().position(|&seen| seen == id).unwrap_or_else(|| {
            self.seen_ids.push(id);
            self.seen_ids.len() - 1
        })
    }
}
