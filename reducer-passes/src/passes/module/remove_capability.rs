//! Removes a capability that nothing in the module needs.

use rspirv::spirv::{Capability, Op};

use crate::analysis::requirements::Declared;
use crate::analysis::{Snapshot, implied_capabilities};
use crate::edit::Opportunity;

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    let (current, declarations): (_, Vec<_>) =
        (Declared::by(snapshot), snapshot.all(Op::Capability).collect());
    (0..declarations.len()).rev().filter_map(move |index| {
        let (declaration, others) =
            (declarations[index], declarations[..index].iter().chain(&declarations[index + 1..]));
        let reduced = Declared {
            capabilities: implied_capabilities(others.map(|other| other.word(1))),
            ..current.clone()
        };
        // Tools take the kind of module from these, even where another capability implies them.
        let is_kind = matches!(
            Capability::from_u32(declaration.word(1)),
            Some(Capability::Shader | Capability::Kernel)
        );
        let opportunity = Opportunity::remove(declaration.position).keeping_values();
        let opportunity = if is_kind { opportunity.risk(0.2) } else { opportunity };
        snapshot.requirements().allow(&current, &reduced).then_some(opportunity)
    })
}
