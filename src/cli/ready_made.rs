//! The flags that stand in for a test script.

use std::ffi::OsString;

use clap::Args;
use regex::{Regex, RegexBuilder};

use super::chosen_test::ChosenTest;
use super::vulkan::DriverArgs;
use crate::crash::{Differ, Hang, Probe, SameCrash};
use crate::oracle::command::CommandTemplate;
use crate::oracle::runner::Runner;
use crate::search::{Failure, Settings};

/// The command that has these flags defines the group `kind_of_test`.
#[derive(Debug, Args)]
#[command(next_help_heading = "Ready-made tests")]
#[command(group(clap::ArgGroup::new("failure").args(["crash", "vulkan"])))]
pub struct CrashArgs {
    /// Keep what makes CMD fail as it does on the input; {} is the candidate's path
    #[arg(long, value_name = "CMD", group = "kind_of_test", conflicts_with = "driver")]
    crash: Option<OsString>,

    /// With --crash or --vulkan: the output must match, in place of the learned line
    #[arg(long = "match", value_name = "REGEX", requires = "failure", value_parser = parse_pattern)]
    pattern: Option<Regex>,

    /// Keep what crashes the installed Vulkan driver: --crash on 'spv-reduce vulkan'
    #[arg(long, group = "kind_of_test")]
    vulkan: bool,

    #[command(flatten)]
    driver: DriverArgs,
}

impl CrashArgs {
    /// For `--crash`, or else for `--vulkan`.
    pub fn probe(&self) -> Result<Probe, Failure> {
        let command = match &self.crash {
            Some(text) => CommandTemplate::parse(text)?,
            None => self.driver.command()?,
        };
        Ok(Probe::new(command, self.pattern.clone(), self.vulkan))
    }
}

#[derive(Debug, Args)]
#[command(mut_group("driver", |flags| flags.conflicts_with_all(["test", "program"])))]
pub struct ReadyMadeArgs {
    #[command(flatten)]
    crash: CrashArgs,

    /// Keep what makes CMD run past --timeout
    #[arg(long, value_name = "CMD", group = "kind_of_test", requires = "timeout")]
    #[arg(conflicts_with_all = ["driver", "pattern"])]
    hang: Option<OsString>,

    /// Keep what makes both commands succeed and print different things; implies --keep-defined
    #[arg(long, num_args = 2, value_names = ["CMD_A", "CMD_B"], group = "kind_of_test")]
    #[arg(action = clap::ArgAction::Set, conflicts_with_all = ["driver", "pattern"])]
    differ: Vec<OsString>,
}

impl ReadyMadeArgs {
    pub fn is_given(&self) -> bool {
        self.crash.crash.is_some()
            || self.crash.vulkan
            || self.hang.is_some()
            || !self.differ.is_empty()
    }

    pub fn establish(
        &self,
        runner: Runner,
        input: &[u8],
        settings: &mut Settings,
    ) -> Result<ChosenTest, Failure> {
        if let Some(text) = &self.hang {
            let (command, timeout) = (CommandTemplate::parse(text)?, runner.timeout);
            let spelling = command.to_string();
            let (test, runs) = Hang::establish(command, runner, input, settings)?;
            Ok(ChosenTest::new(test, spelling, timeout, runs))
        } else if let [first, second] = &self.differ[..] {
            settings.policy.keep_defined = true;
            let commands = [CommandTemplate::parse(first)?, CommandTemplate::parse(second)?];
            let spelling = format!("{}\n{}", commands[0], commands[1]);
            let (test, runs) = Differ::establish(commands, runner, input, settings)?;
            let timeout = test.runner.timeout;
            Ok(ChosenTest::new(test, spelling, timeout, runs))
        } else {
            same_crash(self.crash.probe()?, runner, input, settings)
        }
    }
}

fn same_crash(
    probe: Probe,
    runner: Runner,
    input: &[u8],
    settings: &Settings,
) -> Result<ChosenTest, Failure> {
    let (spelling, caveat) = (probe.spelling(), probe.why_no_stack());
    let (test, runs, is_blind) = SameCrash::establish(probe, runner, input, settings)?;
    let (signature, timeout) = (Some(test.signature.to_string()), test.runner.timeout);
    let caveat = is_blind.then_some(caveat);
    Ok(ChosenTest { signature, caveat, ..ChosenTest::new(test, spelling, timeout, runs) })
}

fn parse_pattern(text: &str) -> Result<Regex, regex::Error> {
    RegexBuilder::new(text).multi_line(true).build()
}
