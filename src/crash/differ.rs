//! `--differ`: two commands succeed, and print different things.

use super::explain;
use crate::oracle::command::CommandTemplate;
use crate::oracle::process::{self, End, Finished};
use crate::oracle::runner::Runner;
use crate::oracle::scratch::Scratch;
use crate::search::{Failure, Job, Settings, Test, Verdict};

pub struct Differ {
    commands: [CommandTemplate; 2],
    pub runner: Runner,
}

impl Differ {
    /// Also returns the number of runs.
    pub fn establish(
        commands: [CommandTemplate; 2],
        runner: Runner,
        input: &[u8],
        settings: &Settings,
    ) -> Result<(Self, u64), Failure> {
        let mut test = Self { commands, runner };
        let mut runs = 0;
        loop {
            runs += 1;
            let [first, second] = &test.commands;
            let sequence = [first, second, first];
            let all = test.run_in_turn(&sequence, input, &Job::default())?;
            if let Some((command, run)) = sequence.iter().zip(&all).find(|(_, r)| !r.succeeded()) {
                let problem = format!("'{command}' {}", run.end);
                let remedy = "both commands must succeed; to reduce a failure, use --crash";
                return Err(explain(command, run, &problem, remedy).into());
            } else if all[0].stdout != all[2].stdout {
                let problem = format!("'{first}' prints something else each time it runs");
                let remedy = "give the reliable command first, and filter out times and addresses";
                return Err(explain(first, &all[2], &problem, remedy).into());
            } else if all[0].stdout != all[1].stdout {
                test.runner.derive_timeout(all[0].elapsed.max(all[1].elapsed), settings.jobs);
                return Ok((test, runs));
            } else if runs >= settings.retries.into() {
                let remedy = "only standard output is compared; have each command print its result";
                return Err(explain(second, &all[1], "both commands print the same", remedy).into());
            }
        }
    }

    /// Stops at the first that fails. All see the same paths, so printing one is no difference.
    fn run_in_turn(
        &self,
        commands: &[&CommandTemplate],
        module: &[u8],
        job: &Job,
    ) -> Result<Vec<Finished>, Failure> {
        let scratch = Scratch::new()?;
        let file = self.runner.write(module, &scratch)?;
        let mut runs: Vec<Finished> = Vec::new();
        for command in commands {
            if runs.last().is_some_and(|run| !run.succeeded()) {
                break;
            }
            // The command before may have optimised it in place.
            crate::files::write_atomically(&file, module)?;
            runs.push(process::run_test(
                command.command(&file),
                &scratch,
                self.runner.timeout,
                job,
            )?);
        }
        Ok(runs)
    }
}

impl Test for Differ {
    fn run(&self, module: &[u8], job: &Job) -> Result<Verdict, Failure> {
        Ok(match &self.run_in_turn(&self.commands.each_ref(), module, job)?[..] {
            [.., last] if last.end == End::TimedOut => Verdict::TimedOut,
            [first, second] if second.succeeded() && first.stdout != second.stdout => {
                Verdict::Interesting
            }
            _ => Verdict::Boring,
        })
    }
}
