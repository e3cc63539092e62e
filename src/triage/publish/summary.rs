//! The whole outcome. Serialised, it is `summary.json`.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::formats::Format;
use crate::report::{Conclusion, Size};
use crate::triage::bugs::Bug;
use crate::triage::finding::{Examination, Finding, Status};
use crate::triage::records::{FORMAT_VERSION, Setup};
use crate::triage::request::Triage;

pub const PICTURE: &str = "picture.png";

#[derive(Serialize)]
pub struct Summary {
    format_version: u32,
    pub command: String,
    /// No failure is still waiting for its reduction.
    pub complete: bool,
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
    /// Fails on the result. With `--reduce-flags` it is shorter than the one that was given.
    pub command: String,
    /// For `--anonymise`: what a person could still recognise in the results.
    pub recognisable: Option<Vec<String>>,
    /// The result, in the bug's folder.
    pub file: String,
    /// For `--vulkan`: the file there that shows the bug without spv-reduce.
    pub reproducer: Option<String>,
    pub driver: Option<serde_json::Value>,
    /// For `--wrong-code`: the first wrong values, each as expected and as got.
    pub wrong_values: Vec<String>,
    /// For `--wrong-code`: the file there with the right picture beside the wrong one.
    pub picture: Option<&'static str>,
    pub before: Size,
    pub after: Size,
    pub tests: u64,
    pub flaky: bool,
    pub ending: Conclusion,
    pub stack: Vec<String>,
    /// How the result's failure differs from that of its input.
    pub differences: Vec<String>,
    pub curve: Vec<(u64, usize)>,
}

#[derive(Serialize)]
pub struct FileEntry {
    pub path: String,
    /// An archive has an entry for each pipeline that fails.
    pub pipeline: Option<String>,
    pub status: Status,
    pub bug: Option<String>,
    pub detail: Option<String>,
}

impl Summary {
    pub(super) fn new(
        triage: &Triage<'_>,
        setup: &Setup,
        bugs: &[Bug<'_>],
        findings: &[Finding],
        complete: bool,
    ) -> Self {
        let owners = bugs.iter().flat_map(|bug| bug.inputs.iter().map(|&item| (item, &bug.name)));
        let owners: BTreeMap<_, _> = owners.collect();
        let file = |finding: &Finding| {
            let (status, detail) = match &finding.outcome {
                Examination::Failed(failing) => {
                    (Status::Failed, Some(failing.signature.to_string()))
                }
                Examination::SetAside(status, detail) => (*status, detail.clone()),
            };
            let bug = owners.get(&finding.item).map(|&name| name.clone());
            let pipeline = finding.failing().and_then(|failing| failing.pipeline.clone());
            FileEntry {
                path: finding.item.path.display().to_string(),
                pipeline,
                status,
                bug,
                detail,
            }
        };
        Self {
            format_version: FORMAT_VERSION,
            command: setup.command.clone(),
            complete,
            bugs: bugs.iter().map(|bug| BugEntry::new(bug, triage)).collect(),
            files: findings.iter().map(file).collect(),
        }
    }

    pub fn headline(&self) -> String {
        let count = |is_counted: fn(&&FileEntry) -> bool| {
            let paths = self.files.iter().filter(is_counted).map(|file| &file.path);
            paths.collect::<BTreeSet<_>>().len()
        };
        let failures = count(|file| file.status == Status::Failed);
        let bugs = if self.bugs.len() == 1 { "bug" } else { "bugs" };
        let so_far = if self.complete { "" } else { " so far" };
        format!("{} {bugs}{so_far} in {failures} of {} files", self.bugs.len(), count(|_| true))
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

pub fn file_name(format: Format) -> String {
    format!("reduced.{}", format.extension())
}

impl BugEntry {
    fn new(bug: &Bug<'_>, triage: &Triage<'_>) -> Self {
        let (reduction, result) = bug.results[0];
        let signature = result.signature.to_string();
        let signatures = bug.results.iter().map(|(_, other)| other.signature.to_string());
        let other_signatures = signatures.filter(|other| *other != signature).collect();
        let remnants: Option<Vec<_>> =
            bug.results.iter().map(|(_, one)| one.recognisable.clone()).collect();
        Self {
            command: bug.failing_command(triage).spelling(),
            recognisable: remnants
                .map(|all| BTreeSet::from_iter(all.concat()).into_iter().collect()),
            name: bug.name.clone(),
            signature,
            other_signatures,
            marks: result.marks.clone(),
            inputs: bug.paths().iter().map(|path| path.display().to_string()).collect(),
            reduced_from: reduction.path.clone(),
            file: file_name(reduction.format),
            reproducer: result
                .reproducer
                .or(Some(reduction.format).filter(|format| !format.is_module()))
                .filter(|_| result.driver.is_some() || result.reproducer.is_some())
                .map(file_name),
            driver: result.driver.clone(),
            wrong_values: result.wrong_values.clone(),
            picture: result.has_picture.then_some(PICTURE),
            before: reduction.before,
            after: result.after,
            tests: result.tests,
            flaky: result.flaky,
            ending: result.ending,
            stack: result.stack.clone(),
            differences: result.differences.clone(),
            curve: reduction.curve.clone(),
        }
    }

    /// What a reader should know before trusting the result.
    pub fn reservations(&self) -> impl Iterator<Item = &'static str> {
        let all = [
            (self.flaky, "It does not fail on every run."),
            (
                self.ending.is_cut_short(),
                "A limit ended the reduction, so the module can be smaller.",
            ),
            (
                self.ending == Conclusion::Inconclusive,
                "Some candidates got no verdict, so the module may not be minimal.",
            ),
            (
                !self.differences.is_empty(),
                "Its failure differs from the input's, so check that it is the same bug.",
            ),
        ];
        all.into_iter().filter_map(|(applies, sentence)| applies.then_some(sentence))
    }
}
