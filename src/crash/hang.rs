//! `--hang`: the command is still running when its time is up.

use super::explain;
use crate::oracle::command::CommandTemplate;
use crate::oracle::process::End;
use crate::oracle::runner::Runner;
use crate::search::{Failure, Job, Settings, Test, Verdict};

pub struct Hang {
    command: CommandTemplate,
    runner: Runner,
}

impl Hang {
    /// The runner has a timeout. Also returns the number of runs.
    pub fn establish(
        command: CommandTemplate,
        runner: Runner,
        input: &[u8],
        settings: &Settings,
    ) -> Result<(Self, u64), Failure> {
        let mut runs = 0;
        loop {
            let run = runner.run(&command, input, &Job::default())?;
            runs += 1;
            if run.end == End::TimedOut {
                return Ok((Self { command, runner }, runs));
            } else if runs >= settings.retries.into() {
                let seconds = run.elapsed.as_secs_f64();
                let problem =
                    format!("the command does not hang: it {} after {seconds:.2} s", run.end);
                let remedy = "lower --timeout if it is only slow, or use --crash if it fails";
                return Err(explain(&command, &run, &problem, remedy).into());
            }
        }
    }
}

impl Test for Hang {
    fn run(&self, module: &[u8], job: &Job) -> Result<Verdict, Failure> {
        Ok(match self.runner.run(&self.command, module, job)?.end {
            End::TimedOut => Verdict::Interesting,
            _ => Verdict::Boring,
        })
    }
}
