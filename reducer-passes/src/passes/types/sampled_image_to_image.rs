//! Makes a combined image and sampler that nothing samples a plain image. Vulkan lets the same
//! descriptor serve for both.

use rspirv::spirv::Op;

use crate::analysis::Snapshot;
use crate::edit::{Edit, Opportunity};
use crate::ir::views::OpTypeSampledImage;

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    snapshot
        .every_global()
        .filter_map(|declaration| unwrap(snapshot, declaration))
}

fn unwrap(snapshot: &Snapshot, declaration: OpTypeSampledImage<'_>) -> Option<Opportunity> {
    let mut opportunity = Opportunity::replace(*declaration, declaration.image_type());
    let values = snapshot
        .users(declaration.id())
        .filter(|user| user.type_id() == declaration.id());

    for value in values {
        if value.op != Op::Load {
            return None;
        }
        for user in snapshot.users(value.id()) {
            if user.op != Op::Image {
                return None;
            }
            opportunity.edits.extend(Edit::replace(user, value.id()));
        }
    }
    Some(opportunity)
}
