//! Keeps one case of a switch.

use rspirv::spirv::Op;

use crate::analysis::Snapshot;
use crate::edit::{Opportunity, branches};

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    branches::single_arms(snapshot, Op::Switch)
}
