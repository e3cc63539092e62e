//! Makes an image variable a combined image and sampler, so that the sampler can go.

use rspirv::spirv::{Op, StorageClass};

use crate::analysis::Snapshot;
use crate::edit::{Edit, Opportunity, Term};
use crate::ir::Instruction;

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    let is_image = |variable: &Instruction<'_>| {
        variable.op == Op::Variable
            && snapshot
                .pointee(variable.word(1))
                .is_some_and(|id| snapshot.op_of(id) == Op::TypeImage)
    };
    snapshot.globals().filter(is_image).filter_map(|variable| combined(snapshot, variable))
}

/// `None` unless the image is only ever loaded to be joined with a sampler.
fn combined(snapshot: &Snapshot, variable: Instruction<'_>) -> Option<Opportunity> {
    let (mut edits, mut sampled_type) = (Vec::new(), None);
    for (load, _) in snapshot.users(variable.word(2)) {
        let joins = snapshot.users(load.word(2)).map(|(user, _)| user);
        for join in joins {
            if load.op != Op::Load || join.op != Op::SampledImage {
                return None;
            }
            sampled_type = Some(Term::of(join, 1));
            edits.push(Edit::ReplaceUses { of: join.word(2), with: Term::Id(load.word(2)) });
            edits.push(Edit::Remove(join.position));
        }
        edits.push(Edit::SetWord { at: load.position, word: 1, to: sampled_type.clone()? });
    }
    let to = Term::pointer_type(StorageClass::UniformConstant, sampled_type?);
    edits.push(Edit::SetWord { at: variable.position, word: 1, to });
    Some(Opportunity::new(variable.position, edits))
}
