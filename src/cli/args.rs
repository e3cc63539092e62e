//! The flags of the main command.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::error::ErrorKind;
use clap::{ArgGroup, Args, ValueHint};

use super::case_args::CaseArgs;
use super::console::Verbosity;
use super::ready_made::ReadyMadeArgs;
use super::search_args::{FLAGS_NEED_A_COMMAND, SearchArgs};
use crate::case::{Case, given};
use crate::error::AnyError;
use crate::formats::{CaseOptions, Format};
use crate::oracle::command::CommandTemplate;
use crate::oracle::{TestCommand, TestSpec};
use crate::search::Settings;
use crate::sys::programs::{find_on_path, is_executable};

#[derive(Debug, Args)]
// Each flag that gives a test joins this group.
#[command(group(ArgGroup::new("kind_of_test")))]
#[command(group(ArgGroup::new("is_run").args(["run", "wrong_code", "keep_defined", "differ"]).multiple(true)))]
pub struct ReduceArgs {
    /// A module (binary, hex or assembly), an Amber or VkRunner script, or a Fossilize archive
    #[arg(required_unless_present = "list_passes")]
    input: Option<PathBuf>,

    /// The modules of the other stages; or the test as a program and its arguments, as for
    /// spirv-reduce, with the candidate's path last
    #[arg(value_name = "MODULE|PROGRAM", value_hint = ValueHint::FilePath)]
    rest: Vec<OsString>,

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

    /// Reduce only this pipeline of a Fossilize archive
    #[arg(long, value_name = "HASH")]
    pub pipeline: Option<String>,

    #[command(flatten)]
    case: CaseArgs,

    /// Write sizes, tests, time and each pass's gains as JSON
    #[arg(long, value_name = "FILE")]
    pub report: Option<PathBuf>,

    /// Keep every accepted step in this directory
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub history: Option<PathBuf>,

    /// With a ready-made test: keep the smallest candidate for each other way in which the command
    /// fails, in this directory, for triage
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    pub other_bugs: Option<PathBuf>,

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
    pub fn inputs(&self) -> Vec<PathBuf> {
        let others = self.rest[..self.other_input_count()].iter().map(PathBuf::from);
        self.input.iter().cloned().chain(others).collect()
    }

    /// The test, if it is given as words of their own.
    pub fn program(&self) -> &[OsString] {
        &self.rest[self.other_input_count()..]
    }

    fn other_input_count(&self) -> usize {
        let after_dashes = std::env::args_os().skip_while(|word| word != "--").skip(1).count();
        let is_input = |word: &&OsString| {
            let path = Path::new(word);
            let is_program = is_executable(path) || !path.exists() && find_on_path(path).is_some();
            match Format::named_by(path) {
                Some(_) => self.has_test_flag() || !is_program,
                None => self.has_test_flag() && !is_program,
            }
        };

        let before_dashes = &self.rest[..self.rest.len().saturating_sub(after_dashes)];
        before_dashes.iter().take_while(is_input).count()
    }

    fn has_test_flag(&self) -> bool {
        self.test.is_some() || self.ready_made.is_given()
    }

    /// What clap cannot check, since it does not know which words are a test.
    pub fn misuse(&self) -> Option<(ErrorKind, &'static str)> {
        let has_program = !self.program().is_empty();
        if has_program && (self.has_test_flag() || self.ready_made.has_driver_flag()) {
            let message = "a test PROGRAM cannot be used with a flag for another test";
            Some((ErrorKind::ArgumentConflict, message))
        } else if !has_program && !self.has_test_flag() {
            let message = "a test is required: --test, --crash, --vulkan, --hang, --differ, --through or a PROGRAM";
            Some((ErrorKind::MissingRequiredArgument, message))
        } else if self.other_bugs.is_some() && !self.ready_made.is_given() {
            let message = "--other-bugs needs a test that knows how a command fails: --crash, --vulkan, --hang, --differ or --through";
            Some((ErrorKind::ArgumentConflict, message))
        } else if self.search.reduce_flags
            && (!self.ready_made.is_given() || self.ready_made.is_vulkan())
        {
            Some((ErrorKind::ArgumentConflict, FLAGS_NEED_A_COMMAND))
        } else {
            None
        }
    }

    pub fn case_options(&self) -> CaseOptions<'_> {
        CaseOptions {
            target_env: self.search.validation.target_env.as_deref(),
            shader: self.shader.as_deref(),
            may_splice: !self.ready_made.is_vulkan() && !self.ready_made.seeks_wrong_code(),
            reads_whole: self.ready_made.seeks_wrong_code() || self.search.anonymise,
            ..self.ready_made.failure.data.added_to(self.case.options())
        }
    }

    pub fn spec(&self) -> Result<TestSpec, AnyError> {
        let has_dashes = std::env::args_os().any(|word| word == "--");
        let test = match (&self.test, self.program()) {
            (None, []) => self.ready_made.spec(self.search.timeout)?,
            (Some(text), _) | (None, [text]) => {
                TestCommand::Script(vec![CommandTemplate::parse(text)?])
            }
            (None, words) if has_dashes => TestCommand::Script(CommandTemplate::readings(words)?),
            (None, words) => TestCommand::Script(vec![CommandTemplate::program(words.to_vec())?]),
        };
        Ok(TestSpec { test, requirements: self.search.requirements()? })
    }

    /// The same for two command lines only if they ask the same of a candidate.
    pub fn description(&self, spec: &TestSpec, case: &Case) -> String {
        let shader = self.shader.iter().map(|name| format!(" --shader {name}"));
        let pipeline = self.pipeline.iter().map(|hash| format!(" --pipeline {hash}"));
        spec.description() + &shader.chain(pipeline).chain(given::digest(case)).collect::<String>()
    }

    pub fn settings(&self) -> Settings {
        let mut settings = self.search.settings();
        settings.policy.keep_defined |= self.ready_made.compares_outputs();
        settings
    }
}
