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
mod slices;

use std::sync::OnceLock;

use rspirv::spirv::{Op, StorageClass};
use rustc_hash::FxHashSet;

use crate::analysis::Snapshot;
use crate::ir::Position;
use changes::Changes;
use flow::Flow;
use objects::Objects;
pub use sites::Guard;
use sites::Site;
pub use slices::{SliceWalk, Slices};

pub struct Hazards {
    flow: Flow,
    objects: Objects,
    sites: Vec<Site>,
    slices: OnceLock<Slices>,
}

impl Hazards {
    pub(super) fn new(snapshot: &Snapshot) -> Self {
        let flow = Flow::new(snapshot);
        let objects = Objects::new(snapshot, &flow);
        Self {
            sites: sites::find(snapshot, &flow, &objects),
            flow,
            objects,
            slices: OnceLock::new(),
        }
    }
}

pub fn guards(snapshot: &Snapshot) -> impl Iterator<Item = (Position, Guard)> {
    snapshot.hazards().sites.iter().filter_map(|site| site.guard)
}

pub fn slices(snapshot: &Snapshot) -> &Slices {
    let hazards = snapshot.hazards();
    hazards
        .slices
        .get_or_init(|| Slices::new(snapshot, &hazards.flow, &hazards.objects, &hazards.sites))
}

/// The kind of the first hazard of `after` that is new, or that no longer runs as it did before.
pub fn first_new(old: &Snapshot, after: &Snapshot) -> Option<&'static str> {
    let (old_survey, survey) = (old.hazards(), after.hazards());
    // The application or the next stage goes on reading an output that the module has dropped.
    if written_outputs(after) < written_outputs(old) {
        return Some(sites::UNWRITTEN);
    }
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

fn written_outputs(snapshot: &Snapshot) -> usize {
    let objects = &snapshot.hazards().objects;
    let outputs = snapshot.all(Op::Variable).filter(|i| i.word(3) == StorageClass::Output as u32);
    let objects_of_outputs = outputs.filter_map(|output| objects.of(snapshot, output.word(2)));
    objects_of_outputs.filter(|&object| !objects.writers(object).is_empty()).count()
}
