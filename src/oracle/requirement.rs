//! `--require`: a command that must succeed on a candidate, whatever the test is.

use super::attempts::run_until_it_tells;
use super::command::CommandTemplate;
use super::mistakes;
use super::runner::{Runner, verdict_by_status};
use super::test_files::TestFiles;
use crate::error::AnyError;
use crate::formats::Format;
use crate::search::{Job, Verdict};

#[derive(Clone)]
pub struct RequiredCommand {
    command: CommandTemplate,
    /// With a timeout of its own, since it may be far slower than the test.
    runner: Runner,
    /// It does not read the text that the test gets.
    needs_binary: bool,
}

impl RequiredCommand {
    /// Fails if the input does not meet it.
    pub fn establish(
        command: &CommandTemplate,
        runner: &Runner,
        input: &TestFiles<'_>,
    ) -> Result<Self, AnyError> {
        let run_on =
            |subject: &TestFiles<'_>| run_until_it_tells(command, runner, subject, &Job::default());
        let mut run = run_on(input)?;
        let needs_binary = !run.succeeded() && input.format == Format::Assembly;
        if needs_binary {
            run = run_on(&TestFiles::binaries(input.case))?;
        }
        if !run.succeeded() {
            let problem = format!("the required command '{command}' {}", run.end);
            let remedy = "--require is for what holds of the input, and must go on holding";
            return Err(mistakes::not_interesting(&command.to_string(), &run, &problem, remedy));
        }

        let mut runner = runner.timed_after(&run);
        runner.note_loading(false);
        Ok(Self { command: command.clone(), runner, needs_binary })
    }

    pub fn judge(&self, subject: &TestFiles<'_>, job: &Job) -> Result<Verdict, AnyError> {
        let binaries = self.needs_binary.then(|| TestFiles::binaries(subject.case));
        let subject = binaries.as_ref().unwrap_or(subject);
        Ok(verdict_by_status(self.runner.run(&self.command, subject, job)?.end))
    }
}
