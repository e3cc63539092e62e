//! What a triage is asked to do, and what it tells along the way.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use reducer_passes::passes::PASSES;

use super::shard::Shard;
use crate::case::given::{Slot, Source};
use crate::case::passes::CASE_PASSES;
use crate::course::Goals;
use crate::digest::Digest;
use crate::formats::Translator;
use crate::oracle::crash::{FailingCommand, Signature};
use crate::oracle::{Runner, TestSpec};
use crate::report::{Conclusion, Size};
use crate::search::{Outcome, Settings};
use crate::sys::files::with_suffix;
use crate::sys::process::Limits;
use crate::validation::ValidationRequest;

/// For an input, since there is no earlier run to go by.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

pub struct Triage<'a> {
    pub folder: &'a Path,
    pub output: &'a Path,
    pub shard: Option<Shard>,
    /// The same as in `spec`.
    pub failing_command: Arc<FailingCommand>,
    pub spec: TestSpec,
    pub limits: Limits,
    pub settings: Settings,
    pub goals: Goals,
    pub validation: ValidationRequest,
    pub may_read_outside: bool,
    /// For each module, by its own layout.
    pub data: &'a [(Slot, Source)],
    pub subgroup_size: Option<u32>,
    pub translator: Translator,
    pub tell: &'a (dyn Fn(TriageEvent<'_>) + Sync),
}

pub enum TriageEvent<'a> {
    Examined { path: &'a Path, verdict: &'a str, done: usize, total: usize },
    Grouped { files: usize, failures: usize, signatures: usize },
    Reducing { path: &'a Path, signature: &'a Signature },
    Shrunk { size: Size, tests: u64 },
    Reduced { before: usize, outcome: &'a Outcome, tests: u64, differences: &'a [String] },
    Note(&'a str),
    Warning(&'a str),
}

impl Triage<'_> {
    /// For the runs on an input.
    pub fn runner(&self) -> Runner {
        let mut runner = self.spec.runner(self.limits, self.settings.jobs);
        runner.limit_first_runs(DEFAULT_TIMEOUT);
        runner.note_loading(true);
        runner
    }

    /// With `--anonymise`, what must not be sent with OUTDIR goes here.
    pub fn private_folder(&self) -> Option<PathBuf> {
        self.goals.anonymises.then(|| self.beside_output())
    }

    pub fn beside_output(&self) -> PathBuf {
        let named = self.output.file_name().map(|_| self.output.components().collect());
        let output: PathBuf = named.or_else(|| self.output.canonicalize().ok()).unwrap_or_default();
        with_suffix(&output, ".private")
    }

    pub fn has_data(&self) -> bool {
        !self.data.is_empty() || self.subgroup_size.is_some()
    }

    /// What decides whether a module counts as failing. A record with another does not hold.
    pub fn question(&self) -> String {
        let memory = self.limits.memory.map(|bytes| format!(" --memory-limit {bytes}"));
        let finds_hangs = self.failing_command.is_for_hangs() || self.spec.driver().is_some();
        let hang = self.limits.time.filter(|_| finds_hangs);
        let hang = hang.map(|time| format!(" --timeout {}", time.as_secs_f64()));
        let given = format!("{:?}", (self.data, self.subgroup_size));
        let data = self.has_data().then(|| format!(" --data {}", Digest::of(given.as_bytes())));
        [Some(self.spec.description()), memory, hang, data].into_iter().flatten().collect()
    }

    /// The flags that limit what a result may be. A result made under others is no start for this run.
    pub fn constraints(&self) -> String {
        let policy = &self.settings.policy;
        let switches =
            [("--keep-defined", policy.keep_defined), ("--keep-interface", policy.keep_interface)];
        let mut flags: Vec<_> =
            switches.iter().filter(|(_, is_on)| *is_on).map(|(flag, _)| flag.to_string()).collect();
        flags.extend(policy.target_function.map(|id| format!("--target-function {id}")));
        flags.extend(self.validation.flags());
        flags.join(" ")
    }

    /// This run's value of the limit that causes such an ending; times are in seconds.
    pub fn limit_behind(&self, ending: Conclusion) -> Option<f64> {
        match ending {
            // A smaller target lets a search go further.
            Conclusion::TargetSize => self.settings.target_size.map(|size| -(size as f64)),
            Conclusion::StepLimit => self.settings.step_limit.map(|steps| steps as f64),
            Conclusion::TimeLimit => self.settings.time_limit.map(|time| time.as_secs_f64()),
            Conclusion::Inconclusive => self.limits.time.map(|time| time.as_secs_f64()),
            _ => None,
        }
    }

    /// The flags that decide how far a search gets, apart from its limits.
    pub fn effort(&self) -> String {
        let Settings { passes, case_passes, retries, confirm, seed, .. } = &self.settings;
        let mut flags = vec![format!("--confirm {confirm} --seed {seed}")];
        flags.extend(retries.map(|retries| format!("--retries {retries}")));
        flags.extend(self.goals.reduces_flags.then(|| "--reduce-flags".into()));
        if passes.len() + case_passes.len() < PASSES.len() + CASE_PASSES.len() {
            let names: Vec<_> = passes
                .iter()
                .map(|pass| pass.name)
                .chain(case_passes.iter().map(|pass| pass.name))
                .collect();
            flags.push(format!("--passes {}", names.join(",")));
        }
        flags.join(" ")
    }
}
