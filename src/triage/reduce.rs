//! Reduces the smallest failure of each signature, then each that no result explains.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::SystemTime;

use reducer_passes::ir::Module;
use reducer_passes::reflect;

use super::bugs::explains;
use super::scan::{self, Failing, Finding, Outcome, Status};
use super::store::{Conclusion, Digest, Reduction, Store};
use super::{Event, Triage};
use crate::crash::SameCrash;
use crate::formats::{self, LoadOptions};
use crate::oracle::interrupt::{self, Interrupted};
use crate::oracle::process::Finished;
use crate::oracle::runner::Runner;
use crate::reduction;
use crate::report::Size;
use crate::search::{self, Failure, Job, Observer, SearchError, Statistics};

/// How many runs a module gets to fail as it did before.
const CHANCES: u32 = 3;

pub fn explain_all(
    triage: &Triage<'_>,
    store: &Store,
    findings: &mut [Finding],
) -> Result<(), Failure> {
    let failures = || findings.iter().filter_map(Finding::failing);
    let signatures = failures().map(|failing| &failing.signature).collect::<BTreeSet<_>>().len();
    (triage.tell)(Event::Grouped {
        files: findings.len(),
        failures: failures().count(),
        signatures,
    });

    let mut queue: Vec<_> = findings.iter_mut().collect();
    queue.sort_by_key(|finding| finding.failing().map(|f| (f.instructions, f.digest.clone())));
    let mut results = Vec::new();
    for finding in queue {
        let Some(failing) = finding.failing() else { continue };
        let is_explained = |results: &[_]| results.iter().any(|result| explains(result, failing));
        if !is_explained(&results) {
            // Also takes in what other shards have finished meanwhile.
            results = store.finished_reductions()?;
        }
        if !is_explained(&results) && !reduce(triage, store, &finding.path, failing)? {
            let text = format!("{} does not fail again as it did", finding.path.display());
            (triage.tell)(Event::Warning(&text));
            finding.outcome = Outcome::SetAside(Status::Flaky, Some(failing.signature.to_string()));
        }
    }
    Ok(())
}

/// Returns false if the failure does not come back.
fn reduce(
    triage: &Triage<'_>,
    store: &Store,
    path: &Path,
    failing: &Failing,
) -> Result<bool, Failure> {
    (triage.tell)(Event::Reducing { path, signature: &failing.signature });
    let Some(record) = begin(triage, store, path, failing)? else { return Ok(false) };
    let input = formats::load(&store.best_module(&record.input), LoadOptions::default())?;
    let runner = Runner::new("spv", triage.timeout.or(Some(scan::DEFAULT_TIMEOUT)));
    let mut test = SameCrash::new(triage.probe.clone(), runner, failing.signature.clone());
    let Some(first) = fail_again(triage, &test, &input.contents)? else { return Ok(false) };
    test.runner.timeout = triage.timeout;
    test.runner.derive_timeout(first.elapsed, triage.settings.jobs);

    let validation = triage.validation.choose(&input.module)?;
    let earlier_tests = record.curve.last().map_or(0, |&(tests, _)| tests);
    let mut recorder = Recorder { triage, store, record, earlier_tests };
    let outcome =
        match reduction::reduce(&input, &test, &validation, &triage.settings, &mut recorder) {
            _ if interrupt::signal().is_some() => return Err(Interrupted.into()),
            Err(SearchError::RigBroken) => return Ok(false),
            outcome => outcome?,
        };
    let last = fail_again(triage, &test, &outcome.best.to_bytes())?;
    recorder.conclude(failing, &outcome, last.as_ref())?;
    Ok(true)
}

/// The record of a stopped reduction, or a new one. `None` if the file has changed or gone.
fn begin(
    triage: &Triage<'_>,
    store: &Store,
    path: &Path,
    failing: &Failing,
) -> Result<Option<Reduction>, Failure> {
    let stopped = store.reduction(&failing.digest);
    if let Some(record) = stopped.filter(|record| record.signature == failing.signature) {
        return Ok(Some(record));
    }
    let is_unchanged = |module: &Module| Digest::of(&module.to_bytes()) == failing.digest;
    let Some(module) = scan::load(triage, path).ok().filter(is_unchanged) else { return Ok(None) };
    let record = Reduction {
        input: failing.digest.clone(),
        path: path.display().to_string(),
        signature: failing.signature.clone(),
        before: Size::of(&module),
        curve: vec![(0, module.instruction_count())],
        result: None,
    };
    store.save_reduction(&record, &module.to_bytes())?;
    Ok(Some(record))
}

fn fail_again(
    triage: &Triage<'_>,
    test: &SameCrash,
    module: &[u8],
) -> Result<Option<Finished>, Failure> {
    for _ in 0..CHANCES * triage.settings.retries {
        let (symptom, run) = triage.probe.glance(&test.runner, module, &Job::default())?;
        if test.resembles(&symptom) {
            return Ok(Some(run));
        }
    }
    Ok(None)
}

/// Saves each gain, so that a stopped reduction goes on from there.
struct Recorder<'a> {
    triage: &'a Triage<'a>,
    store: &'a Store,
    record: Reduction,
    earlier_tests: u64,
}

impl Recorder<'_> {
    fn conclude(
        mut self,
        failing: &Failing,
        outcome: &search::Outcome,
        last_run: Option<&Finished>,
    ) -> Result<(), Failure> {
        let (after, tests) =
            (Size::of(&outcome.best), self.earlier_tests + outcome.statistics.tests);
        self.record.curve.push((tests, after.instructions));
        self.record.result = Some(Conclusion {
            after,
            tests,
            // What the passes put in says nothing about which other inputs have the bug.
            marks: &reflect::marks(&outcome.best) & &failing.marks,
            output: last_run.map(Finished::excerpt).unwrap_or_default(),
            flaky: outcome.flaky || last_run.is_none(),
            time: SystemTime::now(),
        });
        self.store.save_reduction(&self.record, &outcome.best.to_bytes())?;
        let (before, after) = (self.record.before.instructions, after.instructions);
        (self.triage.tell)(Event::Reduced { before, after, tests });
        Ok(())
    }
}

impl Observer for Recorder<'_> {
    fn notify(&mut self, event: search::Event<'_>, statistics: &Statistics) -> Result<(), Failure> {
        match event {
            search::Event::Gain { best, .. } | search::Event::Flaky { best, .. } => {
                let tests = self.earlier_tests + statistics.tests;
                self.record.curve.push((tests, best.instruction_count()));
                (self.triage.tell)(Event::Shrunk { size: Size::of(best), tests });
                self.store.save_reduction(&self.record, &best.to_bytes())?;
            }
            search::Event::PassPanicked { pass, message } => {
                let text = format!("going on without pass {pass}, which panicked: {message}");
                (self.triage.tell)(Event::Warning(&text));
            }
            _ => {}
        }
        Ok(())
    }
}
