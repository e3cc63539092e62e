//! `--differ`: two commands succeed, and print different things.

use super::attempts::Attempts;
use super::command::CommandTemplate;
use super::mistakes::not_interesting;
use super::runner::{Runner, verdict_without_bug};
use super::test_files::TestFiles;
use crate::error::AnyError;
use crate::search::{Job, Verdict};
use crate::sys::process::Finished;
use crate::sys::scratch::Scratch;

#[derive(Clone)]
pub struct Differ(pub [CommandTemplate; 2]);

impl Differ {
    /// Returns the slower of the two runs that differed.
    pub fn establish(
        &self,
        runner: &Runner,
        input: &TestFiles<'_>,
        attempts: &mut Attempts,
    ) -> Result<Finished, AnyError> {
        let [first, second] = &self.0;
        let sequence = [first, second, first];
        let refuse = |command: &CommandTemplate, run, problem: &str, remedy| {
            Err(not_interesting(&command.to_string(), &run, problem, remedy))
        };

        loop {
            let mut runs = run_in_turn(&sequence, runner, input, &Job::default())?;
            let last = runs.pop().expect("the first command always runs");
            if attempts.waits_out(&last) {
                continue;
            } else if !last.succeeded() {
                let command = sequence[runs.len()];
                let problem = format!("'{command}' {}", last.end);
                return refuse(
                    command,
                    last,
                    &problem,
                    "both commands must succeed; to reduce a failure, use --crash",
                );
            } else if last.stdout != runs[0].stdout {
                let problem = format!("'{first}' prints something else each time it runs");
                return refuse(
                    first,
                    last,
                    &problem,
                    "give the reliable command first, and filter out times and addresses",
                );
            }

            let other = runs.remove(1);
            if other.stdout != last.stdout {
                return Ok(std::cmp::max_by_key(other, last, |run| run.elapsed));
            } else if !attempts.allow_another(&other) {
                let remedy = "only standard output is compared; have each command print its result";
                return refuse(second, other, "both commands print the same", remedy);
            }
        }
    }

    /// The runs of both commands, or up to the one that fails.
    pub fn run(
        &self,
        runner: &Runner,
        subject: &TestFiles<'_>,
        job: &Job,
    ) -> Result<Vec<Finished>, AnyError> {
        run_in_turn(&self.0.each_ref(), runner, subject, job)
    }

    pub fn judge(runs: &[Finished]) -> Verdict {
        match runs {
            [.., last] if !last.succeeded() => verdict_without_bug(last.end),
            [first, second] if first.stdout != second.stdout => Verdict::Interesting,
            _ => Verdict::Boring,
        }
    }
}

/// Stops at the first that fails. All see the same paths, so printing one is no difference.
fn run_in_turn(
    commands: &[&CommandTemplate],
    runner: &Runner,
    subject: &TestFiles<'_>,
    job: &Job,
) -> Result<Vec<Finished>, AnyError> {
    let scratch = Scratch::new()?;
    let paths = runner.write(subject, &scratch)?;
    let mut runs: Vec<Finished> = Vec::new();
    for command in commands {
        if runs.last().is_some_and(|run| !run.succeeded()) {
            break;
        }
        // The command before may have optimised it in place.
        subject.files.iter().zip(&paths).try_for_each(|(file, path)| file.save(path))?;
        runs.push(runner.run_on(command, &paths, &scratch, job)?);
    }
    Ok(runs)
}
