//! Fuses an access chain with the one that it starts from, or drops its last index.

use crate::analysis::Snapshot;
use crate::analysis::values::{Use, indexing};
use crate::edit::{Edit, Opportunity, Template, Term};
use crate::ir::views::{AnyUntypedAccessChain, OpAccessChain, OpStore, View};

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    let typed = snapshot
        .code()
        .filter_map(OpAccessChain::of)
        .flat_map(|chain| [fuse(snapshot, chain), drop_last_index(snapshot, chain)]);
    let untyped = snapshot
        .code()
        .filter_map(AnyUntypedAccessChain::of)
        .map(drop_last_untyped_index);

    typed.chain(untyped).flatten()
}

/// The pointer's type stays the same.
fn drop_last_untyped_index(chain: AnyUntypedAccessChain<'_>) -> Option<Opportunity> {
    let last = chain.span_from(AnyUntypedAccessChain::INDICES).iter().next_back()?;
    Some(Opportunity::new(chain.position, [Edit::drop_word(chain.position, last)]).variant(last))
}

fn fuse(snapshot: &Snapshot, chain: OpAccessChain<'_>) -> Option<Opportunity> {
    let first = snapshot.defined_by::<OpAccessChain>(chain.base())?;
    if !snapshot.has_one_use(first.id()) || !snapshot.can_stand_for(chain.id(), first.id()) {
        return None;
    }

    let indices = first.indices().iter().chain(chain.indices().iter());
    let fused = Template::redefining(*chain, chain.op, [first.base().into()])
        .extended(indices.map(Term::Id));
    let edits = [Edit::rewrite(chain.position, fused), Edit::Remove(first.position)];

    Some(Opportunity::new(chain.position, edits).variant("fuse").keeping_values())
}

/// Possible where no value of the old type is needed: loads are unused and stores write constants.
fn drop_last_index(snapshot: &Snapshot, chain: OpAccessChain<'_>) -> Option<Opportunity> {
    let last = indexing::steps(snapshot, *chain).last()?;
    let class = snapshot.storage_of(chain.id())?;
    let mut edits = Vec::new();

    if last.word > OpAccessChain::INDICES {
        edits
            .push(Edit::set_result_type(chain.position, Term::pointer_type(class, last.composite)));
        edits.push(Edit::drop_word(chain.position, last.word));
    } else if snapshot.is_used(chain.id()) {
        edits.extend(Edit::replace(*chain, chain.base()));
    } else {
        return None;
    }

    for Use { user, word } in snapshot.uses(chain.id()) {
        edits.push(match (user.view(), word) {
            (View::OpLoad(load), _) if !snapshot.is_used(load.id()) => {
                Edit::set_result_type(load.position, last.composite)
            }
            (View::OpStore(store), OpStore::POINTER)
                if snapshot.is_constant_or_undef(store.object()) =>
            {
                Edit::set(store.position, OpStore::OBJECT, Term::zero(snapshot, last.composite)?)
            }
            _ => return None,
        });
    }

    Some(Opportunity::new(chain.position, edits).variant(last.word))
}
