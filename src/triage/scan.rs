//! Runs the command on every file that the store does not know yet.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::{fs, thread};

use reducer_passes::ir::{Module, enumerant_needs};
use reducer_passes::{reflect, verify};
use walkdir::{DirEntry, WalkDir};

use super::finding::{Examination, Failing, Finding, Status};
use super::records::{Run, RunRecord};
use super::request::{Triage, TriageEvent};
use super::store::Store;
use crate::digest::Digest;
use crate::error::AnyError;
use crate::formats::{self, Format, Input, LoadOptions};
use crate::oracle::crash::{Detail, FailedInput, Signature, Symptom};
use crate::oracle::{
    Attempts, CANNOT_TELL, Runner, TestFile, run_until_failure, run_until_it_tells,
};
use crate::search::Job;
use crate::sync::lock;
use crate::sys::files::is_same_file;
use crate::sys::interrupt;
use crate::sys::process::End;

/// Every file in order, and each folder that cannot be read. Hidden folders are left out.
pub fn list(folder: &Path, output: &Path) -> Result<Vec<PathBuf>, AnyError> {
    fs::read_dir(folder).map_err(|error| format!("cannot list {}: {error}", folder.display()))?;
    if is_same_file(folder, output) {
        return Err("OUTDIR is the directory of the inputs; choose one of its own".into());
    }
    let is_left_out = |entry: &DirEntry| {
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        entry.file_type().is_dir() && (is_hidden || is_same_file(entry.path(), output))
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

/// The module in a file. A failure does not repeat the path.
pub fn load(triage: &Triage<'_>, path: &Path) -> Result<Module, String> {
    if !fs::metadata(path).map_err(|error| error.to_string())?.is_file() {
        return Err("it is not a regular file, nor a directory that can be listed".into());
    }
    let target_env = triage.validation.target_env.as_deref();
    match formats::load(path, LoadOptions { shader: None, target_env }) {
        Ok(input) if input.format == Format::Amber => {
            Err("it is an Amber script, which is reduced on its own and not in triage".into())
        }
        Ok(input) => Ok(input.module),
        Err(error) => Err(error.to_string().replacen(&format!("{}: ", path.display()), "", 1)),
    }
}

pub fn examine_all(
    triage: &Triage<'_>,
    store: &Store<'_>,
    paths: &[PathBuf],
) -> Result<Vec<Finding>, AnyError> {
    let scan = Scan {
        triage,
        store,
        runner: triage.runner(),
        total: paths.len(),
        done: AtomicUsize::new(0),
        signatures: Interner::default(),
        marks: Interner::default(),
        caveats: Mutex::default(),
    };

    // What the store knows comes first, since it spares the debugger some of the new runs.
    let mut findings = Vec::new();
    let mut pending: Vec<_> = paths.iter().collect();
    for may_run in [false, true].into_iter().filter(|&may_run| may_run || store.is_used) {
        let outcomes = in_parallel(&pending, triage.settings.jobs, |path, job| {
            scan.examine(path, may_run, job)
        })?;
        for (path, outcome) in std::mem::take(&mut pending).into_iter().zip(outcomes) {
            match outcome {
                Some(outcome) => findings.push(Finding { path: path.clone(), outcome }),
                None => pending.push(path),
            }
        }
    }
    findings.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(findings)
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
    total: usize,
    done: AtomicUsize,
    signatures: Interner<Signature>,
    marks: Interner<BTreeSet<String>>,
    /// The warnings that have been given.
    caveats: Mutex<BTreeSet<String>>,
}

impl Scan<'_> {
    /// `None` if that takes a run, and none is allowed yet.
    fn examine(
        &self,
        path: &Path,
        may_run: bool,
        job: &Job,
    ) -> Result<Option<Examination>, AnyError> {
        let loaded = load(self.triage, path);
        interrupt::check()?;
        let outcome = match loaded {
            Ok(module) => self.examine_module(Input::binary(module), may_run, job)?,
            Err(reason) => Some(Examination::SetAside(Status::Unreadable, Some(reason))),
        };

        let verdict = match &outcome {
            None => return Ok(None),
            Some(Examination::Failed(failing)) => failing.signature.to_string(),
            Some(Examination::SetAside(status, _)) => status.heading().into(),
        };
        let done = self.done.fetch_add(1, Relaxed) + 1;
        (self.triage.tell)(TriageEvent::Examined {
            path,
            verdict: &verdict,
            done,
            total: self.total,
        });
        Ok(outcome)
    }

    fn examine_module(
        &self,
        input: Input,
        may_run: bool,
        job: &Job,
    ) -> Result<Option<Examination>, AnyError> {
        let digest = Digest::of(&input.contents);
        if self.triage.shard.is_some_and(|shard| !shard.takes(&digest)) {
            return Ok(Some(Examination::SetAside(Status::InOtherShard, None)));
        } else if let Some(run) = self.store.run(&digest, self.timeout()) {
            return Ok(Some(self.outcome(run, digest, &input.module)));
        } else if !may_run {
            return Ok(None);
        } else if let Some(fault) = self.fault(&input.module)? {
            return Ok(Some(Examination::SetAside(Status::Invalid, Some(fault))));
        }

        let tries = self.triage.settings.retries.unwrap_or(1);
        let Some(run) = self.run(&input, tries, job)? else {
            return Ok(Some(Examination::SetAside(
                Status::Skipped,
                Some("exit status 125".into()),
            )));
        };
        let record = RunRecord {
            run,
            provenance: Some(self.store.provenance(&self.runner.loaded())?),
            tries,
            rules: self.triage.validation.flags(),
        };
        self.store.save_run(&digest, &record)?;
        Ok(Some(self.outcome(record.run, digest, &input.module)))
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
        let subject = TestFile::binary(&input.contents);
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

    fn outcome(&self, run: Run, digest: Digest, module: &Module) -> Examination {
        let (status, detail) = match run {
            Run::Passed => (Status::Passed, None),
            Run::Unmatched if self.triage.failing_command.is_for_hangs() => {
                (Status::Passed, Some("it fails, but does not hang".into()))
            }
            Run::Unmatched => (Status::Passed, Some("it fails, but not as --match asks".into())),
            Run::TimedOut { seconds } => (Status::TimedOut, Some(format!("after {seconds} s"))),
            Run::Refused { reason } => (Status::Refused, Some(reason)),
            Run::Excluded { reason } => (Status::Excluded, Some(reason)),
            Run::Failed { signature } => {
                self.triage.failing_command.stacks.remember(&signature);
                return Examination::Failed(Failing {
                    digest,
                    signature: self.signatures.intern(signature),
                    instructions: module.instruction_count(),
                    marks: self.marks.intern(reflect::marks(module)),
                });
            }
        };
        Examination::SetAside(status, detail)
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
