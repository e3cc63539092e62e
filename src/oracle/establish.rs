//! From what the user asked for to an oracle that has found the input interesting.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::attempts::Attempts;
use super::command::CommandTemplate;
use super::crash::{Detail, FailedInput, FailingCommand, Failure, SameCrash, Symptom};
use super::differ::Differ;
use super::judge::{Oracle, TestKind};
use super::mistakes::UnreadFormat;
use super::requirement::RequiredCommand;
use super::runner::Runner;
use super::script;
use super::test_files::TestFiles;
use crate::error::AnyError;
use crate::formats::Input;
use crate::search::{Job, Settings};
use crate::sys::process::{Finished, Limits};

/// The test that the user asked for.
pub struct TestSpec {
    pub test: TestCommand,
    pub requirements: Vec<CommandTemplate>,
}

pub enum TestCommand {
    /// The ways to read the user's words, the likeliest first.
    Script(Vec<CommandTemplate>),
    Failure(Arc<FailingCommand>),
    Differ(Box<Differ>),
}

/// What it took several runs to find out, and a resumed run takes over.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Learned {
    pub failure: Option<Failure>,
    /// The command gets binaries, although the input is text.
    pub needs_binary: bool,
    /// The first run did not show the bug.
    pub has_missed_input: bool,
}

pub struct Established {
    pub oracle: Oracle,
    pub learned: Learned,
    /// Of the test, on the input.
    pub runs: u64,
}

impl TestSpec {
    pub fn commands(&self) -> impl Iterator<Item = &CommandTemplate> {
        let own = match &self.test {
            TestCommand::Script(readings) => readings,
            TestCommand::Failure(failing_command) => std::slice::from_ref(&failing_command.command),
            TestCommand::Differ(differ) => &differ.0,
        };
        own.iter().chain(&self.requirements)
    }

    /// For `--vulkan` and `--through`.
    pub fn driver(&self) -> Option<&FailingCommand> {
        match &self.test {
            TestCommand::Failure(command) => command.harness().map(|_| &**command),
            _ => None,
        }
    }

    pub fn runner(&self, limits: Limits, jobs: usize) -> Runner {
        let mut runner = Runner::new(limits, jobs);
        runner.wants_backtraces = matches!(self.test, TestCommand::Failure(_));

        // Our harness applies the user's timeout itself, to each pipeline and command.
        let harness = self.driver().and_then(FailingCommand::harness);
        if let Some(harness) = harness.filter(|harness| harness.uses_driver()) {
            let patience = harness.longest_wait() * 2 + Duration::from_secs(2);
            runner.least_first_timeout = patience;
            runner.least_timeout = runner.limits.time.take().map_or(Duration::ZERO, |_| patience);
        }
        runner
    }

    /// The same for two tests only if they ask the same of a candidate.
    pub fn description(&self) -> String {
        let mut words = match &self.test {
            TestCommand::Script(readings) => vec![format!("--test {}", readings[0])],
            TestCommand::Failure(failing_command) if failing_command.is_for_hangs() => {
                vec![format!("--hang {}", failing_command.spelling())]
            }
            TestCommand::Failure(failing_command) => {
                let pattern = failing_command.pattern().map(|pattern| format!("--match {pattern}"));
                [format!("--crash {}", failing_command.spelling())]
                    .into_iter()
                    .chain(pattern)
                    .collect()
            }
            TestCommand::Differ(differ) => {
                let [first, second] = &differ.0;
                vec![format!("--differ {first} {second}")]
            }
        };
        words.extend(self.requirements.iter().map(|command| format!("--require {command}")));
        words.join(" ")
    }

    /// Runs the test on the input, and fails with the reason if that is not interesting.
    pub fn establish(
        &self,
        input: &Input,
        runner: &Runner,
        settings: &Settings,
        earlier: Option<&Learned>,
    ) -> Result<Established, AnyError> {
        let mut learned = earlier.cloned().unwrap_or_default();
        let as_given = TestFiles::of_input(input)?;
        let file_for = |learned: &Learned| match learned.needs_binary {
            true => TestFiles::binaries(&input.case),
            false => as_given.clone(),
        };

        let mut attempts = Attempts::new(settings.retries).patient();
        let (kind, run) = match &self.test {
            TestCommand::Script(readings) => {
                let (command, run) =
                    script::establish(readings, runner, &file_for(&learned), &mut attempts)?;
                (TestKind::Script(command), run)
            }
            TestCommand::Differ(differ) => (
                TestKind::Differ(Differ::clone(differ)),
                differ.establish(runner, &file_for(&learned), &mut attempts)?,
            ),
            TestCommand::Failure(failing_command) => {
                let mut run =
                    first_failure(failing_command, runner, &file_for(&learned), &mut attempts)?;
                let learner = FailureLearner { failing_command, runner, input, settings };
                let failure = match learned.failure.take() {
                    Some(failure) => failure,
                    None => {
                        learner.learn(&file_for(&learned), &mut run, &mut learned.needs_binary)?
                    }
                };
                learned.failure = Some(failure.clone());
                (TestKind::Failure(Arc::new(SameCrash::new(failing_command.clone(), failure))), run)
            }
        };
        if earlier.is_none() {
            learned.has_missed_input = attempts.misses > 0;
        }

        let subject = file_for(&learned);
        let establish = |command| RequiredCommand::establish(command, runner, &subject);
        let requirements = self.requirements.iter().map(establish).collect::<Result<_, _>>()?;
        let oracle =
            Oracle::new(kind, requirements, runner.timed_after(&run), learned.needs_binary);
        Ok(Established { oracle, learned, runs: attempts.runs() })
    }
}

/// Runs the command until it fails, or the attempts are used up. Returns the last run.
pub fn run_until_failure(
    failing_command: &FailingCommand,
    runner: &Runner,
    subject: &TestFiles<'_>,
    attempts: &mut Attempts,
    job: &Job,
) -> Result<Finished, AnyError> {
    loop {
        let run = runner.run(&failing_command.command, subject, job)?;
        let may_pass_by_chance =
            matches!(failing_command.symptom(&run), Symptom::Succeeded | Symptom::Unexpected);
        if !may_pass_by_chance || !attempts.allow_another(&run) {
            return Ok(run);
        }
    }
}

fn first_failure(
    failing_command: &FailingCommand,
    runner: &Runner,
    subject: &TestFiles<'_>,
    attempts: &mut Attempts,
) -> Result<Finished, AnyError> {
    let run = run_until_failure(failing_command, runner, subject, attempts, &Job::default())?;
    match failing_command.symptom(&run) {
        Symptom::Failed(_) => Ok(run),
        _ => Err(failing_command.not_a_failure(&run)),
    }
}

/// Learns a failure, and makes sure that it is about the module and not about the file's format.
struct FailureLearner<'a> {
    failing_command: &'a Arc<FailingCommand>,
    runner: &'a Runner,
    input: &'a Input,
    settings: &'a Settings,
}

impl FailureLearner<'_> {
    /// Where the command turns out to read only binaries, `run` becomes its run on one.
    fn learn(
        &self,
        subject: &TestFiles<'_>,
        run: &mut Finished,
        needs_binary: &mut bool,
    ) -> Result<Failure, AnyError> {
        let failure = self.learn_from(subject, run)?;
        if !subject.format.is_text()
            || !self.failing_command.may_misread_text()
            || !self.fails_on_blank(subject, run, &failure)?
        {
            return Ok(failure);
        }

        let misreads = format!(
            "the command fails alike on a .{} file with nothing in it ({}), so it does not read this format",
            subject.format.extension(),
            failure.signature
        );
        let is_one_module = self.input.case.lone_module().is_some();
        if !subject.format.is_module() && !is_one_module {
            return Err(UnreadFormat(misreads).into());
        }

        let binary = TestFiles::binaries(subject.case);
        let mut attempts = Attempts::new(self.settings.retries);
        *run = first_failure(self.failing_command, self.runner, &binary, &mut attempts)
            .map_err(|error| format!("{misreads}. Given a binary instead, {error}"))?;
        let failure = self.learn_from(&binary, run)?;
        if self.fails_on_blank(&binary, run, &failure)? {
            return Err(format!(
                "{misreads}. Its failure on a binary does not depend on the module either"
            )
            .into());
        }
        *needs_binary = true;
        Ok(failure)
    }

    fn learn_from(&self, subject: &TestFiles<'_>, run: &Finished) -> Result<Failure, AnyError> {
        let failed_input =
            FailedInput { input: self.input, policy: &self.settings.policy, subject, run };
        self.failing_command.learn(failed_input, self.runner, Detail::WholeFailure, &Job::default())
    }

    fn fails_on_blank(
        &self,
        subject: &TestFiles<'_>,
        run: &Finished,
        failure: &Failure,
    ) -> Result<bool, AnyError> {
        let blank = subject.blanked()?;
        self.failing_command.fails_alike(failure, &self.runner.timed_after(run), &blank)
    }
}
