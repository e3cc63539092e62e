//! Runs the command on every file that the store does not know yet.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::{fs, thread};

use reducer_passes::ir::{Module, enumerant_needs};
use reducer_passes::verify;
use walkdir::{DirEntry, WalkDir};

use super::finding::{Examination, Failing, Finding, Status};
use super::item::{self, Item};
use super::records::{Run, RunRecord};
use super::request::{Triage, TriageEvent};
use super::store::Store;
use crate::digest::Digest;
use crate::error::AnyError;
use crate::formats::Input;
use crate::oracle::crash::{Detail, FailedInput, Signature, Symptom};
use crate::oracle::failing_pipelines::PipelineFinder;
use crate::oracle::{
    Attempts, CANNOT_TELL, Runner, TestFiles, run_until_failure, run_until_it_tells,
};
use crate::reference::Unanswered;
use crate::search::Job;
use crate::sync::lock;
use crate::sys::files::is_same_file;
use crate::sys::interrupt;
use crate::sys::process::End;

/// Every file in order, and each folder that cannot be read. Hidden folders are left out.
pub fn list(triage: &Triage<'_>) -> Result<Vec<PathBuf>, AnyError> {
    let (folder, output, private) = (triage.folder, triage.output, triage.beside_output());
    fs::read_dir(folder).map_err(|error| format!("cannot list {}: {error}", folder.display()))?;
    if is_same_file(folder, output) {
        return Err("OUTDIR is the directory of the inputs; choose one of its own".into());
    }
    let is_left_out = |entry: &DirEntry| {
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        entry.file_type().is_dir()
            && (is_hidden || [output, &private].iter().any(|ours| is_same_file(entry.path(), ours)))
    };
    let walk = WalkDir::new(folder).min_depth(1).follow_links(true).sort_by_file_name();
    let paths = walk.into_iter().filter_entry(|entry| !is_left_out(entry));
    Ok(paths
        .filter_map(|entry| match entry {
            Ok(entry) => (!entry.file_type().is_dir()).then(|| entry.into_path()),
            Err(error) => error.path().filter(|_| error.loop_ancestor().is_none()).map(Into::into),
        })
        .collect())
}

pub fn examine_all(
    triage: &Triage<'_>,
    store: &Store<'_>,
    paths: &[PathBuf],
) -> Result<Vec<Finding>, AnyError> {
    let mut runner = triage.runner();
    runner.has_many_inputs = true;
    let scan = Scan {
        triage,
        store,
        runner,
        total: AtomicUsize::new(paths.len()),
        done: AtomicUsize::new(0),
        signatures: Interner::default(),
        marks: Interner::default(),
        caveats: Mutex::default(),
    };

    // What the store knows comes first, since it spares the debugger some of the new runs.
    let mut findings = Vec::new();
    let whole = |path: &PathBuf| Item { path: path.clone(), pipelines: None };
    let mut pending: Vec<_> = paths.iter().map(whole).collect();
    let mut may_run = !store.is_used;
    while !pending.is_empty() {
        let looks = in_parallel(&pending, triage.settings.jobs, |item, job| {
            scan.examine(item, may_run, job)
        })?;
        for (item, look) in std::mem::take(&mut pending).into_iter().zip(looks) {
            match look {
                Look::Done(outcome) => findings.push(Finding { item, outcome }),
                Look::NeedsRun => pending.push(item),
                Look::Split(parts) => pending.extend(
                    parts
                        .into_iter()
                        .map(|places| Item { pipelines: Some(places), ..item.clone() }),
                ),
            }
        }
        may_run = true;
    }
    findings.sort_by(|a, b| a.item.cmp(&b.item));
    Ok(findings)
}

/// What one look at an input comes to.
enum Look {
    Done(Examination),
    NeedsRun,
    /// Into these sets of its pipelines.
    Split(Vec<Vec<u32>>),
}

/// The results in the order of the items. The first error stops all jobs.
fn in_parallel<T: Sync, R: Send>(
    items: &[T],
    jobs: usize,
    work: impl Fn(&T, &Job) -> Result<R, AnyError> + Sync,
) -> Result<Vec<R>, AnyError> {
    let next = AtomicUsize::new(0);
    let has_failed = AtomicBool::new(false);
    let serve = |job: Job| -> Result<Vec<(usize, R)>, AnyError> {
        let mut results = Vec::new();
        loop {
            let index = next.fetch_add(1, Relaxed);
            let Some(item) = items.get(index).filter(|_| !has_failed.load(Relaxed)) else {
                return Ok(results);
            };
            results
                .push((index, work(item, &job).inspect_err(|_| has_failed.store(true, Relaxed))?));
        }
    };

    let mut results = Vec::new();
    thread::scope(|scope| -> Result<(), AnyError> {
        let workers: Vec<_> =
            (0..jobs).map(|slot| scope.spawn(move || serve(Job::in_slot(slot)))).collect();
        for worker in workers {
            results.extend(worker.join().map_err(|_| "a job panicked")??);
        }
        Ok(())
    })?;
    results.sort_by_key(|&(index, _)| index);
    Ok(results.into_iter().map(|(_, result)| result).collect())
}

#[derive(Default)]
struct Interner<T>(Mutex<BTreeSet<Arc<T>>>);

impl<T: Ord> Interner<T> {
    fn intern(&self, value: T) -> Arc<T> {
        let mut known = lock(&self.0);
        let shared = known.get(&value).cloned().unwrap_or_else(|| value.into());
        known.insert(shared.clone());
        shared
    }
}

struct Scan<'a> {
    triage: &'a Triage<'a>,
    store: &'a Store<'a>,
    runner: Runner,
    total: AtomicUsize,
    done: AtomicUsize,
    signatures: Interner<Signature>,
    marks: Interner<BTreeSet<String>>,
    /// The warnings that have been given.
    caveats: Mutex<BTreeSet<String>>,
}

impl Scan<'_> {
    fn examine(&self, item: &Item, may_run: bool, job: &Job) -> Result<Look, AnyError> {
        let loaded = item.load(self.triage);
        interrupt::check()?;
        let outcome = match loaded {
            Ok(input) => self.examine_input(item, &input, may_run, job)?,
            Err(reason) => Look::Done(Examination::SetAside(Status::Unreadable, Some(reason))),
        };

        let path = &item.path;
        let verdict = match &outcome {
            Look::NeedsRun => return Ok(outcome),
            Look::Split(parts) => {
                self.total.fetch_add(parts.len(), Relaxed);
                format!("{} of its pipelines fail", parts.len())
            }
            Look::Done(Examination::Failed(failing)) => failing.signature.to_string(),
            Look::Done(Examination::SetAside(status, _)) => status.heading().into(),
        };
        let done = self.done.fetch_add(1, Relaxed) + 1;
        (self.triage.tell)(TriageEvent::Examined {
            path,
            verdict: &verdict,
            done,
            total: self.total.load(Relaxed),
        });
        Ok(outcome)
    }

    fn examine_input(
        &self,
        item: &Item,
        input: &Input,
        may_run: bool,
        job: &Job,
    ) -> Result<Look, AnyError> {
        let set_aside = |status, detail| Ok(Look::Done(Examination::SetAside(status, detail)));
        let digest = match input.digest() {
            Ok(digest) => digest,
            Err(error) => return set_aside(Status::Unreadable, Some(error.to_string())),
        };

        // The parts of an archive stay with the shard that has split it.
        let is_elsewhere = self.triage.shard.is_some_and(|shard| !shard.takes(&digest));
        if is_elsewhere && item.pipelines.is_none() {
            return set_aside(Status::InOtherShard, None);
        } else if let Some(run) = self.store.run(&digest, self.timeout()) {
            return Ok(self.outcome(run, digest, input));
        } else if !may_run {
            return Ok(Look::NeedsRun);
        } else if let Some(fault) = input.case.modules().find_map(|one| self.fault(one).transpose())
        {
            return set_aside(Status::Invalid, Some(fault?));
        }

        let tries = self.triage.settings.retries.unwrap_or(1);
        let run = match self.split(item, input, job)? {
            Some(run) => Some(run),
            None => self.run(input, tries, job)?,
        };
        let Some(run) = run else {
            return set_aside(Status::Skipped, Some("exit status 125".into()));
        };
        let record = RunRecord {
            run,
            provenance: Some(self.store.provenance(&self.runner.loaded())?),
            tries,
            rules: self.triage.validation.flags(),
        };
        self.store.save_run(&digest, &record)?;
        Ok(self.outcome(record.run, digest, input))
    }

    /// Our harness can tell each failing pipeline of an archive. Another command gets it whole.
    fn split(&self, item: &Item, input: &Input, job: &Job) -> Result<Option<Run>, AnyError> {
        if self.triage.translator.writes_answers
            || item.pipelines.is_some()
            || input.case.unread_pipelines.len() < 2
        {
            return Ok(None);
        }
        let failing_command = &self.triage.failing_command;
        let finder = PipelineFinder { failing_command, runner: &self.runner, job };
        let Some(failures) = finder.find(&item.path, input)? else { return Ok(None) };

        let mut pipelines = Vec::new();
        let mut first = 0;
        for failure in failures {
            pipelines
                .push(finder.narrow(input, first, failure.place)?.case.unread_pipelines.to_vec());
            first = failure.place + 1;
        }
        Ok(match &pipelines[..] {
            [] => Some(Run::Passed),
            [all] if *all == *input.case.unread_pipelines => None,
            _ => Some(Run::Split { pipelines }),
        })
    }

    fn timeout(&self) -> f64 {
        self.runner.limits.time.unwrap_or_default().as_secs_f64()
    }

    /// Why the module is invalid, unless that is only what an old `spirv-val` cannot parse.
    fn fault(&self, module: &Module) -> Result<Option<String>, AnyError> {
        let validation = self.triage.validation.choose(module)?;
        let passes_builtin =
            || validation.rules.is_some_and(|rules| verify::first_fault(module, rules).is_none());
        let is_too_new = |objection: &String| {
            is_parse_error(objection) && is_all_known(module) && passes_builtin()
        };
        Ok(validation.objection.clone().filter(|objection| !is_too_new(objection)))
    }

    /// `None` if the command cannot tell.
    fn run(&self, input: &Input, tries: u32, job: &Job) -> Result<Option<Run>, AnyError> {
        let failing_command = &self.triage.failing_command;
        if self.triage.translator.writes_answers && input.archive().is_some() {
            return Ok(Some(Run::Refused {
                reason: "an archive has no commands and no data".into(),
            }));
        }

        let subject = match TestFiles::of_input(input) {
            Ok(subject) => subject,
            Err(error) => return Ok(Some(Run::Refused { reason: error.to_string() })),
        };
        let run = run_until_failure(
            failing_command,
            &self.runner,
            &subject,
            &mut Attempts::new(Some(tries)),
            job,
        )?;
        match failing_command.symptom(&run) {
            _ if run.end == CANNOT_TELL => return Ok(None),
            Symptom::Succeeded => return Ok(Some(Run::Passed)),
            Symptom::Unexpected => return Ok(Some(Run::Unmatched)),
            Symptom::TimedOut => return Ok(Some(Run::TimedOut { seconds: self.timeout() })),
            Symptom::Refused(reason) => return Ok(Some(Run::Refused { reason })),
            Symptom::Unanswered(Unanswered { is_undefined, explanation }) => {
                return Ok(Some(Run::Unanswered { is_undefined, reason: explanation }));
            }
            Symptom::Unusable => return Err(failing_command.not_a_failure(&run)),
            Symptom::Failed(_) => {}
        }

        for command in &self.triage.spec.requirements {
            let run = run_until_it_tells(command, &self.runner, &subject, job)?;
            if run.end == CANNOT_TELL {
                return Ok(None);
            } else if matches!(run.end, End::Exited(126 | 127)) {
                return Err(format!(
                    "the required command '{command}' cannot be run:\n{}",
                    run.excerpt()
                )
                .into());
            } else if run.end == End::TimedOut {
                return Ok(Some(Run::TimedOut { seconds: self.timeout() }));
            } else if !run.succeeded() {
                return Ok(Some(Run::Excluded { reason: format!("'{command}' {}", run.end) }));
            }
        }

        let failed_input = FailedInput {
            input,
            policy: &self.triage.settings.policy,
            subject: &subject,
            run: &run,
        };
        let failure = failing_command.learn(failed_input, &self.runner, Detail::Signature, job)?;
        if let Some(caveat) = failure.caveat
            && lock(&self.caveats).insert(caveat.clone())
        {
            (self.triage.tell)(TriageEvent::Warning(&caveat));
        }
        Ok(Some(Run::Failed { signature: failure.signature }))
    }

    fn outcome(&self, run: Run, digest: Digest, input: &Input) -> Look {
        let (status, detail) = match run {
            Run::Passed => (Status::Passed, None),
            Run::Unmatched if self.triage.failing_command.is_for_hangs() => {
                (Status::Passed, Some("it fails, but does not hang".into()))
            }
            Run::Unmatched if self.triage.translator.writes_answers => {
                (Status::Passed, Some("it fails, and gives no output to compare".into()))
            }
            Run::Unanswered { is_undefined: true, reason } => (Status::Undefined, Some(reason)),
            Run::Unanswered { reason, .. } => (Status::CannotTell, Some(reason)),
            Run::Unmatched => (Status::Passed, Some("it fails, but not as --match asks".into())),
            Run::TimedOut { seconds } => (Status::TimedOut, Some(format!("after {seconds} s"))),
            Run::Refused { reason } => (Status::Refused, Some(reason)),
            Run::Excluded { reason } => (Status::Excluded, Some(reason)),
            Run::Failed { signature } => {
                self.triage.failing_command.stacks.remember(&signature);
                return Look::Done(Examination::Failed(self.failing(signature, digest, input)));
            }
            Run::Split { pipelines } => return Look::Split(pipelines),
        };
        Look::Done(Examination::SetAside(status, detail))
    }

    fn failing(&self, signature: Signature, digest: Digest, input: &Input) -> Failing {
        let only_place = match input.case.unread_pipelines[..] {
            [place] => Some(place),
            _ => None,
        };
        let opened = only_place.and_then(|_| input.opened(&input.case)?.ok());
        let case = &opened.as_ref().unwrap_or(input).case;

        Failing {
            digest,
            signature: self.signatures.intern(signature),
            instructions: case.instruction_count(),
            pipeline: input
                .archive()
                .zip(only_place)
                .map(|(archive, at)| archive.pipeline_name(at)),
            marks: self.marks.intern(item::marks(case)),
        }
    }
}

/// Such as `Invalid source language operand: 11` or `Invalid opcode: 4427`.
fn is_parse_error(objection: &str) -> bool {
    let kinds = [" operand: ", "opcode: ", "SPIR-V binary version", "extended instruction"];
    let complaint = objection.split_once("Invalid ").map_or("", |(_, rest)| rest);
    kinds.iter().any(|kind| complaint.contains(kind))
}

fn is_all_known(module: &Module) -> bool {
    let is_known = |(kind, word)| enumerant_needs(kind, word).all(|needs| needs.is_some());
    module.version().minor() <= 6
        && module.instructions().all(|i| !i.is_opaque() && i.enumerants().all(is_known))
}
