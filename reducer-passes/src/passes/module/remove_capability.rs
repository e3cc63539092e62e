//! Removes a capability that nothing in the module needs, or leaves only one that it implies.

use rspirv::spirv::{Capability, Op};

use crate::analysis::Snapshot;
use crate::analysis::module::implied_capabilities;
use crate::analysis::module::requirements::Enabled;
use crate::edit::{Opportunity, Template, Term};
use crate::ir::views::OpCapability;

/// Tools take the kind of module from `Shader` and `Kernel`, even where another one implies them.
const RISK_FOR_KIND_OF_MODULE: f32 = 0.2;

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    let current = Enabled::by(snapshot);
    let declared: Vec<OpCapability<'_>> = snapshot.every().collect();

    declared.clone().into_iter().rev().filter_map(move |declaration| {
        let others = declared.iter().filter(|other| other.position != declaration.position);
        let is_enough = |replacement: Option<u32>| {
            let numbers = others.clone().map(|other| other.number()).chain(replacement);
            let reduced =
                Enabled { capabilities: implied_capabilities(numbers), ..current.clone() };
            snapshot.requirements().allow(&current, &reduced)
        };
        if is_enough(None) {
            return Some(remove(declaration));
        }

        let implied = implied_capabilities([declaration.number()].into_iter());
        let weaker = implied
            .into_iter()
            .filter(|&one| one < declaration.number() && is_enough(Some(one)))
            .min()?;
        let replacement = Template::new(Op::Capability, [Term::Literal(weaker)]);
        Some(
            Opportunity::rewrite(declaration.position, replacement)
                .variant(weaker)
                .keeping_values(),
        )
    })
}

fn remove(declaration: OpCapability<'_>) -> Opportunity {
    let removal = Opportunity::remove(declaration.position).keeping_values();

    match declaration.capability() {
        Some(Capability::Shader | Capability::Kernel) => removal.risk(RISK_FOR_KIND_OF_MODULE),
        _ => removal,
    }
}
