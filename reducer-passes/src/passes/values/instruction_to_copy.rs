//! Replaces a decorated instruction with a copy of zero, for a bug that is about the decoration.

use rspirv::spirv::{Decoration, Op};

use crate::analysis::Snapshot;
use crate::edit::{Edit, Opportunity, Template, Term};

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    let values =
        snapshot.code().filter(|i| !matches!(i.op, Op::Variable | Op::Phi | Op::CopyObject));
    values.filter_map(|value| {
        let id = value.result()?;
        let fits_a_copy = [Decoration::RelaxedPrecision, Decoration::NonUniform]
            .into_iter()
            .any(|decoration| snapshot.is_decorated(id, decoration));
        let zero = Term::zero(snapshot, value.result_type()?).filter(|_| fits_a_copy)?;
        let (at, to) = (value.position, Template::redefining(value, Op::CopyObject, [zero]));
        Some(Opportunity::new(at, [Edit::Rewrite { at, to }]))
    })
}
