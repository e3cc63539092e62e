//! `--crash`: the command fails as it did on the input.

use std::sync::{Arc, Mutex, PoisonError};

use super::{Probe, Signature, Symptom, explain};
use crate::oracle::mistakes;
use crate::oracle::process::Finished;
use crate::oracle::runner::Runner;
use crate::search::{Failure, Job, Settings, Test, Verdict};
use crate::vulkan;

pub struct SameCrash {
    probe: Arc<Probe>,
    pub runner: Runner,
    pub signature: Signature,
    /// The last module whose stack was right, so that confirming it needs no debugger.
    traced: Mutex<Vec<u8>>,
}

impl SameCrash {
    pub fn new(probe: Arc<Probe>, runner: Runner, signature: Signature) -> Self {
        Self { probe, runner, signature, traced: Mutex::default() }
    }

    /// Learns the signature from the input. Also returns the number of runs, and whether silent
    /// crashes will pass for one another.
    pub fn establish(
        probe: Probe,
        mut runner: Runner,
        input: &[u8],
        settings: &Settings,
    ) -> Result<(Self, u64, bool), Failure> {
        match probe.examine(&runner, input, settings.retries, &Job::default())? {
            (Symptom::Failed { signature, silent }, run, runs) => {
                runner.derive_timeout(run.elapsed, settings.jobs);
                let is_blind = silent && signature.frames.is_empty();
                Ok((Self::new(probe.into(), runner, signature), runs, is_blind))
            }
            (symptom, run, _) => Err(probe.not_a_crash(&symptom, &run).into()),
        }
    }

    /// Whether the run showed this failure, as far as can be told without a debugger.
    pub fn resembles(&self, symptom: &Symptom) -> bool {
        matches!(symptom, Symptom::Failed { signature, .. }
            if signature.end == self.signature.end && signature.message == self.signature.message)
    }

    fn has_same_stack(&self, module: &[u8], crash: &Finished, job: &Job) -> Result<bool, Failure> {
        let traced = || self.traced.lock().unwrap_or_else(PoisonError::into_inner);
        if self.signature.frames.is_empty() || *traced() == module {
            return Ok(true);
        }
        let is_same = self.probe.frames(&self.runner, module, crash, job)? == self.signature.frames;
        if is_same {
            *traced() = module.to_vec();
        }
        Ok(is_same)
    }
}

impl Test for SameCrash {
    /// The debugger sees only candidates that would otherwise be accepted.
    fn run(&self, module: &[u8], job: &Job) -> Result<Verdict, Failure> {
        let (symptom, run) = self.probe.glance(&self.runner, module, job)?;
        Ok(match symptom {
            Symptom::TimedOut => Verdict::TimedOut,
            _ if self.resembles(&symptom) && self.has_same_stack(module, &run, job)? => {
                Verdict::Interesting
            }
            _ => Verdict::Boring,
        })
    }
}

impl Probe {
    /// Why this run is no start for a reduction.
    pub fn not_a_crash(&self, symptom: &Symptom, run: &Finished) -> String {
        let flaky = "if it fails only now and then, add --retries N";
        let ended = format!("the command {}", run.end);
        let (problem, remedy) = match symptom {
            Symptom::Refused(reason) => return format!("{}: {reason}", vulkan::REFUSAL),
            Symptom::Unusable if self.is_driver => {
                return format!("the driver cannot be reached:\n{}", run.excerpt());
            }
            Symptom::Unusable => {
                let remedy = mistakes::diagnose(&self.command.to_string(), run).unwrap_or_default();
                return format!("the command cannot be run:\n{}\nhint: {remedy}", run.excerpt());
            }
            Symptom::Succeeded if self.is_driver => ("the driver accepts the module".into(), flaky),
            Symptom::Succeeded => ("the command succeeds on it".into(), flaky),
            Symptom::Unmatched => (
                format!("{ended}, but its output does not match"),
                "correct --match, or leave it out",
            ),
            _ => (ended, flaky),
        };
        explain(&self.command, run, &problem, remedy)
    }
}
