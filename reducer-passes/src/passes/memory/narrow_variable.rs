//! Gives a variable the type of the only part of it that matters, so that the access chain,
//! extraction or conversion next to it can go. Other values of the old type are left alone.

use rspirv::spirv::{Decoration, StorageClass};

use crate::analysis::Snapshot;
use crate::analysis::values::Use;
use crate::edit::{Edit, Opportunity, Term};
use crate::ir::views::{OpAccessChain, OpLoad, OpStore, OpVariable, View};
use crate::ir::{Id, opcodes};

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    snapshot.every().filter_map(|variable| narrow(snapshot, variable))
}

fn narrow(snapshot: &Snapshot, variable: OpVariable<'_>) -> Option<Opportunity> {
    use StorageClass::{Function, Input, Output, Private, Workgroup};

    let class = snapshot.storage_of(variable.id())?;
    let is_varying = matches!(class, Input | Output);
    let is_internal = matches!(class, Function | Private | Workgroup);
    if !(is_varying || is_internal) || snapshot.is_decorated(variable.id(), Decoration::BuiltIn) {
        return None;
    }

    let mut edits = Vec::new();
    let mut wanted_types = snapshot
        .uses(variable.id())
        .map(|found| bypass(snapshot, found, &mut edits));
    let narrow_type = wanted_types.next()??;
    if !wanted_types.all(|wanted| wanted == Some(narrow_type)) {
        return None;
    }
    if is_varying && !fits_location(snapshot, variable, narrow_type) {
        return None;
    }

    edits.push(Edit::set_result_type(variable.position, Term::pointer_type(class, narrow_type)));
    edits.push(Edit::drop_word(variable.position, OpVariable::INITIALIZER));
    Some(Opportunity::new(variable.position, edits).variant(snapshot.structural_hash(narrow_type)))
}

/// Adds the edits that save this use of the variable one instruction, and returns the type that the
/// variable needs for that.
fn bypass(snapshot: &Snapshot, Use { user, word }: Use<'_>, edits: &mut Vec<Edit>) -> Option<Id> {
    match (user.view(), word) {
        (View::OpAccessChain(chain), OpAccessChain::BASE) => {
            edits.extend(Edit::replace(user, chain.base()));
            snapshot.pointee(chain.type_id())
        }
        (View::OpLoad(load), OpLoad::POINTER) => bypass_after_load(snapshot, load, edits),
        (View::OpStore(store), OpStore::POINTER) => bypass_before_store(snapshot, store, edits),
        _ => None,
    }
}

fn bypass_after_load(snapshot: &Snapshot, load: OpLoad<'_>, edits: &mut Vec<Edit>) -> Option<Id> {
    let mut users = snapshot.users(load.id());
    let user = users.next()?;

    let is_only_user = users.all(|other| other.position == user.position);
    if !is_only_user || !opcodes::is_arithmetic(user.op) || user.type_id() == load.type_id() {
        return None;
    }

    edits.extend(Edit::replace(user, load.id()));
    edits.push(Edit::set_result_type(load.position, user.type_id()));
    user.result_type()
}

fn bypass_before_store(
    snapshot: &Snapshot,
    store: OpStore<'_>,
    edits: &mut Vec<Edit>,
) -> Option<Id> {
    let value = snapshot
        .definition(store.object())
        .filter(|value| opcodes::is_arithmetic(value.op))?;
    let source = value.operand_ids().find(|&id| !snapshot.is_constant_or_undef(id))?;

    edits.push(Edit::set(store.position, OpStore::OBJECT, source));
    if snapshot.has_one_use(value.id()) {
        edits.extend(Edit::replace(value, source));
    }
    snapshot.type_of(source).filter(|&of_type| of_type != value.type_id())
}

/// The type fits one location, as any input or output did before.
fn fits_location(snapshot: &Snapshot, variable: OpVariable<'_>, of_type: Id) -> bool {
    let has_32_bit_components = snapshot
        .components(of_type)
        .is_some_and(|components| components.scalar.width == 32);
    has_32_bit_components && !snapshot.is_decorated(variable.id(), Decoration::Component)
}
