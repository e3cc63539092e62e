//! From the flags to a test that has proved the input interesting.

use std::time::Duration;

use super::args::ReduceArgs;
use crate::formats::Input;
use crate::oracle::command::CommandTemplate;
use crate::oracle::runner::Runner;
use crate::oracle::script::ScriptTest;
use crate::search::{Failure, Settings, Test};

pub struct ChosenTest {
    pub test: Box<dyn Test>,
    /// As the user would type it.
    pub command: String,
    /// How the input fails, for a test that learns this.
    pub signature: Option<String>,
    pub timeout: Option<Duration>,
    /// How many runs the input took.
    pub runs: u64,
}

/// Runs the test on the user's own bytes. A kind of test may add to the settings.
pub fn establish(
    args: &ReduceArgs,
    input: &Input,
    settings: &mut Settings,
) -> Result<ChosenTest, Failure> {
    let mut runner = Runner::new(input.format.extension(), args.search.timeout);
    if let Some(prefix) = &args.temp_file_prefix {
        runner.keep_candidates(prefix.as_ref());
    }
    let command = match (&args.test, &args.program[..]) {
        (Some(text), _) | (None, [text]) => CommandTemplate::parse(text)?,
        (None, words) => CommandTemplate::program(words.to_vec())?,
    };
    let spelling = command.to_string();
    let (test, runs) = ScriptTest::establish(command, runner, &input.contents, settings)?;
    let timeout = test.runner.timeout;
    Ok(ChosenTest { test: Box::new(test), command: spelling, signature: None, timeout, runs })
}
