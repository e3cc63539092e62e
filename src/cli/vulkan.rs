//! `spv-reduce vulkan`, and the flags that it shares with `--vulkan`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::{ArgGroup, Args};
use reducer_passes::interpret::Memory;

use super::case_args::CaseArgs;
use super::replay::{Replay, ReplayArgs};
use super::run_args::{DataArgs, load_partner};
use super::search_args::parse_timeout;
use super::wrong_code::{Reference, with_own_status};
use super::{console, picture};
use crate::case::complete::{DEFAULT_SIZE, Goal, Staging};
use crate::case::{Case, Origin};
use crate::error::AnyError;
use crate::formats::fossilize::Archive;
use crate::formats::{Loaded, load_case, load_module};
use crate::oracle::harness::{Harness, Quarry};
use crate::reference::Limits;
use crate::sys::{self, fork_server};
use crate::vulkan::{self, Description, Outcome, Request};

#[derive(Debug, Args)]
#[command(group(ArgGroup::new("is_run").args(["run", "wrong_code"]).multiple(true)))]
#[command(after_help = "\
Exit status:
  0 the driver took the case; 1 an error, such as no device; 2 wrong usage;
  3 the case is refused, which is no fault of the driver's;
  4 the driver returned an error, hung or lost the device; 5 an expectation failed.
  With --wrong-code: 5 an output is wrong; 6 the case is undefined; 7 that cannot be told.
  A driver crash kills the process by its signal.")]
pub struct VulkanArgs {
    /// The modules of one pipeline, an Amber or VkRunner script, or a Fossilize archive
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,

    #[command(flatten)]
    case: CaseArgs,

    #[command(flatten)]
    driver: DriverArgs,

    #[command(flatten)]
    data: DataArgs,

    /// Run the case, and compare its outputs with the interpreter's, in place of its expectations
    #[arg(long)]
    wrong_code: bool,

    /// Call it a hang when the driver takes longer for one pipeline or one command
    /// [default: 60s]
    #[arg(long, value_name = "T", value_parser = parse_timeout)]
    timeout: Option<Duration>,

    /// Save what was drawn last as a PNG file; with --wrong-code, beside the right picture
    #[arg(long, value_name = "FILE.png")]
    picture: Option<PathBuf>,

    /// Print the device, and the extensions and features that the case enables, as JSON
    #[arg(long, conflicts_with = "picture")]
    describe: bool,

    #[command(flatten)]
    replay: ReplayArgs,
}

#[derive(Debug, Args)]
#[group(id = "driver")]
pub struct DriverArgs {
    /// The Vulkan device, by index or by a part of its name [default: the first]
    #[arg(long)]
    device: Option<String>,

    /// Your own module for another stage, which is not reduced [default: a generated one]
    #[arg(long, value_name = "FILE")]
    partner: Option<PathBuf>,

    /// Dispatch or draw with the modules, on fixed data, and print the results
    #[arg(long)]
    run: bool,

    /// Try even a case that is invalid, or needs something that the device lacks
    #[arg(long)]
    force: bool,
}

impl DriverArgs {
    /// This program, as a test.
    pub fn harness(
        &self,
        quarry: Quarry,
        data: &DataArgs,
        timeout: Option<Duration>,
    ) -> Result<Harness, AnyError> {
        let mut for_modules = Vec::<OsString>::new();
        if let Some(partner) = &self.partner {
            load_module(partner)?;
            for_modules.extend(["--partner".into(), std::path::absolute(partner)?.into()]);
        }
        for_modules.extend((self.run && quarry == Quarry::DriverFailure).then(|| "--run".into()));
        for_modules
            .extend(data.size.map(|[width, height]| format!("--size={width}x{height}").into()));

        let (program, device) = (std::env::current_exe()?, self.device.clone());
        Ok(Harness { program, quarry, device, for_modules, force: self.force, timeout })
    }

    pub fn staging(&self, data: &DataArgs, is_compared: bool) -> Result<Staging, AnyError> {
        let is_run = self.run || is_compared || data.is_given();

        Ok(Staging {
            partner: load_partner(self.partner.as_deref())?,
            run: is_run.then(|| data.size.unwrap_or(DEFAULT_SIZE)),
        })
    }

    pub fn is_given(&self) -> bool {
        self.device.is_some() || self.partner.is_some() || self.run || self.force
    }
}

/// Returns in each process that has loaded the driver and then been given a command line.
pub fn stand_by() -> Result<Vec<OsString>, AnyError> {
    turn_caches_off();
    Ok(serde_json::from_slice(&fork_server::serve(vulkan::load_driver_early)?)?)
}

pub fn run(args: &VulkanArgs) -> Result<ExitCode, AnyError> {
    picture::check_path(args.picture.as_deref(), &args.files)?;
    turn_caches_off();

    let request = Request {
        device: args.driver.device.as_deref(),
        force: args.driver.force,
        keeps_outputs: args.wrong_code,
        timeout: args.timeout.unwrap_or(vulkan::DEFAULT_TIMEOUT),
        give_up,
        note: &|text| console::note(text),
        warn: &|text| console::warning(text),
    };

    let options = args.data.added_to(args.case.options());
    let result = load_case(&args.files, &options).and_then(|loaded| match loaded {
        Loaded::Case(input) => {
            input.warnings.iter().filter(|_| !args.data.data.is_empty()).for_each(console::warning);
            with_own_status(run_case(&input.case, args, request))
        }
        Loaded::Archive(archive) => build_archive(&archive, args, request),
    });

    result.or_else(|error| {
        let error = error.downcast::<vulkan::Error>()?;
        console::error(&error);
        Ok(error.exit_status().into())
    })
}

fn run_case(given: &Case, args: &VulkanArgs, request: Request<'_>) -> Result<ExitCode, AnyError> {
    let staging = args.driver.staging(&args.data, args.wrong_code)?;
    args.data.check_fit(given, staging.partner.is_some())?;

    if given.origin == Origin::Modules {
        if args.picture.is_some() && staging.run.is_none() {
            return Err("--picture needs --run, or a script".into());
        }
    } else if given.pipelines.is_empty() && given.commands.is_empty() {
        return Err(vulkan::Error::Refused("it has no pipeline and no command".into()).into());
    }

    let (case, goal) =
        (staging.with_partner(given), staging.run.map_or(Goal::Build, |size| Goal::Run { size }));
    if args.describe {
        return print_description(&vulkan::describe(&case, goal, request)?);
    } else if !args.wrong_code {
        return report(&vulkan::submit(&case, goal, request)?, args);
    } else if let Some(fault) = vulkan::invalid_module(&case) {
        return Err(vulkan::Error::Refused(fault).into());
    }

    // First, so that no driver gets what may never end.
    let reference =
        Reference::of(given, &staging, Limits { checks_expectations: false, ..Limits::default() })?;
    let outputs = vulkan::submit(&reference.case, goal, request)?.outputs;
    let got =
        outputs.into_iter().map(|(checkpoint, bytes)| (checkpoint, Memory::new(bytes.to_vec())));

    reference.judge(&got.collect(), args.picture.as_deref())
}

fn report(outcome: &Outcome, args: &VulkanArgs) -> Result<ExitCode, AnyError> {
    let results: String = outcome.results.iter().map(|line| format!("{line}\n")).collect();
    console::print(results.as_bytes())?;
    for failed in &outcome.failed_expectations {
        console::error(failed);
    }

    if let Some(path) = &args.picture {
        let drawn = outcome.picture.as_ref().ok_or("there is no picture: nothing was drawn")?;
        picture::save(drawn, path)?;
    }
    Ok(match outcome.failed_expectations.is_empty() {
        true => ExitCode::SUCCESS,
        false => vulkan::EXPECTATION_FAILED.into(),
    })
}

fn build_archive(
    archive: &Archive,
    args: &VulkanArgs,
    request: Request<'_>,
) -> Result<ExitCode, AnyError> {
    if args.driver.run || args.wrong_code || args.picture.is_some() {
        return Err("an archive has no commands and no data: it can be built, but not run".into());
    } else if args.driver.partner.is_some() {
        return Err("--partner is for modules: an archive has its own pipelines".into());
    }
    archive.warnings.iter().for_each(console::warning);

    let replay = Replay::new(archive, &args.replay)?;
    if args.describe {
        return print_description(&vulkan::describe_archive(&replay, request)?);
    }
    replay.build(request)?;
    Ok(ExitCode::SUCCESS)
}

fn print_description(description: &Description) -> Result<ExitCode, AnyError> {
    console::print((serde_json::to_string_pretty(description)? + "\n").as_bytes())?;
    Ok(ExitCode::SUCCESS)
}

fn give_up(error: &vulkan::Error) -> ! {
    console::error(error);
    sys::exit_at_once(error.exit_status())
}

/// A cached shader is not compiled again, which would hide the bug.
fn turn_caches_off() {
    let switches = [
        ("MESA_SHADER_CACHE_DISABLE", "true"),
        ("__GL_SHADER_DISK_CACHE", "0"),
        ("AMD_VK_USE_PIPELINE_CACHE", "false"),
    ];
    for (name, value) in
        switches.into_iter().filter(|(name, value)| std::env::var(name).as_deref() != Ok(value))
    {
        // SAFETY: the first call comes before any thread, and a later one changes nothing.
        unsafe { std::env::set_var(name, value) };
    }
}
