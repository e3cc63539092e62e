//! The flags of the main command.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{ArgGroup, Args, ValueHint};

use super::console::Verbosity;
use super::ready_made::ReadyMadeArgs;
use super::search_args::SearchArgs;
use crate::error::AnyError;
use crate::oracle::command::CommandTemplate;
use crate::oracle::{TestCommand, TestSpec};
use crate::search::Settings;

#[derive(Debug, Args)]
// Each way to give a test joins this group.
#[command(group(ArgGroup::new("kind_of_test").required(true)))]
pub struct ReduceArgs {
    /// A SPIR-V binary, its words in hex, SPIR-V assembly or an Amber script
    #[arg(required_unless_present = "list_passes")]
    pub input: Option<PathBuf>,

    /// The test as a program and its arguments, as for spirv-reduce; the candidate's path comes last
    #[arg(group = "kind_of_test", value_name = "PROGRAM", value_hint = ValueHint::CommandName)]
    pub program: Vec<OsString>,

    /// A script or shell command that exits 0 while the bug shows; {} is the candidate's path
    #[arg(long, group = "kind_of_test", value_hint = ValueHint::FilePath)]
    pub test: Option<OsString>,

    /// Where the result goes, in the format that its extension names [default: NAME.reduced.spv]
    #[arg(short, long, value_name = "OUT")]
    pub output: Option<PathBuf>,

    /// Go on from where the same command stopped, with the verdicts in OUT.journal
    #[arg(long)]
    pub resume: bool,

    /// Reduce only this shader of an Amber script
    #[arg(long, value_name = "NAME")]
    pub shader: Option<String>,

    /// Write sizes, tests, time and each pass's gains as JSON
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,

    /// Keep every accepted step in this directory
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub history: Option<PathBuf>,

    /// Keep every candidate, as PREFIX0000.spv and so on
    #[arg(long, value_name = "PREFIX")]
    pub temp_file_prefix: Option<OsString>,

    /// Print each pass with what it does
    #[arg(long, group = "kind_of_test")]
    pub list_passes: bool,

    #[command(flatten)]
    pub verbosity: Verbosity,

    #[command(flatten)]
    pub ready_made: ReadyMadeArgs,

    #[command(flatten)]
    pub search: SearchArgs,
}

impl ReduceArgs {
    pub fn spec(&self) -> Result<TestSpec, AnyError> {
        let has_dashes = std::env::args_os().any(|word| word == "--");
        let test = match (&self.test, &self.program[..]) {
            (None, []) => self.ready_made.spec()?,
            (Some(text), _) | (None, [text]) => {
                TestCommand::Script(vec![CommandTemplate::parse(text)?])
            }
            (None, words) if has_dashes => TestCommand::Script(CommandTemplate::readings(words)?),
            (None, words) => TestCommand::Script(vec![CommandTemplate::program(words.to_vec())?]),
        };
        Ok(TestSpec { test, requirements: self.search.requirements()? })
    }

    /// The same for two command lines only if they ask the same of a candidate.
    pub fn description(&self, spec: &TestSpec) -> String {
        let shader = self.shader.iter().map(|name| format!(" --shader {name}"));
        spec.description() + &shader.collect::<String>()
    }

    pub fn settings(&self) -> Settings {
        let mut settings = self.search.settings();
        settings.policy.keep_defined |= self.ready_made.compares_outputs();
        settings
    }
}
