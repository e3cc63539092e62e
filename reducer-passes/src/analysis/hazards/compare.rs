//! Compares the hazards before an edit with those after it.

use rustc_hash::FxHashSet;

use super::hazard::{Hazard, HazardKind};
use super::impact;
use super::program::Program;
use crate::analysis::snapshot::Snapshot;
use crate::ir::views::OpVariable;

/// The kind of the first hazard of `after` that is new, or that no longer runs as it did before.
pub fn first_new(before: &Snapshot, after: &Snapshot) -> Option<HazardKind> {
    let old = Program::of(before);
    let new = Program::of(after);

    // The application or the next stage goes on reading an output that the module has dropped.
    if written_output_count(new) < written_output_count(old) {
        return Some(HazardKind::UnwrittenOutput);
    }

    let known: FxHashSet<_> = old.hazards.iter().map(|hazard| hazard.identity(before)).collect();
    let changed = impact::changed_nodes(old, new);
    let is_new = |hazard: &&Hazard| {
        !known.contains(&hazard.identity(after))
            || hazard.depends_on.iter().any(|node| changed.contains(node.index()))
    };

    new.hazards_given(before).find(is_new).map(|hazard| hazard.kind)
}

fn written_output_count(program: Program<'_>) -> usize {
    let Program { snapshot, aliases, .. } = program;
    let is_written =
        |output: &OpVariable<'_>| !aliases.writers(aliases.of_root(**output)).is_empty();

    snapshot.output_variables().filter(is_written).count()
}
