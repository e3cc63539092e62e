//! Finds types and constants by their contents, and allocates ids.

use rspirv::spirv::Op;
use rustc_hash::FxHashMap;

use crate::analysis::Snapshot;
use crate::collections::Idx;
use crate::ir::{Id, Instruction, Position, Role, WordIndex, opcodes};

pub(super) struct DeclarationPool {
    known: FxHashMap<Vec<u32>, Id>,
    /// The words of each new declaration, after those that it uses.
    pub added: Vec<Vec<u32>>,
    pub next_id: Id,
}

impl DeclarationPool {
    /// Offers those existing declarations for which `stays` holds.
    pub fn new(snapshot: &Snapshot, stays: impl Fn(Position) -> bool) -> Self {
        let mut known = FxHashMap::default();
        for declaration in snapshot.globals() {
            if is_shareable(snapshot, declaration) && stays(declaration.position) {
                known.entry(contents(declaration)).or_insert(declaration.id());
            }
        }

        // Not the header's bound, which may be huge. Deleted ids await repair, so uses count too.
        let highest_id = snapshot
            .instructions()
            .flat_map(Instruction::words_and_roles)
            .filter(|&(_, role)| role.is_id())
            .map(|(id, _)| id)
            .max();

        Self { known, added: Vec::new(), next_id: Id(highest_id.unwrap_or(0).wrapping_add(1)) }
    }

    pub fn fresh_id(&mut self) -> Id {
        let id = self.next_id;
        self.next_id = Id(id.0.wrapping_add(1));
        id
    }

    /// `words` is the declaration without its result id.
    pub fn find_or_add(&mut self, op: Op, mut words: Vec<u32>) -> Id {
        if let Some(&id) = self.known.get(&words) {
            return id;
        }

        let id = self.fresh_id();
        self.known.insert(words.clone(), id);

        let result = if opcodes::is_type(op) {
            WordIndex::FIRST_OPERAND
        } else {
            WordIndex::RESULT
        };
        words.insert(result.index(), id.0);
        self.added.push(words);
        id
    }
}

/// Another declaration with the same contents means the same.
pub fn is_shareable(snapshot: &Snapshot, declaration: Instruction<'_>) -> bool {
    let op = declaration.op;
    let is_structural = op == Op::Undef
        || opcodes::is_fixed_constant(op)
        || opcodes::is_type(op) && op != Op::TypeStruct;

    is_structural
        && declaration
            .result()
            .is_some_and(|id| snapshot.decorations(id).next().is_none())
}

/// The opcode and every word but the result.
pub fn contents(declaration: Instruction<'_>) -> Vec<u32> {
    renamed_contents(declaration, |id| id)
}

pub(super) fn renamed_contents(
    declaration: Instruction<'_>,
    rename: impl Fn(Id) -> Id,
) -> Vec<u32> {
    let words = declaration.words_and_roles().filter_map(|(word, role)| match role {
        Role::Opcode => Some(declaration.opcode()),
        Role::Result => None,
        Role::Id | Role::ResultType => Some(rename(Id(word)).0),
        _ => Some(word),
    });
    words.collect()
}
