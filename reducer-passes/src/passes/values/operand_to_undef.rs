//! Replaces a computed operand with an undefined value, which unlike a constant is not folded.

use crate::analysis::Snapshot;
use crate::analysis::values::{ComputedOperand, operands};
use crate::edit::{Edit, Opportunity, Term};

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    operands::all_computed(snapshot)
        .take_while(|_| !snapshot.policy().avoids_undefined())
        .filter_map(|operand| make_undefined(snapshot, operand))
}

fn make_undefined(snapshot: &Snapshot, operand: ComputedOperand<'_>) -> Option<Opportunity> {
    let ComputedOperand { user, word, value } = operand;
    let undef = Term::undef(snapshot, value.type_id())?;

    let edit = if snapshot.has_one_use(value.id()) {
        Edit::replace_uses(value.id(), undef)
    } else {
        Edit::set(user.position, word, undef)
    };
    Some(Opportunity::new(user.position, [edit]).variant(word))
}
