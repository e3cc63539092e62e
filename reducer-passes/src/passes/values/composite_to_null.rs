//! Replaces a composite constant with a null, which needs no constituents.

use rspirv::spirv::{Decoration, Op};

use crate::analysis::Snapshot;
use crate::edit::{Edit, Opportunity, Template};

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    let composites = snapshot
        .globals()
        .filter(|global| matches!(global.op, Op::ConstantComposite | Op::SpecConstantComposite));
    let plain = composites.filter(|composite| {
        snapshot.facts(composite.word(1)).has_zero
            && !snapshot.is_decorated(composite.word(2), Decoration::BuiltIn)
    });
    plain.map(|composite| {
        let (at, to) = (composite.position, Template::redefining(composite, Op::ConstantNull, []));
        Opportunity::new(at, [Edit::Rewrite { at, to }])
    })
}
