//! Turns a global variable that one function uses into a local variable of that function.

use std::collections::BTreeMap;

use rspirv::spirv::{Decoration, StorageClass};
use rustc_hash::FxHashSet;

use crate::analysis::values::Use;
use crate::analysis::{FunctionIndex, Snapshot};
use crate::edit::{Edit, Opportunity, Template, Term};
use crate::ir::views::{OpAccessChain, OpLoad, OpStore, OpVariable, View};
use crate::ir::{Id, Instruction, Position, opcodes};

const LOCAL: Term = Term::Fresh(0);

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    snapshot
        .every_global()
        .filter_map(|variable| localise(snapshot, variable))
}

fn localise(snapshot: &Snapshot, variable: OpVariable<'_>) -> Option<Opportunity> {
    let contents = snapshot
        .pointee(variable.type_id())
        .filter(|&contents| snapshot.has_zero(contents))?;
    let function = snapshot.function_of(snapshot.users(variable.id()).next()?.position)?;
    let entry = snapshot.block(snapshot.function(function).entry_block()?);

    let local = Template::local_variable(local_pointer_type(contents), LOCAL)
        .extended(variable.initializer().map(Term::Id));
    let mut edits = Vec::from(Edit::replace(*variable, LOCAL));
    edits.push(Edit::insert(entry.body().start, local));

    let chains = access_chains_into(snapshot, variable, function)?;
    for chain in &chains {
        let part = snapshot.pointee(chain.type_id())?;
        edits.push(Edit::set_result_type(chain.position, local_pointer_type(part)));
    }

    // A pointer type that stayed would go on asking for a buffer's layout.
    let pointers: Vec<_> = chains.into_iter().chain([*variable]).collect();
    edits.extend(own_types(snapshot, &pointers).map(Edit::RemoveAlone));
    edits.extend(interface_decorations(snapshot, contents).into_iter().map(Edit::Remove));

    Some(Opportunity::new(variable.position, edits))
}

fn local_pointer_type(pointee: Id) -> Term {
    Term::pointer_type(StorageClass::Function, pointee)
}

/// The types of these values that nothing else has.
fn own_types(snapshot: &Snapshot, values: &[Instruction<'_>]) -> impl Iterator<Item = Position> {
    let mut counts = BTreeMap::<Id, usize>::new();
    for value in values {
        *counts.entry(value.type_id()).or_default() += 1;
    }

    counts
        .into_iter()
        .filter(|&(of_type, count)| snapshot.uses(of_type).len() == count)
        .filter_map(|(of_type, _)| snapshot.position_of(of_type))
}

/// `None` unless the variable is only indexed, and plainly loaded and stored, in this function.
fn access_chains_into<'a>(
    snapshot: &'a Snapshot,
    variable: OpVariable<'a>,
    function: FunctionIndex,
) -> Option<Vec<Instruction<'a>>> {
    let mut chains = Vec::new();
    let mut pointers = vec![*variable];

    while let Some(pointer) = pointers.pop() {
        for Use { user, word } in snapshot.uses(pointer.id()) {
            if snapshot.function_of(user.position) != Some(function) {
                return None;
            }

            match (user.view(), word) {
                (View::OpLoad(load), OpLoad::POINTER) if load.memory_access().is_none() => {}
                (View::OpStore(store), OpStore::POINTER) if store.memory_access().is_none() => {}
                (View::OpAccessChain(_), OpAccessChain::BASE)
                    if user.position > pointer.position =>
                {
                    chains.push(user);
                    pointers.push(user);
                }
                _ => return None,
            }
        }
    }
    Some(chains)
}

/// What marks the type and its parts as belonging to a buffer or a stage's interface.
fn interface_decorations(snapshot: &Snapshot, of_type: Id) -> Vec<Position> {
    let mut decorations = Vec::new();
    let mut seen = FxHashSet::default();
    let mut pending = vec![of_type];

    while let Some(id) = pending.pop() {
        let Some(declaration) = snapshot.definition(id) else { continue };
        if !opcodes::is_type(declaration.op) || !seen.insert(id) {
            continue;
        }

        let own = snapshot
            .decorations(id)
            .filter(|found| found.decoration() != Some(Decoration::RelaxedPrecision));
        decorations.extend(snapshot.member_decorations(id).map(|found| found.position));
        decorations.extend(own.map(|found| found.position));
        pending.extend(declaration.operand_ids());
    }
    decorations
}
