//! A command that is expected to fail, and what one run of it shows.

use regex::Regex;

use super::baseline::Baselines;
use super::signature::FAILED_EXPECTATION;
use super::stack_finder::StackFinder;
use crate::case::Origin;
use crate::error::AnyError;
use crate::oracle::command::CommandTemplate;
use crate::oracle::harness::{Harness, WRONG_CODE};
use crate::oracle::mistakes::{self, NotInteresting};
use crate::oracle::runner::CANNOT_TELL;
use crate::reference::Unanswered;
use crate::sys::process::{End, Finished};
use crate::sys::signal;
use crate::vulkan::{self, Activity};

/// The failures that count.
#[derive(Clone)]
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
    /// The case has no right answer to compare with.
    Unanswered(Unanswered),
    /// The command cannot work on any module.
    Unusable,
    /// With this ending, such as `SIGSEGV`.
    Failed(String),
}

impl FailingCommand {
    pub fn new(command: CommandTemplate, expectation: Expectation) -> Self {
        Self { command, expectation, stacks: StackFinder::new(), baselines: Baselines::default() }
    }

    pub fn with_line(&self, line: &str) -> Self {
        Self::new(self.command.with_line(line), self.expectation.clone())
    }

    /// If the command is `spv-reduce vulkan`, whose own errors are not the driver's.
    pub fn harness(&self) -> Option<&Harness> {
        match &self.command {
            CommandTemplate::Harness(harness) => Some(harness),
            _ => None,
        }
    }

    pub(super) fn is_driver(&self) -> bool {
        self.harness().is_some()
    }

    /// The hang that our harness has reported, if it has.
    pub(super) fn reported_hang(&self, run: &Finished) -> Option<String> {
        let has_given_up = self.is_driver() && run.end == End::Exited(vulkan::DRIVER_ERROR.into());
        let hangs = [Activity::Building, Activity::Running].map(vulkan::Error::Hang);
        let mut lines = hangs.iter().map(ToString::to_string);
        lines.find(|line| has_given_up && run.stderr.text().contains(line))
    }

    pub(super) fn has_failed_expectation(&self, run: &Finished) -> bool {
        self.is_driver() && run.end == End::Exited(vulkan::EXPECTATION_FAILED.into())
    }

    /// The command, with this program by its name and not by where it is installed.
    pub fn spelling(&self) -> String {
        self.spelling_for(Origin::Modules)
    }

    pub fn spelling_for(&self, origin: Origin) -> String {
        match &self.command {
            CommandTemplate::Harness(harness) => CommandTemplate::Harness(Harness {
                program: "spv-reduce".into(),
                for_modules: if origin == Origin::Modules {
                    harness.for_modules.clone()
                } else {
                    Vec::new()
                },
                ..harness.clone()
            })
            .to_string(),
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
        !self.is_driver() && !self.is_for_hangs()
    }

    fn seeks_wrong_code(&self) -> bool {
        self.harness().is_some_and(Harness::seeks_wrong_code)
    }

    pub fn symptom(&self, run: &Finished) -> Symptom {
        let failure = self.failure_in(run);
        if !self.seeks_wrong_code() {
            return failure;
        }

        let stderr = run.stderr.text();
        let heading = stderr.lines().find_map(|line| {
            line.strip_prefix("error: ").filter(|rest| rest.starts_with(WRONG_CODE))
        });

        match (failure, run.end, heading) {
            (Symptom::Failed(_), _, Some(heading)) if self.has_failed_expectation(run) => {
                Symptom::Failed(heading.into())
            }
            (Symptom::Failed(_), ..) => Symptom::Unexpected,
            (other, End::Exited(status), _) => {
                Unanswered::printed(status, &stderr).map_or(other, Symptom::Unanswered)
            }
            (other, ..) => other,
        }
    }

    fn failure_in(&self, run: &Finished) -> Symptom {
        let end = match (run.end.signal(), run.end) {
            (_, End::Exited(0)) => return Symptom::Succeeded,
            (_, End::TimedOut) if self.is_for_hangs() => return Symptom::Failed("hang".into()),
            (_, End::TimedOut | End::Cancelled) => return Symptom::TimedOut,
            (_, End::Exited(126 | 127)) => return Symptom::Unusable,
            (_, End::Exited(1)) if run.output().contains(mistakes::NOT_FOUND_BY_CMD) => {
                return Symptom::Unusable;
            }
            // Unless the user says otherwise, this is a busy device and no bug.
            (_, CANNOT_TELL) if self.pattern().is_none() => return Symptom::Unexpected,
            (_, End::OutOfMemory) => "out of memory".into(),
            _ if self.has_failed_expectation(run) => FAILED_EXPECTATION.into(),
            (Some(number), _) | (None, End::Signalled(number)) => signal::name(number),
            (None, End::Exited(status)) => {
                self.reported_hang(run).unwrap_or_else(|| format!("exit status {status}"))
            }
        };

        let stderr = run.stderr.text();
        let is_status = |status: u8| run.end == End::Exited(status.into());
        if let Some((_, reason)) =
            stderr.split_once(vulkan::REFUSAL).filter(|_| is_status(vulkan::REFUSED))
        {
            return Symptom::Refused(reason.trim_start_matches(':').trim().into());
        }
        let is_own_error = matches!(run.end, End::Exited(..128))
            && !is_status(vulkan::DRIVER_ERROR)
            && !is_status(vulkan::EXPECTATION_FAILED);
        if self.is_driver() && is_own_error {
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
            Symptom::Unanswered(reason) => {
                let remedy = match reason.is_undefined {
                    true => {
                        "any output is right for such an input, so this is no bug of a driver's or a compiler's"
                    }
                    false => {
                        "the right output is not known; compare with another driver, with --differ or --test"
                    }
                };
                return format!("{reason}\nhint: {remedy}").into();
            }
            Symptom::Unusable if self.harness().is_some_and(|ours| !ours.uses_driver()) => {
                return format!("the input cannot be run:\n{}", run.excerpt()).into();
            }
            Symptom::Succeeded if self.seeks_wrong_code() => {
                let remedy = "the bug may need other data, which --data gives to modules";
                let problem = "the input is defined, and every output is right";
                return NotInteresting(format!("{problem}\nhint: {remedy}")).into();
            }
            Symptom::Unexpected if self.seeks_wrong_code() => (
                "there is no output to compare".into(),
                "to reduce a crash or an error, leave out --wrong-code",
            ),
            Symptom::Unusable if self.is_driver() => {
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
            Symptom::Succeeded if self.is_driver() => {
                ("the driver accepts the module".into(), flaky)
            }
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
