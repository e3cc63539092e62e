//! Runs the command on every file that the store does not know yet.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, Once};
use std::time::Duration;
use std::{fs, thread};

use reducer_passes::ir::{Module, enumerant_needs};
use reducer_passes::{reflect, verify};
use serde::Serialize;
use walkdir::{DirEntry, WalkDir};

use super::store::{Digest, Run, Store};
use super::{Event, Triage};
use crate::crash::{Signature, Symptom};
use crate::files::is_same_file;
use crate::formats::{self, Format, LoadOptions};
use crate::oracle::interrupt::{self, Interrupted};
use crate::oracle::runner::Runner;
use crate::search::{Failure, Job};

pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

pub struct Finding {
    pub path: PathBuf,
    pub outcome: Outcome,
}

pub enum Outcome {
    Failed(Failing),
    SetAside(Status, Option<String>),
}

pub struct Failing {
    pub digest: Digest,
    pub signature: Signature,
    pub instructions: usize,
    pub marks: BTreeSet<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Failed,
    Flaky,
    TimedOut,
    Refused,
    Invalid,
    Unreadable,
    Passed,
}

impl Status {
    pub fn heading(self) -> &'static str {
        match self {
            Self::Failed => "fails",
            Self::Flaky => "does not fail again",
            Self::TimedOut => "timed out",
            Self::Refused => "not handed to the driver",
            Self::Invalid => "invalid",
            Self::Unreadable => "unreadable",
            Self::Passed => "does not fail",
        }
    }
}

impl Finding {
    pub fn failing(&self) -> Option<&Failing> {
        match &self.outcome {
            Outcome::Failed(failing) => Some(failing),
            Outcome::SetAside(..) => None,
        }
    }
}

/// Every file in order, and each folder that cannot be read. Hidden folders are left out.
pub fn list(folder: &Path, output: &Path) -> Result<Vec<PathBuf>, Failure> {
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

/// Leaves out the files of other shards.
pub fn examine_all(
    triage: &Triage<'_>,
    store: &Store,
    paths: Vec<PathBuf>,
) -> Result<Vec<Finding>, Failure> {
    let runner = Runner::new("spv", triage.timeout.or(Some(DEFAULT_TIMEOUT)));
    let scan = Scan { triage, store, runner, blind: Once::new() };
    let (next, has_failed) = (AtomicUsize::new(0), AtomicBool::new(false));
    let findings = Mutex::new(Vec::new());
    let work = |job: Job| -> Result<(), Failure> {
        while let Some(path) =
            paths.get(next.fetch_add(1, Relaxed)).filter(|_| !has_failed.load(Relaxed))
        {
            let outcome = scan.examine(path, &job).inspect_err(|_| has_failed.store(true, Relaxed));
            let Some(outcome) = outcome? else { continue };
            scan.announce(path, &outcome, next.load(Relaxed).min(paths.len()), paths.len());
            let finding = Finding { path: path.clone(), outcome };
            findings.lock().expect("pushing does not panic").push(finding);
        }
        Ok(())
    };
    thread::scope(|scope| {
        let start = |slot| scope.spawn(move || work(Job::in_slot(slot)));
        let workers: Vec<_> = (0..triage.settings.jobs).map(start).collect();
        workers.into_iter().try_for_each(|worker| worker.join().map_err(|_| "a job panicked")?)
    })?;
    let mut findings = findings.into_inner().expect("pushing does not panic");
    findings.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(findings)
}

struct Scan<'a> {
    triage: &'a Triage<'a>,
    store: &'a Store,
    runner: Runner,
    /// The warning that silent crashes cannot be told apart.
    blind: Once,
}

impl Scan<'_> {
    fn examine(&self, path: &Path, job: &Job) -> Result<Option<Outcome>, Failure> {
        let loaded = load(self.triage, path);
        if interrupt::signal().is_some() {
            return Err(Interrupted.into());
        }
        let module = match loaded {
            Ok(module) => module,
            Err(_) if self.triage.shard.is_some() => return Ok(None),
            Err(reason) => return Ok(Some(Outcome::SetAside(Status::Unreadable, Some(reason)))),
        };
        let bytes = module.to_bytes();
        let digest = Digest::of(&bytes);
        if self.triage.shard.is_some_and(|shard| !shard.takes(&digest)) {
            return Ok(None);
        }
        let run = match self.store.run(&digest).filter(|run| self.still_holds(run)) {
            Some(run) => run,
            None => {
                if let Some(fault) = self.fault(&module)? {
                    return Ok(Some(Outcome::SetAside(Status::Invalid, Some(fault))));
                }
                let run = self.run(&bytes, job)?;
                self.store.save_run(&digest, &run)?;
                run
            }
        };
        Ok(Some(outcome(run, digest, &module)))
    }

    fn timeout(&self) -> f64 {
        self.runner.timeout.unwrap_or_default().as_secs_f64()
    }

    fn still_holds(&self, run: &Run) -> bool {
        !matches!(run, Run::TimedOut { seconds } if *seconds < self.timeout())
    }

    /// Why the module is invalid, unless that is only what an old `spirv-val` cannot parse.
    fn fault(&self, module: &Module) -> Result<Option<String>, Failure> {
        let validation = self.triage.validation.choose(module)?;
        let is_too_new = |objection: &String| {
            is_parse_error(objection)
                && is_all_known(module)
                && validation
                    .rules
                    .is_some_and(|rules| verify::first_fault(module, rules).is_none())
        };
        Ok(validation.objection.clone().filter(|objection| !is_too_new(objection)))
    }

    fn run(&self, module: &[u8], job: &Job) -> Result<Run, Failure> {
        let probe = &self.triage.probe;
        let (symptom, run, _) =
            probe.examine(&self.runner, module, self.triage.settings.retries, job)?;
        Ok(match symptom {
            Symptom::Succeeded => Run::Passed,
            Symptom::Unmatched => Run::Unmatched,
            Symptom::TimedOut => Run::TimedOut { seconds: self.timeout() },
            Symptom::Refused(reason) => Run::Refused { reason },
            Symptom::Unusable => return Err(probe.not_a_crash(&symptom, &run).into()),
            Symptom::Failed { signature, silent } => {
                if silent && signature.frames.is_empty() {
                    self.blind
                        .call_once(|| (self.triage.tell)(Event::Warning(probe.why_no_stack())));
                }
                Run::Failed { signature }
            }
        })
    }

    fn announce(&self, path: &Path, outcome: &Outcome, done: usize, total: usize) {
        let verdict = match outcome {
            Outcome::Failed(failing) => failing.signature.to_string(),
            Outcome::SetAside(status, _) => status.heading().into(),
        };
        (self.triage.tell)(Event::Examined { path, verdict: &verdict, done, total });
    }
}

fn outcome(run: Run, digest: Digest, module: &Module) -> Outcome {
    let (status, detail) = match run {
        Run::Passed => (Status::Passed, None),
        Run::Unmatched => (Status::Passed, Some("it fails, but not as --match asks".into())),
        Run::TimedOut { seconds } => (Status::TimedOut, Some(format!("after {seconds} s"))),
        Run::Refused { reason } => (Status::Refused, Some(reason)),
        Run::Failed { signature } => {
            let (instructions, marks) = (module.instruction_count(), reflect::marks(module));
            return Outcome::Failed(Failing { digest, signature, instructions, marks });
        }
    };
    Outcome::SetAside(status, detail)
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
