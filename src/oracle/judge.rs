//! A test that is ready to judge candidates.

use std::time::Duration;

use super::command::CommandTemplate;
use super::crash::{FailureComparison, SameCrash};
use super::differ::Differ;
use super::requirement::RequiredCommand;
use super::runner::{Runner, TestFile, verdict_by_status};
use crate::error::AnyError;
use crate::formats::{Format, Input};
use crate::search::{Job, Verdict};

pub struct Oracle {
    kind: TestKind,
    requirements: Vec<RequiredCommand>,
    runner: Runner,
    /// Of the files that the commands get.
    pub format: Format,
}

pub(super) enum TestKind {
    Script(CommandTemplate),
    Failure(Box<SameCrash>),
    Differ(Differ),
}

impl Oracle {
    pub(super) fn new(
        kind: TestKind,
        requirements: Vec<RequiredCommand>,
        mut runner: Runner,
        format: Format,
    ) -> Self {
        runner.note_loading(false);
        Self { kind, requirements, runner, format }
    }

    /// Judges a module in the place of the input's.
    pub fn judge(&self, input: &Input, module: &[u8], job: &Job) -> Result<Verdict, AnyError> {
        let Some(subject) = TestFile::new(input, module, self.format)? else {
            return Ok(Verdict::Boring);
        };
        let mut verdict = match &self.kind {
            TestKind::Script(command) => {
                verdict_by_status(self.runner.run(command, &subject, job)?.end)
            }
            TestKind::Failure(test) => test.judge(&self.runner, &subject, job)?,
            TestKind::Differ(test) => test.judge(&self.runner, &subject, job)?,
        };
        for requirement in &self.requirements {
            if verdict == Verdict::Interesting {
                verdict = requirement.judge(&subject, job)?;
            }
        }
        Ok(verdict)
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
    pub fn signature(&self) -> Option<String> {
        let test = self.same_crash().filter(|test| !test.failing_command.is_for_hangs())?;
        Some(test.signature().to_string())
    }

    pub fn timeout(&self) -> Option<Duration> {
        self.runner.limits.time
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
        result: &[u8],
        tries: u32,
    ) -> Result<Option<FailureComparison>, AnyError> {
        let Some(test) = self.same_crash() else { return Ok(None) };
        let Some(subject) = TestFile::new(input, result, self.format)? else { return Ok(None) };
        test.compare(&self.runner, &subject, tries).map(Some)
    }
}
