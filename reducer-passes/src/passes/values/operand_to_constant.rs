//! Replaces a computed operand with a constant.

use crate::analysis::{ScalarKind, Snapshot, operands};
use crate::edit::{Edit, Opportunity, Term};

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    operands::all_computed(snapshot).flat_map(move |(user, word, value)| {
        let of_type = value.word(1);
        let is_condition =
            snapshot.scalar(of_type).is_some_and(|scalar| scalar.kind == ScalarKind::Bool);
        let zero = Term::zero(snapshot, of_type).filter(|_| !operands::is_divisor(user, word));
        // Zero tends to hide a wrong value, since it swallows products and ends loops.
        let wants_one = is_condition || zero.is_none() || snapshot.policy().keep_defined;
        let one = Term::one(snapshot, of_type).filter(|_| wants_one);
        // Removing a condition makes it true, so false is a different experiment.
        let is_sole_use = is_condition && snapshot.users(value.word(2)).len() == 1;
        [one, zero].into_iter().enumerate().filter_map(move |(variant, constant)| {
            let edit = match constant? {
                with if is_sole_use && variant == 1 => {
                    Edit::ReplaceUses { of: value.word(2), with }
                }
                to => Edit::SetWord { at: user.position, word, to },
            };
            Some(Opportunity::new(user.position, [edit]).variant((word, variant)))
        })
    })
}
