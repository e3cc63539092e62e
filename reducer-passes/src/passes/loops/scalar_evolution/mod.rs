//! Rewrites integer expressions to shorter ones, and loops to their closed forms.
//!
//! New code relies on the values and variables that it names, so no other opportunity of a chunk
//! can take them away.

mod closed_forms;
mod expander;
mod expressions;
mod trees;

use crate::analysis::Snapshot;
use crate::edit::Opportunity;

pub fn find(snapshot: &Snapshot) -> impl Iterator<Item = Opportunity> {
    let loops = snapshot
        .loops()
        .inner_first()
        .flat_map(|index| closed_forms::find(snapshot, index));
    let expressions = std::iter::once_with(|| expressions::find(snapshot)).flatten();

    loops.chain(expressions).map(Opportunity::keeping_values)
}
