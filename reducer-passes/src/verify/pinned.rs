//! A fingerprint of what `--keep-interface` and `--target-function` promise not to change.

use rspirv::spirv::{Decoration, Op};

use crate::analysis::{Snapshot, fingerprint, orphans};
use crate::ir::{Id, Instruction, Role, opcodes};

pub(super) fn fingerprint_of(snapshot: &Snapshot) -> u64 {
    let policy = snapshot.policy();
    fingerprint((
        policy.keep_interface.then(|| interface(snapshot)),
        policy.target_function.map(|target| other_functions(snapshot, target)),
    ))
}

fn other_functions(snapshot: &Snapshot, target: Id) -> u64 {
    let others = snapshot.functions().iter().filter(|function| function.id != target);
    let instructions = others.flat_map(|function| snapshot.range(function.span.clone()));
    let signature = snapshot.definition(target).map(|function| function.word(4));
    instructions
        .fold(fingerprint(signature), |all, instruction| fingerprint((all, instruction.words)))
}

/// Ids are left out, and sums make the order of declarations irrelevant.
fn interface(snapshot: &Snapshot) -> u64 {
    let mut meanings = vec![0; snapshot.layout().end_of_globals()];
    let describe = |instruction: Instruction<'_>, meanings: &[u64]| {
        let words = instruction.words.iter().zip(instruction.roles).enumerate();
        words.fold(0, |all, (index, (&word, role))| match role {
            Role::Opcode => instruction.opcode().into(),
            _ if *role == Role::Result || instruction.only_mentions(index) && *role == Role::Id => {
                all
            }
            Role::Id | Role::ResultType => fingerprint((
                all,
                snapshot.position_of(word).and_then(|at| meanings.get(at)).unwrap_or(&0),
            )),
            _ => fingerprint((all, word)),
        })
    };
    for declaration in snapshot.globals() {
        let Some(id) = declaration.result() else { continue };
        let decorations = snapshot
            .decorations(id)
            .filter(|found| found.word(2) != Decoration::RelaxedPrecision as u32);
        let decorations = decorations.chain(
            snapshot
                .member_decorations(id)
                .filter(|found| found.word(3) != Decoration::RelaxedPrecision as u32),
        );
        let decorated =
            decorations.map(|found| describe(found, &meanings)).fold(0, u64::wrapping_add);
        // An initialiser is no part of the interface.
        let length = if declaration.op == Op::Variable {
            declaration.words.len().min(4)
        } else {
            declaration.words.len()
        };
        let declared = Instruction {
            words: &declaration.words[..length],
            roles: &declaration.roles[..length],
            ..declaration
        };
        meanings[declaration.position] = fingerprint((describe(declared, &meanings), decorated));
    }
    let parts = snapshot.globals().map(|global| match global.op {
        Op::EntryPoint => describe(global, &meanings),
        op if opcodes::is_execution_mode(op) => describe(global, &meanings),
        _ if orphans::is_interface(snapshot, global) => meanings[global.position],
        _ => 0,
    });
    // A kernel's parameters are its interface.
    let signatures = snapshot
        .entry_points()
        .filter_map(|entry| snapshot.position_of(snapshot.definition(entry.word(2))?.word(4)));
    parts.chain(signatures.filter_map(|at| meanings.get(at).copied())).fold(0, u64::wrapping_add)
}
