//! From a folder of modules to one report for each bug.
//!
//! `scan` runs every file, `reduce` shrinks enough of the failures to explain them all, `bugs`
//! merges the results, and `publish` writes the reports. The first two keep their work in the
//! `store`, from which the last two derive everything anew.

mod bugs;
mod finding;
mod publish;
mod records;
mod reduce;
mod scan;
mod shard;
mod store;
mod task;

use std::collections::BTreeSet;

use finding::{Finding, Outcome, Status};
use publish::Publisher;
pub use publish::Summary;
pub use shard::Shard;
use store::Store;
pub use task::{Event, Task};

use crate::error::AnyError;

/// A shard only fills the store, and has no summary.
pub fn run(task: &Task<'_>) -> Result<Option<Summary>, AnyError> {
    let paths = scan::list(task.folder, task.output)?;
    let store = Store::open(task)?;
    let mut findings = scan::examine_all(task, &store, &paths)?;
    check_some_ran(task, &findings)?;

    let failures = || findings.iter().filter_map(Finding::failing);
    let signatures = failures().map(|failing| failing.signature.digest()).collect::<BTreeSet<_>>();
    (task.tell)(Event::Grouped {
        files: findings.len(),
        failures: failures().count(),
        signatures: signatures.len(),
    });

    let mut publisher = task.shard.is_none().then(|| Publisher::new(task, &store));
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

        if !reduce::reduce(task, &store, &findings[index].path, failing)? {
            (task.tell)(Event::Warning(&format!(
                "{} does not fail again as it did",
                findings[index].path.display()
            )));
            findings[index].outcome =
                Outcome::SetAside(Status::Flaky, Some(failing.signature.to_string()));
        } else if let Some(publisher) = &mut publisher {
            publisher.publish_so_far(&findings)?;
        }
    }
    publisher.map(|publisher| publisher.finish(&findings)).transpose()
}

/// "No bugs" would be a false answer for a folder in which nothing could be tried.
fn check_some_ran(task: &Task<'_>, findings: &[Finding]) -> Result<(), AnyError> {
    let was_tried = |finding: &Finding| {
        !matches!(
            finding.outcome,
            Outcome::SetAside(Status::Unreadable | Status::Invalid | Status::Skipped, _)
        )
    };
    if findings.iter().any(was_tried) {
        return Ok(());
    }

    let example = findings
        .iter()
        .max_by_key(|finding| !matches!(finding.outcome, Outcome::SetAside(Status::Unreadable, _)));
    let example = example.and_then(|finding| match &finding.outcome {
        Outcome::SetAside(status, Some(why)) => {
            Some(format!(". {}: {}: {why}", finding.path.display(), status.heading()))
        }
        _ => None,
    });
    Err(format!(
        "{} holds no module that could be judged{}",
        task.folder.display(),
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
