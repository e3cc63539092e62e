//! The flags that stand in for a test script.

use std::ffi::OsString;
use std::sync::Arc;
use std::time::Duration;

use clap::Args;
use regex::{Regex, RegexBuilder};

use super::run_args::DataArgs;
use super::vulkan::DriverArgs;
use crate::error::AnyError;
use crate::formats::Translator;
use crate::oracle::command::CommandTemplate;
use crate::oracle::compiler::Compiler;
use crate::oracle::crash::{Expectation, FailingCommand};
use crate::oracle::harness::Quarry;
use crate::oracle::{Differ, TestCommand};

/// The command that has these flags defines the group `kind_of_test`.
#[derive(Debug, Args)]
#[command(next_help_heading = "Ready-made tests")]
#[command(group(clap::ArgGroup::new("failure").args(["crash", "vulkan"])))]
#[command(group(clap::ArgGroup::new("miscompiler").args(["vulkan", "through"])))]
pub struct FailureArgs {
    /// Keep what makes CMD fail as it does on the input; {} is the candidate's path
    #[arg(long, value_name = "CMD", group = "kind_of_test", conflicts_with = "driver")]
    crash: Option<OsString>,

    /// With --crash or --vulkan: the output must match, in place of the learned message and stack
    #[arg(long = "match", value_name = "REGEX", requires = "failure", value_parser = parse_pattern)]
    pattern: Option<Regex>,

    /// Keep what crashes or hangs the installed Vulkan driver, or fails a script's expectation
    #[arg(long, group = "kind_of_test")]
    pub vulkan: bool,

    #[command(flatten)]
    driver: DriverArgs,

    /// With --vulkan or --through: keep what is defined, and gives other outputs than the
    /// interpreter finds right
    #[arg(long, requires = "miscompiler", conflicts_with = "pattern")]
    wrong_code: bool,

    /// With --wrong-code: the compiler, which reads the module {} and writes {out}
    #[arg(long, value_name = "CMD", group = "kind_of_test", requires = "wrong_code")]
    #[arg(conflicts_with_all = ["device", "force"])]
    through: Option<OsString>,

    #[command(flatten)]
    pub data: DataArgs,

    /// Keep what makes CMD run past --timeout
    #[arg(long, value_name = "CMD", group = "kind_of_test", requires = "timeout")]
    #[arg(conflicts_with_all = ["driver", "pattern"])]
    hang: Option<OsString>,
}

impl FailureArgs {
    pub fn failing_command(
        &self,
        timeout: Option<Duration>,
    ) -> Result<Arc<FailingCommand>, AnyError> {
        let command = match self.crash.as_ref().or(self.hang.as_ref()) {
            Some(text) => CommandTemplate::parse(text)?,
            None => CommandTemplate::Harness(self.driver.harness(
                self.quarry()?,
                &self.data,
                timeout,
            )?),
        };
        let expectation = match &self.pattern {
            Some(pattern) => Expectation::Matching(pattern.clone()),
            None if self.hang.is_some() => Expectation::Hang,
            None => Expectation::Any,
        };
        Ok(FailingCommand::new(command, expectation).into())
    }

    pub fn translator(&self) -> Result<Translator, AnyError> {
        let staging = self.driver.staging(&self.data, self.wrong_code)?;
        Ok(Translator { staging, writes_answers: self.wrong_code })
    }

    fn quarry(&self) -> Result<Quarry, AnyError> {
        Ok(match &self.through {
            Some(command) => {
                Compiler::parse(command).map(|_| Quarry::WrongCodeOfTool(command.clone()))?
            }
            None if self.wrong_code => Quarry::WrongCodeOfDriver,
            None => Quarry::DriverFailure,
        })
    }
}

#[derive(Debug, Args)]
#[command(mut_group("driver", |flags| flags.conflicts_with("test")))]
pub struct ReadyMadeArgs {
    #[command(flatten)]
    pub failure: FailureArgs,

    /// Keep what makes both commands succeed and print different things; implies --keep-defined
    #[arg(long, num_args = 2, value_names = ["CMD_A", "CMD_B"], group = "kind_of_test")]
    #[arg(action = clap::ArgAction::Set, conflicts_with_all = ["driver", "pattern"])]
    differ: Vec<OsString>,
}

impl ReadyMadeArgs {
    pub fn spec(&self, timeout: Option<Duration>) -> Result<TestCommand, AnyError> {
        Ok(match &self.differ[..] {
            [first, second] => {
                let commands = [CommandTemplate::parse(first)?, CommandTemplate::parse(second)?];
                TestCommand::Differ(Box::new(Differ(commands)))
            }
            _ => TestCommand::Failure(self.failure.failing_command(timeout)?),
        })
    }

    pub fn is_given(&self) -> bool {
        let FailureArgs { crash, vulkan, hang, through, .. } = &self.failure;
        crash.is_some() || through.is_some() || *vulkan || hang.is_some() || self.compares_outputs()
    }

    pub fn is_vulkan(&self) -> bool {
        self.failure.vulkan
    }

    pub fn seeks_wrong_code(&self) -> bool {
        self.failure.wrong_code
    }

    pub fn has_driver_flag(&self) -> bool {
        self.failure.driver.is_given()
    }

    pub fn translator(&self) -> Result<Translator, AnyError> {
        self.failure.translator()
    }

    pub fn compares_outputs(&self) -> bool {
        !self.differ.is_empty()
    }
}

fn parse_pattern(text: &str) -> Result<Regex, regex::Error> {
    RegexBuilder::new(text).multi_line(true).build()
}
