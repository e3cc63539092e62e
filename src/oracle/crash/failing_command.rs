//! A command that is expected to fail, and what one run of it shows.

use regex::Regex;

use super::baseline::Baselines;
use super::stack_finder::StackFinder;
use crate::error::AnyError;
use crate::oracle::command::CommandTemplate;
use crate::oracle::mistakes;
use crate::oracle::runner::CANNOT_TELL;
use crate::sys::process::{End, Finished};
use crate::sys::signal;
use crate::vulkan;

/// The failures that count.
pub enum Expectation {
    Any,
    /// Those whose output matches, in place of a learned message and stack.
    Matching(Regex),
    /// Running past the timeout, and nothing else.
    Hang,
}

pub struct FailingCommand {
    pub command: CommandTemplate,
    pub expectation: Expectation,
    /// The command is `spv-reduce vulkan`, whose own errors are not the driver's.
    pub(super) is_driver: bool,
    pub stacks: StackFinder,
    pub(super) baselines: Baselines,
}

#[derive(Debug)]
pub enum Symptom {
    Succeeded,
    TimedOut,
    /// It failed, but not as expected.
    Unexpected,
    /// `spv-reduce vulkan` did not hand the module to the driver.
    Refused(String),
    /// The command cannot work on any module.
    Unusable,
    /// With this ending, such as `SIGSEGV`.
    Failed(String),
}

impl FailingCommand {
    pub fn new(command: CommandTemplate, expectation: Expectation, is_driver: bool) -> Self {
        Self {
            command,
            expectation,
            is_driver,
            stacks: StackFinder::new(),
            baselines: Baselines::default(),
        }
    }

    /// The command, with this program by its name and not by where it is installed.
    pub fn spelling(&self) -> String {
        match &self.command {
            CommandTemplate::Program(words) if self.is_driver => {
                CommandTemplate::Program([&["spv-reduce".into()], &words[1..]].concat()).to_string()
            }
            command => command.to_string(),
        }
    }

    pub fn pattern(&self) -> Option<&Regex> {
        match &self.expectation {
            Expectation::Matching(pattern) => Some(pattern),
            _ => None,
        }
    }

    pub fn is_for_hangs(&self) -> bool {
        matches!(self.expectation, Expectation::Hang)
    }

    /// Whether the command may be one that reads only binaries.
    pub fn may_misread_text(&self) -> bool {
        !self.is_driver && !self.is_for_hangs()
    }

    pub fn symptom(&self, run: &Finished) -> Symptom {
        let end = match (run.end.signal(), run.end) {
            (_, End::Exited(0)) => return Symptom::Succeeded,
            (_, End::TimedOut) if self.is_for_hangs() => return Symptom::Failed("hang".into()),
            (_, End::TimedOut | End::Cancelled) => return Symptom::TimedOut,
            (_, End::Exited(126 | 127)) => return Symptom::Unusable,
            // Unless the user says otherwise, this is a busy device and no bug.
            (_, CANNOT_TELL) if self.pattern().is_none() => return Symptom::Unexpected,
            (_, End::OutOfMemory) => "out of memory".into(),
            (Some(number), _) | (None, End::Signalled(number)) => signal::name(number),
            (None, End::Exited(status)) => format!("exit status {status}"),
        };

        let stderr = run.stderr.text();
        let is_status = |status: u8| run.end == End::Exited(status.into());
        if let Some((_, reason)) =
            stderr.split_once(vulkan::REFUSAL).filter(|_| is_status(vulkan::REFUSED))
        {
            return Symptom::Refused(reason.trim_start_matches(':').trim().into());
        }
        let is_own_error =
            matches!(run.end, End::Exited(..128)) && !is_status(vulkan::DRIVER_ERROR);
        if self.is_driver && is_own_error {
            return Symptom::Unusable;
        }

        let is_expected = match &self.expectation {
            Expectation::Any => true,
            Expectation::Matching(pattern) => {
                pattern.is_match(&stderr) || pattern.is_match(&run.stdout.text())
            }
            Expectation::Hang => false,
        };
        if is_expected { Symptom::Failed(end) } else { Symptom::Unexpected }
    }

    /// Why this run is no start for a reduction.
    pub fn not_a_failure(&self, run: &Finished) -> AnyError {
        let ended = format!("the command {}", run.end);
        let flaky = "if it fails only rarely, add --retries N";
        let (problem, remedy) = match self.symptom(run) {
            Symptom::Refused(reason) => return format!("{}: {reason}", vulkan::REFUSAL).into(),
            Symptom::Unusable if self.is_driver => {
                return format!("the driver cannot be reached:\n{}", run.excerpt()).into();
            }
            Symptom::Unusable => {
                let remedy = mistakes::diagnose(&self.command.to_string(), run).unwrap_or_default();
                return format!("the command cannot be run:\n{}\nhint: {remedy}", run.excerpt())
                    .into();
            }
            _ if run.end == CANNOT_TELL => (ended, flaky),
            _ if self.is_for_hangs() => (
                format!(
                    "the command does not hang: it {} after {:.2} s",
                    run.end,
                    run.elapsed.as_secs_f64()
                ),
                "lower --timeout if it is only slow, or use --crash if it fails",
            ),
            Symptom::Succeeded if self.is_driver => ("the driver accepts the module".into(), flaky),
            Symptom::Succeeded => ("the command succeeds on it".into(), flaky),
            Symptom::Unexpected => (
                format!("{ended}, but its output does not match"),
                "correct --match, or leave it out",
            ),
            _ => (ended, flaky),
        };
        mistakes::not_interesting(&self.command.to_string(), run, &problem, remedy)
    }
}
