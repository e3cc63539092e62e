//! From what the user asked for to an oracle that has found the input interesting.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::attempts::Attempts;
use super::command::CommandTemplate;
use super::crash::{Failure, Probe, SameCrash, Specimen, Symptom, Thoroughness};
use super::differ::Differ;
use super::judge::{Kind, Oracle};
use super::requirement::Requirement;
use super::runner::{Runner, Subject};
use super::script;
use crate::error::AnyError;
use crate::formats::{Format, Input};
use crate::search::{Job, Settings};
use crate::sys::process::{Finished, Limits};

/// The test that the user asked for.
pub struct Recipe {
    pub test: TestRecipe,
    pub requirements: Vec<CommandTemplate>,
}

pub enum TestRecipe {
    /// The ways to read the user's words, the likeliest first.
    Script(Vec<CommandTemplate>),
    Failure(Arc<Probe>),
    Differ(Differ),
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

impl Recipe {
    pub fn commands(&self) -> impl Iterator<Item = &CommandTemplate> {
        let own = match &self.test {
            TestRecipe::Script(readings) => readings,
            TestRecipe::Failure(probe) => std::slice::from_ref(&probe.command),
            TestRecipe::Differ(differ) => &differ.0,
        };
        own.iter().chain(&self.requirements)
    }

    pub fn runner(&self, limits: Limits, jobs: usize) -> Runner {
        let mut runner = Runner::new(limits, jobs);
        runner.wants_backtraces = matches!(self.test, TestRecipe::Failure(_));
        runner
    }

    /// The same for two recipes only if they ask the same of a candidate.
    pub fn description(&self) -> String {
        let mut words = match &self.test {
            TestRecipe::Script(readings) => vec![format!("--test {}", readings[0])],
            TestRecipe::Failure(probe) if probe.is_for_hangs() => {
                vec![format!("--hang {}", probe.spelling())]
            }
            TestRecipe::Failure(probe) => {
                let pattern = probe.pattern().map(|pattern| format!("--match {pattern}"));
                [format!("--crash {}", probe.spelling())].into_iter().chain(pattern).collect()
            }
            TestRecipe::Differ(Differ([first, second])) => {
                vec![format!("--differ {first} {second}")]
            }
        };
        words.extend(self.requirements.iter().map(|command| format!("--require {command}")));
        words.join(" ")
    }

    /// Runs the test on the user's own bytes, and fails with the reason if they are not interesting.
    pub fn establish(
        &self,
        input: &Input,
        runner: &Runner,
        settings: &Settings,
        earlier: Option<&Learned>,
    ) -> Result<Established, AnyError> {
        let module = input.module.to_bytes();
        let mut learned = earlier.cloned().unwrap_or_default();
        let subject_for = |learned: &Learned| match learned.needs_binary {
            true => Subject::binary(&module),
            false => {
                Subject { module: &module, file: input.contents[..].into(), format: input.format }
            }
        };

        let mut attempts = Attempts::new(settings.retries).patient();
        let (kind, run) = match &self.test {
            TestRecipe::Script(readings) => {
                let (command, run) =
                    script::establish(readings, runner, &subject_for(&learned), &mut attempts)?;
                (Kind::Script(command), run)
            }
            TestRecipe::Differ(differ) => (
                Kind::Differ(differ.clone()),
                differ.establish(runner, &subject_for(&learned), &mut attempts)?,
            ),
            TestRecipe::Failure(probe) => {
                let mut run = first_failure(probe, runner, &subject_for(&learned), &mut attempts)?;
                let study = Study { probe, runner, input, settings };
                let failure = match learned.failure.take() {
                    Some(failure) => failure,
                    None => {
                        study.learn(&subject_for(&learned), &mut run, &mut learned.needs_binary)?
                    }
                };
                learned.failure = Some(failure.clone());
                (Kind::Failure(Box::new(SameCrash::new(probe.clone(), failure))), run)
            }
        };
        if earlier.is_none() {
            learned.has_missed_input = attempts.misses > 0;
        }

        let subject = subject_for(&learned);
        let establish = |command| Requirement::establish(command, runner, &subject);
        let requirements = self.requirements.iter().map(establish).collect::<Result<_, _>>()?;
        let oracle = Oracle::new(kind, requirements, runner.timed_after(&run), subject.format);
        Ok(Established { oracle, learned, runs: attempts.runs() })
    }
}

/// Runs the command until it fails, or the attempts are used up. Returns the last run.
pub fn run_until_failure(
    probe: &Probe,
    runner: &Runner,
    subject: &Subject<'_>,
    attempts: &mut Attempts,
    job: &Job,
) -> Result<Finished, AnyError> {
    loop {
        let run = runner.run(&probe.command, subject, job)?;
        let may_pass_by_chance =
            matches!(probe.symptom(&run), Symptom::Succeeded | Symptom::Unexpected);
        if !may_pass_by_chance || !attempts.allow_another(&run) {
            return Ok(run);
        }
    }
}

fn first_failure(
    probe: &Probe,
    runner: &Runner,
    subject: &Subject<'_>,
    attempts: &mut Attempts,
) -> Result<Finished, AnyError> {
    let run = run_until_failure(probe, runner, subject, attempts, &Job::default())?;
    match probe.symptom(&run) {
        Symptom::Failed(_) => Ok(run),
        _ => Err(probe.not_a_failure(&run)),
    }
}

/// Learns a failure, and makes sure that it is about the module and not about the file's format.
struct Study<'a> {
    probe: &'a Arc<Probe>,
    runner: &'a Runner,
    input: &'a Input,
    settings: &'a Settings,
}

impl Study<'_> {
    /// Where the command turns out to read only binaries, `run` becomes its run on one.
    fn learn(
        &self,
        subject: &Subject<'_>,
        run: &mut Finished,
        needs_binary: &mut bool,
    ) -> Result<Failure, AnyError> {
        let failure = self.learn_from(subject, run)?;
        if subject.format == Format::Binary
            || !self.probe.may_misread_text()
            || !self.fails_on_blank(subject, run, &failure)?
        {
            return Ok(failure);
        }

        let misreads = format!(
            "the command fails alike on a .{} file with nothing in it ({}), so it does not read this format",
            subject.format.extension(),
            failure.signature
        );
        if self.input.later_modules().next().is_some() {
            return Err(format!(
                "{misreads}; pick one shader with --shader, and it gets that as a binary"
            )
            .into());
        }

        let binary = Subject::binary(subject.module);
        let mut attempts = Attempts::new(self.settings.retries);
        *run = first_failure(self.probe, self.runner, &binary, &mut attempts)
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

    fn learn_from(&self, subject: &Subject<'_>, run: &Finished) -> Result<Failure, AnyError> {
        let specimen = Specimen { input: self.input, policy: &self.settings.policy, subject, run };
        self.probe.learn(specimen, self.runner, Thoroughness::WholeFailure, &Job::default())
    }

    fn fails_on_blank(
        &self,
        subject: &Subject<'_>,
        run: &Finished,
        failure: &Failure,
    ) -> Result<bool, AnyError> {
        let blank = Subject { file: subject.format.blanked(&subject.file).into(), ..*subject };
        self.probe.fails_alike(failure, &self.runner.timed_after(run), &blank)
    }
}
