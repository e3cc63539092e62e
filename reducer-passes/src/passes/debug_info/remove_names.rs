//! Removes the names of ids and members.

use crate::analysis::Snapshot;
use crate::edit::Opportunity;
use crate::edit::share_risk;
use crate::ir::opcodes;

pub fn find(snapshot: &Snapshot) -> Vec<Opportunity> {
    let names = snapshot.globals().filter(|global| opcodes::is_name(global.op));
    share_risk(0.02, names.map(|name| Opportunity::remove(name.position).keeping_values()))
}
