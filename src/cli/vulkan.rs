//! `spv-reduce vulkan`, and the flags that it shares with `--vulkan`.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::Args;

use super::case_args::CaseArgs;
use super::replay::{Replay, ReplayArgs};
use super::search_args::parse_timeout;
use super::{console, picture};
use crate::case::complete::Goal;
use crate::case::{Author, Case, Origin, Shader};
use crate::error::AnyError;
use crate::formats::fossilize::Archive;
use crate::formats::{Loaded, Translator, load_case, load_module};
use crate::oracle::harness::Harness;
use crate::sys::{files, process};
use crate::vulkan::{self, Description, Outcome, Request};

const DEFAULT_SIZE: [u32; 2] = [256, 256];

#[derive(Debug, Args)]
#[command(after_help = "\
Exit status:
  0 the driver took the case; 1 an error, such as no device; 2 wrong usage;
  3 the case is refused, which is no fault of the driver's;
  4 the driver returned an error, hung or lost the device; 5 an expectation failed.
  A driver crash kills the process by its signal.")]
pub struct VulkanArgs {
    /// The modules of one pipeline, an Amber or VkRunner script, or a Fossilize archive
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,

    #[command(flatten)]
    case: CaseArgs,

    #[command(flatten)]
    driver: DriverArgs,

    /// Call it a hang when the driver takes longer for one pipeline or one command
    /// [default: 60s]
    #[arg(long, value_name = "T", value_parser = parse_timeout)]
    timeout: Option<Duration>,

    /// Save what was drawn last as a PNG file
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

    /// With --run: the size of the picture [default: 256x256]
    #[arg(long, value_name = "WxH", requires = "run", value_parser = parse_size)]
    size: Option<[u32; 2]>,

    /// Try even a case that is invalid, or needs something that the device lacks
    #[arg(long)]
    force: bool,
}

impl DriverArgs {
    /// This program, as a test.
    pub fn harness(&self, timeout: Option<Duration>) -> Result<Harness, AnyError> {
        let mut for_modules = Vec::<OsString>::new();
        if let Some(partner) = &self.partner {
            load_module(partner)?;
            for_modules.extend(["--partner".into(), std::path::absolute(partner)?.into()]);
        }
        for_modules.extend(self.run.then(|| "--run".into()));
        for_modules
            .extend(self.size.map(|[width, height]| format!("--size={width}x{height}").into()));

        let (program, device) = (std::env::current_exe()?, self.device.clone());
        Ok(Harness { program, device, for_modules, force: self.force, timeout })
    }

    pub fn translator(&self) -> Result<Translator, AnyError> {
        let partner = |path: &PathBuf| {
            let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            let module = load_module(path)?.into();
            Ok::<_, AnyError>(Shader { name, module, author: Author::Partner }.into())
        };
        Ok(Translator {
            partner: self.partner.as_ref().map(partner).transpose()?,
            run: self.run.then(|| self.size.unwrap_or(DEFAULT_SIZE)),
        })
    }

    pub fn is_given(&self) -> bool {
        self.device.is_some() || self.partner.is_some() || self.run || self.force
    }

    pub fn goal(&self) -> Goal {
        if self.run { Goal::Run { size: self.size.unwrap_or(DEFAULT_SIZE) } } else { Goal::Build }
    }
}

pub fn run(args: &VulkanArgs) -> Result<ExitCode, AnyError> {
    let is_input = |path| args.files.iter().any(|input| files::is_same_file(path, input));
    if args.picture.as_deref().is_some_and(is_input) {
        return Err("--picture names an input; give it a file of its own".into());
    }

    turn_caches_off();
    let request = Request {
        device: args.driver.device.as_deref(),
        force: args.driver.force,
        timeout: args.timeout.unwrap_or(vulkan::DEFAULT_TIMEOUT),
        give_up,
        note: &|text| console::note(text),
        warn: &|text| console::warning(text),
    };

    let result = load_case(&args.files, &args.case.options()).and_then(|loaded| match loaded {
        Loaded::Case(input) => run_case(Case::clone(&input.case), args, request),
        Loaded::Archive(archive) => build_archive(&archive, args, request),
    });
    result.or_else(|error| {
        let error = error.downcast::<vulkan::Error>()?;
        console::error(&error);
        Ok(error.exit_status().into())
    })
}

fn run_case(mut case: Case, args: &VulkanArgs, request: Request<'_>) -> Result<ExitCode, AnyError> {
    let driver = &args.driver;
    if case.origin == Origin::Modules {
        if args.picture.is_some() && !driver.run {
            return Err("--picture needs --run, or a script".into());
        }
        case = driver.translator()?.with_partner(&case);
    } else if driver.partner.is_some() || driver.size.is_some() {
        return Err("--partner and --size are for modules: a script has its own pipelines".into());
    } else if case.pipelines.is_empty() && case.commands.is_empty() {
        return Err(vulkan::Error::Refused("it has no pipeline and no command".into()).into());
    }

    if args.describe {
        return print_description(&vulkan::describe(&case, driver.goal(), request)?);
    }
    report(&vulkan::submit(&case, driver.goal(), request)?, args)
}

fn report(outcome: &Outcome, args: &VulkanArgs) -> Result<ExitCode, AnyError> {
    let results: String = outcome.results.iter().map(|line| format!("{line}\n")).collect();
    console::print(results.as_bytes())?;
    for failed in &outcome.failed_expectations {
        console::error(format!("expectation failed at line {}: {}", failed.line, failed.mismatch));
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
    if args.driver.run || args.picture.is_some() {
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
    process::exit_at_once(error.exit_status())
}

fn parse_size(text: &str) -> Result<[u32; 2], &'static str> {
    let side = |text: &str| text.parse().ok().filter(|&side| side > 0);
    let sides =
        text.split_once(['x', 'X']).and_then(|(width, height)| side(width).zip(side(height)));
    sides.map(Into::into).ok_or("expected a width and a height, such as 64x64")
}

/// A cached shader is not compiled again, which would hide the bug.
fn turn_caches_off() {
    let switches = [
        ("MESA_SHADER_CACHE_DISABLE", "true"),
        ("__GL_SHADER_DISK_CACHE", "0"),
        ("AMD_VK_USE_PIPELINE_CACHE", "false"),
    ];
    for (name, value) in switches {
        // SAFETY: this subcommand has started no thread yet.
        unsafe { std::env::set_var(name, value) };
    }
}
