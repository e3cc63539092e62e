//! Rewrites integer expressions to shorter ones, and loops to their closed forms.
//!
//! New code relies on the values and variables that it names, so no other opportunity of a chunk
//! can take them away.

mod code;
mod expressions;
mod loops;

use crate::analysis::Snapshot;
use crate::edit::Opportunity;

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    let loops = snapshot.loops().inner_first().flat_map(|index| loops::find(snapshot, index));
    loops.chain(expressions::find(snapshot)).map(Opportunity::keeping_values)
}
