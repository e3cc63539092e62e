//! A fingerprint of what `--keep-interface` and `--target-function` promise not to change.

use rspirv::spirv::{Decoration, Op};

use crate::analysis::Snapshot;
use crate::collections::{Span, Table, fingerprint, unordered_fingerprint};
use crate::ir::views::{OpFunction, OpVariable, View};
use crate::ir::{Id, Instruction, Position, Role, WordIndex};

pub(super) fn fingerprint_of(snapshot: &Snapshot) -> u64 {
    let policy = snapshot.policy();
    let interface = policy.keep_interface.then(|| interface(snapshot));
    let other_functions = policy.target_function.map(|target| other_functions(snapshot, target));

    fingerprint((interface, other_functions))
}

fn other_functions(snapshot: &Snapshot, target: Id) -> u64 {
    let mut all = fingerprint(snapshot.defined_by(target).map(OpFunction::function_type));

    for function in snapshot.functions().iter().filter(|function| function.id != target) {
        for instruction in snapshot.range(function.span) {
            all = fingerprint((all, instruction.words));
        }
    }
    all
}

/// Neither ids nor the order of declarations count.
fn interface(snapshot: &Snapshot) -> u64 {
    let hasher = DeclarationHasher::new(snapshot);
    let mut parts = Vec::new();

    for global in snapshot.globals() {
        match global.view() {
            View::OpEntryPoint(entry_point) => {
                // A kernel's parameters are its interface.
                let signature = snapshot
                    .defined_by(entry_point.function())
                    .map(OpFunction::function_type);
                parts.extend(signature.map(|id| hasher.of_id(id)));
                parts.push(hasher.of_words(global));
            }
            View::OpExecutionMode(_) => parts.push(hasher.of_words(global)),
            _ if snapshot.is_interface(global) => parts.push(hasher.of_id(global.id())),
            _ => {}
        }
    }
    unordered_fingerprint(parts.into_iter())
}

/// Hashes declarations by what they mean: their words and decorations, and those of their parts.
struct DeclarationHasher<'a> {
    snapshot: &'a Snapshot,
    hashes: Table<Position, u64>,
}

impl<'a> DeclarationHasher<'a> {
    fn new(snapshot: &'a Snapshot) -> Self {
        let mut hasher = Self { snapshot, hashes: Table::filled(snapshot.global_span().len(), 0) };

        for declaration in snapshot.globals() {
            if let Some(id) = declaration.result() {
                hasher.hashes[declaration.position] =
                    fingerprint((hasher.of_words(declaration), hasher.of_decorations(id)));
            }
        }
        hasher
    }

    fn of_id(&self, id: Id) -> u64 {
        let hash = self
            .snapshot
            .position_of(id)
            .and_then(|position| self.hashes.get(position));
        hash.copied().unwrap_or(0)
    }

    fn of_words(&self, instruction: Instruction<'_>) -> u64 {
        // An initialiser is no part of the interface.
        let end = match instruction.op {
            Op::Variable => OpVariable::INITIALIZER,
            _ => instruction.end(),
        };

        let mut hash = instruction.opcode().into();
        for word in Span::new(WordIndex::FIRST_OPERAND, end) {
            hash = match instruction.role(word) {
                Role::Result => hash,
                Role::Id if instruction.only_mentions(word) => hash,
                Role::Id | Role::ResultType => {
                    fingerprint((hash, self.of_id(instruction.id_at(word))))
                }
                _ => fingerprint((hash, instruction.word(word))),
            };
        }
        hash
    }

    fn of_decorations(&self, id: Id) -> u64 {
        let counts = |decoration| decoration != Some(Decoration::RelaxedPrecision);

        let own = self.snapshot.decorations(id).filter(|found| counts(found.decoration()));
        let of_members = self
            .snapshot
            .member_decorations(id)
            .filter(|found| counts(found.decoration()));
        let all = own.map(|found| *found).chain(of_members.map(|found| *found));

        unordered_fingerprint(all.map(|found| self.of_words(found)))
    }
}
