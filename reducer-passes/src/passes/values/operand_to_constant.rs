//! Replaces a computed operand with a constant.

use crate::analysis::Snapshot;
use crate::analysis::values::{ComputedOperand, operands};
use crate::edit::{Edit, Opportunity, Term};
use crate::semantics::{Scalar, undefined};

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    operands::all_computed(snapshot)
        .flat_map(|operand| constants_for(snapshot, operand))
        .flatten()
}

fn constants_for(snapshot: &Snapshot, operand: ComputedOperand<'_>) -> [Option<Opportunity>; 2] {
    let ComputedOperand { user, word, value } = operand;
    let is_condition = snapshot.scalar(value.type_id()) == Some(Scalar::BOOL);

    let zero = Term::zero(snapshot, value.type_id()).filter(|_| !undefined::is_divisor(user, word));
    // Zero tends to hide a wrong value, since it swallows products and ends loops.
    let wants_one = is_condition || zero.is_none() || snapshot.policy().avoids_undefined();
    let one = Term::one(snapshot, value.type_id()).filter(|_| wants_one);

    let use_one = one.map(|one| Edit::set(user.position, word, one));
    let use_zero = zero.map(|zero| {
        // Removing a condition makes it true, so false is a different experiment.
        if is_condition && snapshot.has_one_use(value.id()) {
            Edit::replace_uses(value.id(), zero)
        } else {
            Edit::set(user.position, word, zero)
        }
    });

    let offer = |edit: Option<Edit>, name| {
        Some(Opportunity::new(user.position, [edit?]).variant((word, name)))
    };
    [offer(use_one, "one"), offer(use_zero, "zero")]
}
