//! Tells whether an edit may add undefined behaviour.
//!
//! A hazard is an instruction that is undefined for some inputs, and that is not plainly safe. The
//! input is taken to be well defined, so a hazard is acceptable for as long as nothing that decides
//! its fate has changed: its critical operands, all that they are computed from, and the branches
//! that lead to it.

mod changes;
mod flow;
mod objects;
mod sites;

use rustc_hash::FxHashSet;

use crate::analysis::Snapshot;
use changes::Changes;
use flow::Flow;
use objects::Objects;
use sites::Site;

/// What the comparison needs to know about one of the two modules.
pub struct Survey {
    flow: Flow,
    objects: Objects,
    sites: Vec<Site>,
}

impl Survey {
    pub fn of(snapshot: &Snapshot) -> Self {
        let flow = Flow::new(snapshot);
        let objects = Objects::new(snapshot, &flow);
        Self { sites: sites::find(snapshot, &flow, &objects), flow, objects }
    }
}

/// The kind of the first hazard of `after` that is new, or that no longer runs as it did in `before`.
pub fn first_new(
    before: (&Snapshot, &Survey),
    after: (&Snapshot, &Survey),
) -> Option<&'static str> {
    let ((old, old_survey), (after, survey)) = (before, after);
    let known: FxHashSet<_> = old_survey.sites.iter().map(|site| site.identity(old)).collect();
    let changes = Changes::new(
        (old, &old_survey.flow, &old_survey.objects),
        (after, &survey.flow, &survey.objects),
    );
    // Where nothing told invocations apart, they all did the same, so there was only one.
    let may_race = sites::tells_invocations_apart(old);
    let is_new = |site: &&Site| {
        (may_race || site.rule != sites::RACE)
            && (!known.contains(&site.identity(after))
                || site.depends_on.iter().any(|&node| changes.affects(node)))
    };
    survey.sites.iter().find(is_new).map(|site| site.rule)
}
