//! The flags that steer a reduction, whichever command starts it.

use std::ffi::OsString;
use std::time::Duration;

use clap::{Args, value_parser};
use reducer_passes::ir::Id;
use reducer_passes::policy::Policy;

use super::validation_args::ValidationArgs;
use crate::course::Goals;
use crate::error::AnyError;
use crate::oracle::command::CommandTemplate;
use crate::search::{Settings, pass_named};
use crate::sys::process::Limits;

const MAX_JOBS: usize = 1024;

pub const FLAGS_NEED_A_COMMAND: &str =
    "--reduce-flags needs the command of --crash, --hang, --differ or --through";

#[derive(Debug, Args)]
#[command(next_help_heading = "Running the test")]
pub struct SearchArgs {
    /// Run N tests at once, or 'auto' for one a core; the result is the same
    #[arg(short, long, value_name = "N", default_value = "1", value_parser = parse_jobs)]
    pub jobs: usize,

    /// Let a test finish even when its verdict is no longer needed
    #[arg(long)]
    no_cancel: bool,

    /// End a test after this long; it counts as not interesting [default: from the first run]
    #[arg(long, value_name = "T", value_parser = parse_timeout)]
    pub timeout: Option<Duration>,

    /// End a test that takes more memory than this, such as 500M or 4G
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    memory_limit: Option<u64>,

    /// A candidate counts only while CMD also succeeds on it; may be given several times
    #[arg(long, value_name = "CMD")]
    require: Vec<OsString>,

    /// For a flaky bug: a candidate is interesting if any of up to N runs says so [default: from
    /// how often the bug shows]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    retries: Option<u32>,

    /// For a flaky bug: accept a candidate only if N runs all say that it is interesting
    #[arg(long, value_name = "N", default_value = "1", value_parser = value_parser!(u32).range(1..))]
    confirm: u32,

    /// Stop after testing N candidates
    #[arg(long, value_name = "N", help_heading = "Search")]
    step_limit: Option<u64>,

    /// Stop after this long
    #[arg(long, value_name = "T", value_parser = parse_time, help_heading = "Search")]
    time_limit: Option<Duration>,

    /// Stop once the result has at most N instructions
    #[arg(long, value_name = "N", help_heading = "Search")]
    target_size: Option<usize>,

    /// The same input, flags and seed give the same result
    #[arg(long, value_name = "N", default_value = "0", help_heading = "Search")]
    seed: u64,

    /// Run only these passes
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = parse_pass, help_heading = "Search")]
    passes: Vec<&'static str>,

    /// Run all passes but these
    #[arg(long, value_name = "A,B", value_delimiter = ',', value_parser = parse_pass, help_heading = "Search")]
    skip_passes: Vec<&'static str>,

    /// Add no undefined behaviour; for tests that compare outputs
    #[arg(long, help_heading = "Search")]
    keep_defined: bool,

    /// Keep entry points, inputs, outputs, resources and push constants as they are
    #[arg(long, help_heading = "Search")]
    keep_interface: bool,

    /// Change only the function with this id; 0 means all
    #[arg(long, value_name = "ID", help_heading = "Search")]
    target_function: Option<u32>,

    /// Make names, strings, unusual constants and data plain wherever the bug survives, and list
    /// what is left; reports then hold no path, user name or host name
    #[arg(long, alias = "anonymize", help_heading = "A report that can be sent")]
    pub anonymise: bool,

    /// With --crash, --hang, --differ or --through: also drop the arguments of the command that the
    /// failure does not need
    #[arg(long, help_heading = "A report that can be sent")]
    pub reduce_flags: bool,

    #[command(flatten)]
    pub validation: ValidationArgs,
}

impl SearchArgs {
    /// All but the validity rules, which depend on the input.
    pub fn settings(&self) -> Settings {
        let mut settings = Settings {
            policy: Policy {
                keep_defined: self.keep_defined,
                keep_interface: self.keep_interface,
                target_function: self.target_function.filter(|&id| id != 0).map(Id),
                ..Policy::default()
            },
            jobs: self.jobs,
            no_cancel: self.no_cancel,
            step_limit: self.step_limit,
            time_limit: self.time_limit,
            target_size: self.target_size,
            seed: self.seed,
            retries: self.retries,
            confirm: self.confirm,
            fail_on_validation_error: self.validation.fail_on_validation_error,
            ..Settings::default()
        };
        settings.choose_passes(|pass| self.is_chosen(pass));
        settings
    }

    pub fn goals(&self) -> Goals {
        Goals { reduces_flags: self.reduce_flags, anonymises: self.anonymise }
    }

    pub fn limits(&self) -> Limits {
        Limits { time: self.timeout, memory: self.memory_limit }
    }

    pub fn requirements(&self) -> Result<Vec<CommandTemplate>, AnyError> {
        self.require.iter().map(|text| Ok(CommandTemplate::parse(text)?)).collect()
    }

    fn is_chosen(&self, pass: &str) -> bool {
        (self.passes.is_empty() || self.passes.contains(&pass)) && !self.skip_passes.contains(&pass)
    }
}

fn parse_jobs(text: &str) -> Result<usize, String> {
    match text.parse() {
        Ok(jobs @ 1..=MAX_JOBS) => Ok(jobs),
        _ if text == "auto" => Ok(std::thread::available_parallelism().map_or(1, usize::from)),
        _ => Err(format!("expected a number from 1 to {MAX_JOBS}, or 'auto'")),
    }
}

fn parse_time(text: &str) -> Result<Duration, &'static str> {
    // Longer times are as good as endless, and would overflow a deadline.
    const CENTURY: Duration = Duration::from_secs(100 * 365 * 24 * 3600);
    let time = match text.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => humantime::parse_duration(text).ok(),
    };
    let time =
        time.ok_or("expected seconds, such as 0.5, or a time with a unit, such as 90s or 2h");
    Ok(time?.min(CENTURY))
}

pub fn parse_timeout(text: &str) -> Result<Duration, &'static str> {
    Some(parse_time(text)?).filter(|time| !time.is_zero()).ok_or("no test can finish in no time")
}

fn parse_size(text: &str) -> Result<u64, &'static str> {
    let size = parse_size::Config::new().with_binary().parse_size(text);
    // A bare number is bytes, and a small one was surely meant as something else.
    size.ok()
        .filter(|&bytes| bytes >= 1 << 20)
        .ok_or("expected a size of 1M or more, such as 500M or 4G")
}

fn parse_pass(text: &str) -> Result<&'static str, &'static str> {
    pass_named(text.trim()).ok_or("no such pass; --list-passes shows them all")
}
