//! Takes a part of a local variable that is written once straight from the value that was stored.

use rspirv::spirv::{Op, StorageClass};

use crate::analysis::Snapshot;
use crate::analysis::values::{Use, indexing};
use crate::edit::{Edit, Opportunity, Template, Term};
use crate::ir::Id;
use crate::ir::views::{OpAccessChain, OpLoad, OpStore, OpVariable, View};

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    let variables = snapshot.code().filter_map(OpVariable::of);
    let locals =
        variables.filter(|variable| variable.storage_class() == Some(StorageClass::Function));

    locals
        .filter_map(|variable| Some((variable, only_store(snapshot, variable.id())?)))
        .flat_map(move |(variable, store)| {
            let chains = snapshot.users(variable.id()).filter_map(OpAccessChain::of);
            chains.filter_map(move |chain| extract(snapshot, store, chain))
        })
}

/// `None` unless all else only reads the variable.
fn only_store(snapshot: &Snapshot, variable: Id) -> Option<OpStore<'_>> {
    let mut found = None;

    for Use { user, word } in snapshot.uses(variable) {
        match user.view() {
            View::OpStore(store) if word == OpStore::POINTER && found.is_none() => {
                found = Some(store)
            }
            View::OpLoad(_) => {}
            View::OpAccessChain(chain)
                if snapshot.users(chain.id()).all(|user| user.op == Op::Load) => {}
            _ => return None,
        }
    }
    found
}

fn extract(
    snapshot: &Snapshot,
    store: OpStore<'_>,
    chain: OpAccessChain<'_>,
) -> Option<Opportunity> {
    let literals = indexing::steps(snapshot, *chain)
        .map(|step| Some(Term::Literal(step.index?.try_into().ok()?)));
    let indices: Vec<_> = literals.collect::<Option<_>>()?;
    if indices.is_empty() || !snapshot.is_used(chain.id()) {
        return None;
    }

    let mut edits = vec![Edit::Rely(store.position), Edit::Remove(chain.position)];
    for load in snapshot.users(chain.id()).filter_map(OpLoad::of) {
        if !snapshot.strictly_dominates(store.position, load.position)
            || load.memory_access().is_some()
        {
            return None;
        }

        let part = Template::redefining(*load, Op::CompositeExtract, [store.object().into()]);
        edits.push(Edit::rewrite(load.position, part.extended(indices.iter().cloned())));
    }
    Some(Opportunity::new(chain.position, edits).keeping_values())
}
