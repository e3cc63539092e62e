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
    /// A weakness of the test that the user should know.
    pub caveat: Option<&'static str>,
}

impl ChosenTest {
    pub fn new(
        test: impl Test + 'static,
        command: String,
        timeout: Option<Duration>,
        runs: u64,
    ) -> Self {
        Self { test: Box::new(test), command, signature: None, timeout, runs, caveat: None }
    }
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
    if args.ready_made.is_given() {
        return args.ready_made.establish(runner, &input.contents, settings);
    }
    let command = match (&args.test, &args.program[..]) {
        (Some(text), _) | (None, [text]) => CommandTemplate::parse(text)?,
        (None, words) => CommandTemplate::program(words.to_vec())?,
    };
    let spelling = command.to_string();
    let (test, runs) = ScriptTest::establish(command, runner, &input.contents, settings)?;
    let timeout = test.runner.timeout;
    Ok(ChosenTest::new(test, spelling, timeout, runs))
}
