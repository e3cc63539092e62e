//! Replaces a decorated instruction with a copy of zero, for a bug that is about the decoration.

use rspirv::spirv::{Decoration, Op};

use crate::analysis::Snapshot;
use crate::edit::{Opportunity, Template, Term};
use crate::ir::Id;

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    snapshot
        .code()
        .filter(|value| !matches!(value.op, Op::Variable | Op::Phi | Op::CopyObject))
        .filter(|value| has_decoration_that_fits_a_copy(snapshot, value.id()))
        .filter_map(|value| {
            let zero = Term::zero(snapshot, value.result_type()?)?;
            let copy = Template::redefining(value, Op::CopyObject, [zero]);
            Some(Opportunity::rewrite(value.position, copy))
        })
}

fn has_decoration_that_fits_a_copy(snapshot: &Snapshot, id: Id) -> bool {
    snapshot.is_decorated(id, Decoration::RelaxedPrecision)
        || snapshot.is_decorated(id, Decoration::NonUniform)
}
