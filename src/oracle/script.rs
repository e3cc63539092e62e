//! The user's own test: a command that exits 0 while the candidate is interesting.

use super::attempts::Attempts;
use super::command::CommandTemplate;
use super::mistakes;
use super::runner::Runner;
use super::test_files::TestFiles;
use crate::error::AnyError;
use crate::search::Job;
use crate::sys::process::Finished;
use crate::sys::shell::INVERTED;

/// The first reading of the user's words that finds the input interesting, and its run.
pub fn establish(
    readings: &[CommandTemplate],
    runner: &Runner,
    input: &TestFiles<'_>,
    attempts: &mut Attempts,
) -> Result<(CommandTemplate, Finished), AnyError> {
    loop {
        let mut misses = Vec::new();
        for command in readings {
            let run = runner.run(command, input, &Job::default())?;
            if run.succeeded() {
                return Ok((command.clone(), run));
            }
            misses.push(run);
        }

        if !attempts.allow_another(&misses[0]) {
            let remedy = format!(
                "a test must exit 0 while the bug shows. If yours is the wrong way round, invert it, \
                as in --test {INVERTED}. If it is the command that crashes, use --crash in place of \
                --test. If the bug shows only rarely, add --retries N"
            );
            let problem = format!("the test {}", misses[0].end);
            return Err(mistakes::not_interesting(
                &readings[0].to_string(),
                &misses[0],
                &problem,
                &remedy,
            ));
        }
    }
}
