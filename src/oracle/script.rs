//! The user's own test: a command that exits 0 while the candidate is interesting.

use super::command::CommandTemplate;
use super::mistakes;
use super::process::{End, Finished};
use super::runner::Runner;
use crate::search::{Failure, Job, Settings, Test, Verdict};

pub struct ScriptTest {
    command: CommandTemplate,
    pub runner: Runner,
}

impl ScriptTest {
    /// Runs the command on the input, which must be interesting. Also returns the number of runs.
    pub fn establish(
        command: CommandTemplate,
        mut runner: Runner,
        input: &[u8],
        settings: &Settings,
    ) -> Result<(Self, u64), Failure> {
        let mut runs = 0;
        loop {
            let run = runner.run(&command, input, &Job::default())?;
            runs += 1;
            if run.succeeded() {
                runner.derive_timeout(run.elapsed, settings.jobs);
                return Ok((Self { command, runner }, runs));
            } else if runs >= settings.retries.into() {
                return Err(not_interesting(&command, &run).into());
            }
        }
    }
}

impl Test for ScriptTest {
    fn run(&self, candidate: &[u8], job: &Job) -> Result<Verdict, Failure> {
        Ok(match self.runner.run(&self.command, candidate, job)?.end {
            End::Exited(0) => Verdict::Interesting,
            End::TimedOut => Verdict::TimedOut,
            _ => Verdict::Boring,
        })
    }
}

fn not_interesting(command: &CommandTemplate, run: &Finished) -> String {
    let output = match run.excerpt() {
        excerpt if excerpt.is_empty() => ", and printed nothing".into(),
        excerpt => format!(". Its output ends:\n{excerpt}"),
    };
    let hint = mistakes::diagnose(&command.to_string(), run).unwrap_or_else(|| {
        "a test must exit 0 while the bug shows. If yours is the wrong way round, invert it, as in \
         --test '! COMMAND {}'. If it is the command that crashes, use --crash in place of --test. \
         If the bug shows only now and then, add --retries N"
            .into()
    });
    format!("the input is not interesting: the test {}{output}\nhint: {hint}", run.end)
}
