//! The whole outcome. Serialised, it is `summary.json`.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::report::Size;
use crate::triage::FORMAT_VERSION;
use crate::triage::bugs::Bug;
use crate::triage::scan::{Finding, Outcome, Status};
use crate::triage::store::Setup;

#[derive(Serialize)]
pub struct Summary {
    format_version: u32,
    pub command: String,
    pub bugs: Vec<BugEntry>,
    pub files: Vec<FileEntry>,
}

#[derive(Serialize)]
pub struct BugEntry {
    pub name: String,
    /// The reported result's.
    pub signature: String,
    /// Of the other results that were merged with it.
    pub other_signatures: BTreeSet<String>,
    pub marks: BTreeSet<String>,
    pub inputs: Vec<String>,
    pub reduced_from: String,
    pub before: Size,
    pub after: Size,
    pub tests: u64,
    pub flaky: bool,
    pub curve: Vec<(u64, usize)>,
}

#[derive(Serialize)]
pub struct FileEntry {
    pub path: String,
    pub status: Status,
    pub bug: Option<String>,
    pub detail: Option<String>,
}

impl Summary {
    pub(super) fn new(setup: &Setup, bugs: &[Bug<'_>], findings: &[Finding]) -> Self {
        let owners = bugs.iter().flat_map(|bug| bug.inputs.iter().map(|&path| (path, &bug.name)));
        let owners: BTreeMap<_, _> = owners.collect();
        let file = |finding: &Finding| {
            let (status, detail) = match &finding.outcome {
                Outcome::Failed(failing) => (Status::Failed, Some(failing.signature.to_string())),
                Outcome::SetAside(status, detail) => (*status, detail.clone()),
            };
            let bug = owners.get(&*finding.path).map(|&name| name.clone());
            FileEntry { path: finding.path.display().to_string(), status, bug, detail }
        };
        Self {
            format_version: FORMAT_VERSION,
            command: setup.command.clone(),
            bugs: bugs.iter().map(BugEntry::new).collect(),
            files: findings.iter().map(file).collect(),
        }
    }

    pub fn headline(&self) -> String {
        let failures = self.files.iter().filter(|file| file.status == Status::Failed).count();
        let bugs = if self.bugs.len() == 1 { "bug" } else { "bugs" };
        format!("{} {bugs} in {failures} of {} files", self.bugs.len(), self.files.len())
    }

    /// The files that belong to no bug.
    pub fn set_aside(&self) -> BTreeMap<Status, Vec<&FileEntry>> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for file in self.files.iter().filter(|file| file.status != Status::Failed) {
            groups.entry(file.status).or_default().push(file);
        }
        groups
    }
}

impl BugEntry {
    fn new(bug: &Bug<'_>) -> Self {
        let (reduction, result) = bug.results[0];
        let signatures = bug.results.iter().map(|(other, _)| &other.signature);
        let others = signatures.filter(|&signature| *signature != reduction.signature);
        Self {
            name: bug.name.clone(),
            signature: reduction.signature.to_string(),
            other_signatures: others.map(ToString::to_string).collect(),
            marks: result.marks.clone(),
            inputs: bug.inputs.iter().map(|path| path.display().to_string()).collect(),
            reduced_from: reduction.path.clone(),
            before: reduction.before,
            after: result.after,
            tests: result.tests,
            flaky: result.flaky,
            curve: reduction.curve.clone(),
        }
    }
}
