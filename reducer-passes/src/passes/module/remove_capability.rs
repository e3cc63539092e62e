//! Removes a capability that nothing in the module needs.

use rspirv::spirv::Capability;

use crate::analysis::Snapshot;
use crate::analysis::module::implied_capabilities;
use crate::analysis::module::requirements::Enabled;
use crate::edit::Opportunity;
use crate::ir::views::OpCapability;

/// Tools take the kind of module from `Shader` and `Kernel`, even where another one implies them.
const RISK_FOR_KIND_OF_MODULE: f32 = 0.2;

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    let current = Enabled::by(snapshot);
    let declared: Vec<OpCapability<'_>> = snapshot.every().collect();

    declared.clone().into_iter().rev().filter_map(move |declaration| {
        let others = declared.iter().filter(|other| other.position != declaration.position);
        let capabilities = implied_capabilities(others.map(|other| other.number()));
        let reduced = Enabled { capabilities, ..current.clone() };

        snapshot
            .requirements()
            .allow(&current, &reduced)
            .then(|| remove(declaration))
    })
}

fn remove(declaration: OpCapability<'_>) -> Opportunity {
    let removal = Opportunity::remove(declaration.position).keeping_values();

    match declaration.capability() {
        Some(Capability::Shader | Capability::Kernel) => removal.risk(RISK_FOR_KIND_OF_MODULE),
        _ => removal,
    }
}
