//! Finds types and constants by their contents, and allocates ids.

use rspirv::spirv::Op;
use rustc_hash::FxHashMap;

use crate::analysis::Snapshot;
use crate::ir::{Id, Instruction, Position, Role, opcodes};

pub(super) struct Declarations {
    known: FxHashMap<Vec<u32>, Id>,
    /// The words of each new declaration, after those that it uses.
    pub added: Vec<Vec<u32>>,
    pub next_id: Id,
}

impl Declarations {
    /// Offers those existing declarations for which `stays` holds.
    pub fn new(snapshot: &Snapshot, stays: impl Fn(Position) -> bool) -> Self {
        let mut known = FxHashMap::default();
        for declaration in
            snapshot.globals().filter(|&i| is_shareable(snapshot, i) && stays(i.position))
        {
            known
                .entry(contents(declaration, |id| id))
                .or_insert(declaration.result().unwrap_or(0));
        }
        // Not the header's bound, which may be huge. Deleted ids await repair, so uses count too.
        let ids = snapshot.instructions().flat_map(|i| i.words.iter().zip(i.roles));
        let ids =
            ids.filter(|(_, role)| matches!(role, Role::Result | Role::Id | Role::ResultType));
        let next_id = ids.map(|(&id, _)| id).max().unwrap_or(0).wrapping_add(1);
        Self { known, added: Vec::new(), next_id }
    }

    pub fn fresh_id(&mut self) -> Id {
        self.next_id = self.next_id.wrapping_add(1);
        self.next_id.wrapping_sub(1)
    }

    /// `operands` leaves out the result id.
    pub fn find_or_add(&mut self, op: Op, operands: &[u32]) -> Id {
        let mut words = [&[op as u32], operands].concat();
        if let Some(&id) = self.known.get(&words) {
            return id;
        }
        let id = self.fresh_id();
        self.known.insert(words.clone(), id);
        words.insert(if opcodes::is_type(op) { 1 } else { 2 }, id);
        self.added.push(words);
        id
    }
}

/// Another declaration with the same contents means the same.
pub fn is_shareable(snapshot: &Snapshot, declaration: Instruction<'_>) -> bool {
    let op = declaration.op;
    let is_fixed_value =
        op == Op::Undef || opcodes::is_constant(op) && !opcodes::is_spec_constant(op);
    (is_fixed_value || opcodes::is_type(op) && op != Op::TypeStruct)
        && declaration.result().is_some_and(|id| snapshot.decorations(id).next().is_none())
}

/// The opcode and every word but the result, with ids passed through `rename`.
pub fn contents(declaration: Instruction<'_>, rename: impl Fn(Id) -> Id) -> Vec<u32> {
    let words =
        declaration.words.iter().zip(declaration.roles).filter_map(|(&word, role)| match role {
            Role::Opcode => Some(declaration.opcode()),
            Role::Result => None,
            Role::Id | Role::ResultType => Some(rename(word)),
            _ => Some(word),
        });
    words.collect()
}
