//! A test that is ready to judge candidates.

use std::ffi::OsString;
use std::sync::Arc;
use std::time::Duration;

use super::command::CommandTemplate;
use super::crash::{FailedRun, FailureComparison, OtherBugs, SameCrash, Signature};
use super::differ::Differ;
use super::harness::{Harness, Quarry};
use super::requirement::RequiredCommand;
use super::runner::{Runner, verdict_by_status};
use super::test_files::TestFiles;
use crate::case::Case;
use crate::error::AnyError;
use crate::formats::script::Spelling;
use crate::formats::{Format, Input};
use crate::search::{Job, Settings, Verdict};
use crate::sys::process::{End, Finished};
use crate::sys::scratch::Scratch;
use crate::vulkan::EXPECTATION_FAILED;

#[derive(Clone)]
pub struct Oracle {
    kind: TestKind,
    requirements: Vec<RequiredCommand>,
    runner: Runner,
    /// The commands get binaries, although the input is text.
    pub needs_binary: bool,
    pub other_bugs: Option<Arc<OtherBugs>>,
    /// Its command is no longer the one that the user gave.
    pub is_shortened: bool,
}

#[derive(Clone)]
pub(super) enum TestKind {
    Script(CommandTemplate),
    Failure(Arc<SameCrash>),
    Differ(Differ),
}

impl Oracle {
    pub(super) fn new(
        kind: TestKind,
        requirements: Vec<RequiredCommand>,
        mut runner: Runner,
        needs_binary: bool,
    ) -> Self {
        runner.note_loading(false);
        Self { kind, requirements, runner, needs_binary, other_bugs: None, is_shortened: false }
    }

    /// `None` if the input's format cannot hold the case.
    fn files<'a>(
        &self,
        input: &Input,
        case: &'a Case,
        job: &Job,
    ) -> Result<Option<TestFiles<'a>>, AnyError> {
        let format = if self.needs_binary { Format::Binary } else { input.format };
        // That spares two processes for each module. Rechecks get what the user will.
        let is_ours_alone = self.harness().is_some() && self.requirements.is_empty();
        let spelling =
            if is_ours_alone && job.is_for_candidate { Spelling::Hex } else { Spelling::Assembly };
        Ok(TestFiles::new(input, case, format, spelling)?.ok())
    }

    /// Judges a case in the place of the input's.
    pub fn judge(&self, input: &Input, case: &Case, job: &Job) -> Result<Verdict, AnyError> {
        let Some(subject) = self.files(input, case, job)? else { return Ok(Verdict::Boring) };
        let (runner, subject) = (&self.runner, &subject);
        let of =
            |command, failure| FailedRun { command, runner, subject, failure, job, shortcut: None };
        let other_bugs = self.other_bugs.as_ref().filter(|_| job.is_for_candidate);

        let runs = match &self.kind {
            TestKind::Differ(test) => test.run(runner, subject, job)?,
            _ => vec![runner.run(self.commands()[0], subject, job)?],
        };
        let last = of(self.commands()[runs.len() - 1], &runs[runs.len() - 1]);
        let mut verdict = match &self.kind {
            TestKind::Script(_) => verdict_by_status(last.failure.end),
            TestKind::Failure(test) => test.judge(last)?,
            TestKind::Differ(_) => Differ::judge(&runs),
        };

        if let Some(other_bugs) =
            other_bugs.filter(|_| !matches!(verdict, Verdict::Interesting | Verdict::NearMiss(_)))
        {
            other_bugs.consider(input, last, self.same_crash())?;
        }
        for requirement in &self.requirements {
            if verdict == Verdict::Interesting {
                verdict = requirement.judge(subject, job)?;
            }
        }
        Ok(verdict)
    }

    /// Two for `--differ`, and otherwise one.
    pub fn commands(&self) -> Vec<&CommandTemplate> {
        match &self.kind {
            TestKind::Script(command) => vec![command],
            TestKind::Failure(test) => vec![&test.failing_command.command],
            TestKind::Differ(Differ(both)) => both.iter().collect(),
        }
    }

    /// The same test, with another line of the user's in one of its commands.
    pub fn with_line(&self, command: usize, line: &str) -> Self {
        let kind = match self.kind.clone() {
            TestKind::Script(script) => TestKind::Script(script.with_line(line)),
            TestKind::Failure(test) => TestKind::Failure(test.with_line(line).into()),
            TestKind::Differ(Differ(mut both)) => {
                both[command] = both[command].with_line(line);
                TestKind::Differ(Differ(both))
            }
        };
        Self { kind, is_shortened: true, ..self.clone() }
    }

    /// For a test that compares outputs, those of this case. Two commands may differ for many a reason.
    pub fn outputs(&self, input: &Input, case: &Case) -> Result<Option<Vec<String>>, AnyError> {
        let job = Job::default();
        let Some(subject) = self.files(input, case, &job)? else { return Ok(None) };

        Ok(match &self.kind {
            TestKind::Differ(test) => {
                let runs = test.run(&self.runner, &subject, &job)?;
                Some(runs.iter().map(|run| Scratch::without_names(&run.stdout.text())).collect())
            }
            _ if self.seeks_wrong_code() => {
                let run = Some(self.runner.run(self.commands()[0], &subject, &job)?);
                Some(FailureComparison { run, ..FailureComparison::default() }.wrong_values())
            }
            _ => None,
        })
    }

    /// The test, as the user would type it.
    pub fn command(&self) -> String {
        match &self.kind {
            TestKind::Script(command) => command.to_string(),
            TestKind::Failure(test) => test.failing_command.spelling(),
            TestKind::Differ(Differ([first, second])) => format!("{first}\n{second}"),
        }
    }

    /// For a test that learns how the input fails.
    pub fn signature(&self) -> Option<Signature> {
        let test = self.same_crash().filter(|test| !test.failing_command.is_for_hangs())?;
        Some(Signature::clone(&test.signature()))
    }

    pub fn timeout(&self) -> Option<Duration> {
        self.runner.limits.time
    }

    pub fn seeks_wrong_code(&self) -> bool {
        self.harness().is_some_and(Harness::seeks_wrong_code)
    }

    /// For `--vulkan` and `--through`.
    pub fn harness(&self) -> Option<&Harness> {
        self.same_crash()?.failing_command.harness()
    }

    /// The settings, less the edits that could make this failure without the bug.
    pub fn restrict(&self, mut settings: Settings) -> Settings {
        settings.keeps_specialization = self.harness().is_none();
        let Some(test) = self.same_crash().filter(|_| self.harness().is_some()) else {
            return settings;
        };

        let signature = test.signature();
        let is_wrong_result = signature.is_wrong_result();
        settings.keeps_results =
            is_wrong_result && !self.seeks_wrong_code() && self.requirements.is_empty();
        settings.keeps_loops_finite = signature.is_hang_in_a_command();
        settings.policy.keep_defined |= is_wrong_result || signature.is_in_running_shader();
        settings
    }

    /// The device, the driver and the features in use, for `--vulkan`.
    pub fn describe(
        &self,
        input: &Input,
        case: &Case,
    ) -> Result<Option<serde_json::Value>, AnyError> {
        if !self.harness().is_some_and(Harness::uses_driver) {
            return Ok(None);
        }

        let run = self.run_harness_with("--describe".into(), input, case)?;
        Ok(run.and_then(|run| serde_json::from_str(&run.stdout.text()).ok()))
    }

    /// For `--wrong-code`: a PNG file of the right picture beside the wrong one, if the case draws.
    pub fn picture(&self, input: &Input, case: &Case) -> Result<Option<Vec<u8>>, AnyError> {
        if !self.seeks_wrong_code() {
            return Ok(None);
        }

        let scratch = Scratch::new()?;
        let path = scratch.path().join("picture.png");
        let mut flag = OsString::from("--picture=");
        flag.push(&path);

        self.run_harness_with(flag, input, case)?;
        Ok(std::fs::read(path).ok())
    }

    /// Whether the driver fails an expectation of this script, as Amber would find.
    pub fn fails_expectations(&self, script: &Input) -> Result<bool, AnyError> {
        let Some(harness) = self.harness() else { return Ok(false) };
        let plain =
            CommandTemplate::Harness(Harness { quarry: Quarry::DriverFailure, ..harness.clone() });
        let run = self.runner.run(&plain, &TestFiles::of_input(script)?, &Job::default())?;

        Ok(run.end == End::Exited(EXPECTATION_FAILED.into()))
    }

    fn run_harness_with(
        &self,
        flag: OsString,
        input: &Input,
        case: &Case,
    ) -> Result<Option<Finished>, AnyError> {
        let job = Job::default();
        let Some((harness, files)) = self.harness().zip(self.files(input, case, &job)?) else {
            return Ok(None);
        };

        let mut words = harness.words_for(case, &job);
        words.insert(2, flag);
        self.runner.run(&CommandTemplate::Program(words), &files, &job).map(Some)
    }

    /// For a test that keeps a failure.
    pub fn same_crash(&self) -> Option<&SameCrash> {
        match &self.kind {
            TestKind::Failure(test) => Some(test),
            _ => None,
        }
    }

    /// For a test that keeps a failure: the result's whole failure, beside the input's.
    pub fn compare(
        &self,
        input: &Input,
        result: &Case,
        tries: u32,
    ) -> Result<Option<FailureComparison>, AnyError> {
        let Some(test) = self.same_crash() else { return Ok(None) };
        let Some(subject) = self.files(input, result, &Job::default())? else { return Ok(None) };
        test.compare(&self.runner, &subject, tries).map(Some)
    }
}
