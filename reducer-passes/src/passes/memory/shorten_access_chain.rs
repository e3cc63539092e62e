//! Fuses an access chain with the one that it starts from, or drops its last index.

use rspirv::spirv::{Op, StorageClass};

use crate::analysis::{Snapshot, indexing};
use crate::edit::{Edit, Opportunity, Template, Term};
use crate::ir::{Instruction, opcodes};

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    let chains = snapshot.code().filter(|instruction| opcodes::is_access_chain(instruction.op));
    chains.flat_map(|chain| {
        fused(snapshot, chain).into_iter().chain(without_last_index(snapshot, chain))
    })
}

fn fused(snapshot: &Snapshot, chain: Instruction<'_>) -> Option<Opportunity> {
    let base =
        snapshot.definition(chain.word(3)).filter(|base| opcodes::is_access_chain(base.op))?;
    let operands = base.words_from(3).iter().chain(chain.words_from(4)).map(|&id| Term::Id(id));
    let edits = [
        Edit::Rewrite { at: chain.position, to: Template::redefining(chain, chain.op, operands) },
        Edit::Remove(base.position),
    ];
    (snapshot.users(chain.word(3)).len() == 1)
        .then(|| Opportunity::new(chain.position, edits).variant("fuse").keeping_values())
}

/// Possible where no value of the old type is needed: loads are unused and stores write constants.
fn without_last_index(snapshot: &Snapshot, chain: Instruction<'_>) -> Option<Opportunity> {
    let (at, id, last) = (chain.position, chain.word(2), indexing::steps(snapshot, chain).last()?);
    let class: StorageClass = snapshot.storage_of(id)?;
    let mut edits = match last.word {
        4 => vec![Edit::ReplaceUses { of: id, with: Term::of(chain, 3) }, Edit::Remove(at)],
        word => vec![
            Edit::SetWord { at, word: 1, to: Term::pointer_type(class, Term::Id(last.composite)) },
            Edit::DropWords { at, words: word..word + 1 },
        ],
    };
    for (user, word) in snapshot.users(id) {
        let (word, to) = match (user.op, word) {
            (Op::Load, _) if !snapshot.is_used(user.word(2)) => (1, Term::Id(last.composite)),
            (Op::Store, 1) if snapshot.is_constant_or_undef(user.word(2)) => {
                (2, Term::zero(snapshot, last.composite)?)
            }
            _ => return None,
        };
        edits.push(Edit::SetWord { at: user.position, word, to });
    }
    (last.word > 4 || snapshot.is_used(id)).then(|| Opportunity::new(at, edits).variant(last.word))
}
