//! From a folder of modules, scripts and archives to one report for each bug.
//!
//! `scan` runs every file, `reduce` shrinks enough of the failures to explain them all, `bugs`
//! merges the results, and `publish` writes the reports. The first two keep their work in the
//! `store`, from which the last two derive everything anew.

mod bugs;
mod finding;
mod item;
mod publish;
mod recorder;
mod records;
mod reduce;
mod request;
mod scan;
mod shard;
mod store;

use std::collections::BTreeSet;

use finding::{Examination, Finding, Status};
use publish::Publisher;
pub use publish::Summary;
pub use request::{Triage, TriageEvent};
pub use shard::Shard;
use store::Store;

use crate::error::AnyError;

/// A shard only fills the store, and has no summary.
pub fn run(triage: &Triage<'_>) -> Result<Option<Summary>, AnyError> {
    let paths = scan::list(triage)?;
    let store = Store::open(triage)?;
    let mut findings = scan::examine_all(triage, &store, &paths)?;
    check_some_ran(triage, &findings)?;

    let failures = || findings.iter().filter_map(Finding::failing);
    let signatures = failures().map(|failing| failing.signature.digest()).collect::<BTreeSet<_>>();
    (triage.tell)(TriageEvent::Grouped {
        files: findings.len(),
        failures: failures().count(),
        signatures: signatures.len(),
    });

    let mut publisher = triage.shard.is_none().then(|| Publisher::new(triage, &store));
    let mut results = Vec::new();
    for index in smallest_first(&findings) {
        let Some(failing) = findings[index].failing() else { continue };
        let is_explained =
            |results: &[_]| results.iter().any(|result| bugs::explains(result, failing));
        if !is_explained(&results) {
            // Also takes in what other shards have finished meanwhile.
            results = store.finished_reductions()?;
        }
        if is_explained(&results) {
            continue;
        }

        if !reduce::reduce(triage, &store, &findings[index].item, failing)? {
            (triage.tell)(TriageEvent::Warning(&format!(
                "{} does not fail again as it did",
                findings[index].item.path.display()
            )));
            findings[index].outcome =
                Examination::SetAside(Status::Flaky, Some(failing.signature.to_string()));
        } else if let Some(publisher) = &mut publisher {
            publisher.publish_so_far(&findings)?;
        }
    }
    publisher.map(|publisher| publisher.finish(&findings)).transpose()
}

/// "No bugs" would be a false answer for a folder in which nothing could be tried.
fn check_some_ran(triage: &Triage<'_>, findings: &[Finding]) -> Result<(), AnyError> {
    let was_tried = |finding: &Finding| {
        !matches!(
            finding.outcome,
            Examination::SetAside(Status::Unreadable | Status::Invalid | Status::Skipped, _)
        )
    };
    if findings.iter().any(was_tried) {
        return Ok(());
    }

    let example = findings.iter().max_by_key(|finding| {
        !matches!(finding.outcome, Examination::SetAside(Status::Unreadable, _))
    });
    let example = example.and_then(|finding| match &finding.outcome {
        Examination::SetAside(status, Some(why)) => {
            Some(format!(". {}: {}: {why}", finding.item.path.display(), status.heading()))
        }
        _ => None,
    });
    Err(format!(
        "{} holds no module that could be judged{}",
        triage.folder.display(),
        example.unwrap_or_default()
    )
    .into())
}

fn smallest_first(findings: &[Finding]) -> Vec<usize> {
    let mut order: Vec<_> = (0..findings.len()).collect();
    order.sort_by_key(|&index| {
        findings[index].failing().map(|failing| (failing.instructions, &failing.digest))
    });
    order
}
