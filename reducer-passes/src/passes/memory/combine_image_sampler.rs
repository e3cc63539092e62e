//! Makes an image variable a combined image and sampler, so that the sampler can go.

use rspirv::spirv::{Op, StorageClass};

use crate::analysis::Snapshot;
use crate::edit::{Edit, Opportunity, Term};
use crate::ir::views::OpVariable;

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    snapshot
        .every_global()
        .filter_map(|variable| combine(snapshot, variable))
}

/// `None` unless the variable is an image that is only ever loaded to be joined with a sampler.
fn combine(snapshot: &Snapshot, variable: OpVariable<'_>) -> Option<Opportunity> {
    if snapshot.op_of(snapshot.pointee(variable.type_id())?) != Op::TypeImage {
        return None;
    }

    let mut edits = Vec::new();
    let mut combined_type = None;

    for load in snapshot.users(variable.id()) {
        if load.op != Op::Load {
            return None;
        }

        for join in snapshot.users(load.id()) {
            if join.op != Op::SampledImage {
                return None;
            }
            combined_type = join.result_type();
            edits.extend(Edit::replace(join, load.id()));
        }
        edits.push(Edit::set_result_type(load.position, combined_type?));
    }

    let pointer_type = Term::pointer_type(StorageClass::UniformConstant, combined_type?);
    edits.push(Edit::set_result_type(variable.position, pointer_type));
    Some(Opportunity::new(variable.position, edits))
}
