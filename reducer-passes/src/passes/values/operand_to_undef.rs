//! Replaces a computed operand with an undefined value, which unlike a constant is not folded.

use crate::analysis::{Snapshot, operands};
use crate::edit::{Edit, Opportunity, Term};

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    let is_allowed = !snapshot.policy().keep_defined;
    operands::all_computed(snapshot).filter(move |_| is_allowed).filter_map(
        |(user, word, value)| {
            let undef = Term::undef(snapshot, value.word(1))?;
            let edit = match snapshot.users(value.word(2)).len() {
                1 => Edit::ReplaceUses { of: value.word(2), with: undef },
                _ => Edit::SetWord { at: user.position, word, to: undef },
            };
            Some(Opportunity::new(user.position, [edit]).variant(word))
        },
    )
}
