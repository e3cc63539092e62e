//! Replaces a composite constant with a null, which needs no constituents.

use rspirv::spirv::{Decoration, Op};

use crate::analysis::Snapshot;
use crate::edit::{Opportunity, Template};
use crate::ir::views::OpComposite;

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    snapshot
        .every_global::<OpComposite>()
        .filter(|composite| snapshot.has_zero(composite.type_id()))
        .filter(|composite| !snapshot.is_decorated(composite.id(), Decoration::BuiltIn))
        .map(|composite| {
            let null = Template::redefining(*composite, Op::ConstantNull, []);
            Opportunity::rewrite(composite.position, null)
        })
}
