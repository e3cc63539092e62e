//! Ends a loop early, by comparing its counter with a value that it had near the start.

use crate::analysis::{BlockIndex, Snapshot};
use crate::edit::{Edit, Opportunity, Term};
use crate::interpret::Trace;
use crate::ir::views::OpBranchConditional;

pub fn find(snapshot: &Snapshot, trace: &Trace) -> Vec<Opportunity> {
    let exits = snapshot
        .blocks()
        .indices()
        .filter(|&block| snapshot.leaving_condition(block).is_some());
    exits
        .flat_map(|block| earlier_ends(snapshot, trace, block))
        .flatten()
        .collect()
}

fn earlier_ends(snapshot: &Snapshot, trace: &Trace, block: BlockIndex) -> Option<Vec<Opportunity>> {
    let test =
        snapshot.definition(OpBranchConditional::of(snapshot.terminator(block))?.condition())?;
    let [first, second] = test.operands().collect::<Vec<_>>()[..] else { return None };

    let seen = |id| {
        snapshot
            .position_of(id)
            .map_or(&[][..], |position| trace.first_values(position))
    };
    let ((_, counter), (word, bound)) =
        if seen(first.1).len() > 1 { (first, second) } else { (second, first) };
    let only_here = snapshot
        .has_one_use(bound)
        .then(|| snapshot.definition(bound))
        .flatten();

    let end_at = |(count, components): (usize, &Vec<_>)| {
        let &[number] = &components[..] else { return None };
        let edits = match only_here.filter(|bound| snapshot.is_global(bound.position)) {
            Some(constant) => Edit::replace(constant, Term::number(number)).into(),
            None => vec![Edit::set(test.position, word, Term::number(number))],
        };

        Some(Opportunity::new(test.position, edits).variant(count))
    };

    Some(seen(counter).iter().enumerate().skip(1).filter_map(end_at).collect())
}
