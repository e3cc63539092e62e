//! Removes an extension that nothing in the module needs.

use rspirv::spirv::Op;

use crate::analysis::Snapshot;
use crate::analysis::module::requirements::Enabled;
use crate::edit::Opportunity;

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    let current = Enabled::by(snapshot);
    let declared: Vec<_> = snapshot.all(Op::Extension).collect();

    declared.clone().into_iter().filter_map(move |extension| {
        let others = declared.iter().filter(|other| other.position != extension.position);
        let extensions = others.map(|other| other.text_lossy()).collect();
        let reduced = Enabled { extensions, ..current.clone() };

        let is_unneeded = snapshot.requirements().allow(&current, &reduced);
        is_unneeded.then(|| Opportunity::remove(extension.position).keeping_values())
    })
}
