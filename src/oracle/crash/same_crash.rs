//! The test that a command fails as it did on the input.

use std::sync::{Arc, Mutex};

use super::clues::{self, NearMiss};
use super::debugger::{FailedRun, Trace};
use super::failing_command::{FailingCommand, Symptom};
use super::failure::{Failure, Output, Relevant};
use super::learn::Detail;
use super::signature::{Signature, StackSource};
use crate::digest::Digest;
use crate::error::AnyError;
use crate::oracle::harness::WRONG_CODE;
use crate::oracle::runner::{Runner, verdict_without_bug};
use crate::oracle::test_files::TestFiles;
use crate::search::{Clue, Job, Verdict};
use crate::sync::lock;
use crate::sys::process::Finished;

pub struct SameCrash {
    pub failing_command: Arc<FailingCommand>,
    /// The input's.
    pub failure: Failure,
    /// The input's, less the lines that have proved needless since.
    signature: Mutex<Arc<Signature>>,
    /// The last file whose stack was right, so that confirming it needs no debugger.
    traced: Mutex<Option<Digest>>,
}

/// The result's failure beside the input's.
#[derive(Default)]
pub struct FailureComparison {
    /// `None` if the result did not fail again.
    pub run: Option<Finished>,
    pub stack: Vec<String>,
    pub differences: Vec<String>,
}

impl FailureComparison {
    /// For `--wrong-code`: the lines that say what is wrong.
    pub fn wrong_values(&self) -> Vec<String> {
        let stderr = self.run.as_ref().map(|run| run.stderr.text()).unwrap_or_default();
        let from_heading =
            stderr.lines().skip_while(|line| !line.starts_with(&format!("error: {WRONG_CODE}")));

        from_heading.skip(1).map_while(|line| line.strip_prefix("    ")).map(String::from).collect()
    }
}

impl SameCrash {
    pub fn new(failing_command: Arc<FailingCommand>, failure: Failure) -> Self {
        let signature = Mutex::new(Arc::new(failure.signature.clone()));
        Self { failing_command, failure, signature, traced: Mutex::default() }
    }

    pub fn signature(&self) -> Arc<Signature> {
        lock(&self.signature).clone()
    }

    /// The same failure, of the command with another line.
    pub fn with_line(&self, line: &str) -> Self {
        let signature = Mutex::new(self.signature());
        Self {
            signature,
            ..Self::new(self.failing_command.with_line(line).into(), self.failure.clone())
        }
    }

    /// The debugger sees only candidates that would otherwise be accepted.
    pub fn judge(&self, target: FailedRun<'_>) -> Result<Verdict, AnyError> {
        let verdict = self.judge_output(target.subject, target.failure);
        if verdict != Verdict::Interesting {
            return Ok(verdict);
        }

        let target = FailedRun { shortcut: self.failure.shortcut.as_ref(), ..target };
        Ok(if self.has_same_stack(target)? { verdict } else { Verdict::Boring })
    }

    /// The verdict as far as it can be told without a debugger.
    pub fn judge_output(&self, subject: &TestFiles<'_>, run: &Finished) -> Verdict {
        let signature = self.signature();
        let output = || Output::of(run, subject.case, &self.failure.background);
        let near_miss = |output: Output| {
            let miss = NearMiss::new(&signature.lines, &output.message.all, run.succeeded());
            miss.map_or(Verdict::Boring, |miss| Verdict::NearMiss(miss.into()))
        };

        match self.failing_command.symptom(run) {
            Symptom::Failed(end) if end == signature.end => {}
            Symptom::Succeeded if signature.lines.len() > 1 => return near_miss(output()),
            _ if self.failing_command.reported_hang(run).is_some() => return Verdict::TimedOut,
            _ => return verdict_without_bug(run.end),
        }
        let has_printed_stack = signature.stack_source == StackSource::Printed;
        if self.failure.relevant == Relevant::Nothing && !has_printed_stack {
            return Verdict::Interesting;
        }

        let output = output();
        let is_elsewhere = has_printed_stack && !signature.has_stacks(&output.stacks);
        if is_elsewhere || self.failure.is_contradicted_by(&output.message, &signature) {
            Verdict::Boring
        } else if signature.lines.iter().all(|line| line.is_among(&output.message.all)) {
            Verdict::Interesting
        } else {
            near_miss(output)
        }
    }

    fn has_same_stack(&self, target: FailedRun<'_>) -> Result<bool, AnyError> {
        const MOST_TRIES: u32 = 3;

        let signature = self.signature();
        if signature.stack_source != StackSource::Debugger {
            return Ok(true);
        }
        let file = Some(target.subject.digest()?);
        if *lock(&self.traced) == file {
            return Ok(true);
        }

        let Trace::Stacks(stacks) = self.failing_command.stacks.trace(target, MOST_TRIES)? else {
            return Ok(false);
        };
        let is_same = signature.has_stacks(&stacks);
        if is_same {
            *lock(&self.traced) = file;
        }
        Ok(is_same)
    }

    /// Drops the lines that the clues show to be needless, and says which.
    pub fn relax(&self, clues: &[Clue]) -> Option<String> {
        let mut signature = Signature::clone(&self.signature());
        let mut needless = clues::needless(&signature.lines, clues).into_iter();
        let (dropped, kept): (Vec<_>, Vec<_>) =
            signature.lines.iter().cloned().partition(|_| needless.next() == Some(true));
        if dropped.is_empty() {
            return None;
        }

        let listed: String = dropped.iter().map(|line| format!("\n    {line}")).collect();
        signature.set_lines(kept);
        signature.dropped_lines.extend(dropped);
        let reason = format!(
            "other runs print this too, so it is no part of the crash:{listed}\nsignature: {signature}"
        );
        *lock(&self.signature) = Arc::new(signature);
        Some(reason)
    }

    /// Runs the result up to so many times, until it fails.
    pub fn compare(
        &self,
        runner: &Runner,
        result: &TestFiles<'_>,
        tries: u32,
    ) -> Result<FailureComparison, AnyError> {
        let job = Job::default();
        for _ in 0..tries {
            let run = runner.run(&self.failing_command.command, result, &job)?;
            if !matches!(self.failing_command.symptom(&run), Symptom::Failed(_)) {
                continue;
            }

            let target = FailedRun {
                command: &self.failing_command.command,
                runner,
                subject: result,
                failure: &run,
                job: &job,
                shortcut: None,
            };
            let failure = self.failing_command.observe(
                target,
                &self.failure.background,
                Detail::WholeFailure,
            )?;
            let differences = self.failure.differences(&failure, &self.signature());
            return Ok(FailureComparison { run: Some(run), stack: failure.stack, differences });
        }

        let differences =
            vec![format!("it did not fail in {tries} last runs, so it could not be compared")];
        Ok(FailureComparison { differences, ..FailureComparison::default() })
    }
}
