//! Removes an extension that nothing in the module needs.

use rspirv::spirv::Op;

use crate::analysis::Snapshot;
use crate::analysis::requirements::Declared;
use crate::edit::Opportunity;

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    let current = Declared::by(snapshot);
    snapshot.all(Op::Extension).filter_map(move |extension| {
        let mut reduced = current.clone();
        let others =
            snapshot.all(Op::Extension).filter(|other| other.position != extension.position);
        reduced.extensions =
            others.map(|other| String::from_utf8_lossy(&other.text()).into_owned()).collect();
        snapshot
            .requirements()
            .allow(&current, &reduced)
            .then(|| Opportunity::remove(extension.position).keeping_values())
    })
}
