//! `spv-reduce vulkan`, and the flags that it shares with `--vulkan`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;

use super::console;
use crate::error::AnyError;
use crate::formats::{self, LoadOptions};
use crate::oracle::command::CommandTemplate;
use crate::vulkan::{self, Request};

#[derive(Debug, Args)]
#[command(after_help = "\
Exit status:
  0 the driver took the module; 1 an error, such as no device; 2 wrong usage;
  3 the module is refused, which is no fault of the driver's;
  4 the driver returned an error. A driver crash kills the process by its signal.")]
pub struct VulkanArgs {
    /// A SPIR-V binary or SPIR-V assembly, with compute, vertex or fragment entry points
    file: PathBuf,

    #[command(flatten)]
    driver: DriverArgs,
}

#[derive(Debug, Args)]
#[group(id = "driver")]
pub struct DriverArgs {
    /// The Vulkan device, by index or by a part of its name [default: the first]
    #[arg(long)]
    device: Option<String>,

    /// Your own vertex shader for a fragment shader, or the reverse [default: a generated one]
    #[arg(long, value_name = "FILE")]
    partner: Option<PathBuf>,

    /// Dispatch one workgroup of a compute shader on fixed buffers, and print what changed
    #[arg(long)]
    run: bool,

    /// Try even a module that is invalid, or needs something that the device lacks
    #[arg(long)]
    force: bool,
}

impl DriverArgs {
    /// This program, as a command that hands `{}` to the driver.
    pub fn command(&self) -> Result<CommandTemplate, AnyError> {
        let mut words = vec![std::env::current_exe()?.into(), OsString::from("vulkan")];
        words.extend(self.device.as_ref().map(|device| format!("--device={device}").into()));
        if let Some(partner) = &self.partner {
            load(partner)?;
            words.extend(["--partner".into(), std::path::absolute(partner)?.into()]);
        }
        words.extend(self.run.then(|| "--run".into()));
        words.extend(self.force.then(|| "--force".into()));
        words.push("{}".into());
        Ok(CommandTemplate::Program(words))
    }
}

pub fn run(args: &VulkanArgs) -> Result<ExitCode, AnyError> {
    turn_caches_off();
    let DriverArgs { device, partner, run, force } = &args.driver;
    let module = load(&args.file)?;
    let partner = partner.as_deref().map(load).transpose()?;
    let partner = partner.as_ref();
    let device = device.as_deref();
    let request = Request { module: &module, partner, device, run: *run, force: *force };
    match vulkan::submit(request, &|text| console::note(text)) {
        Ok(changes) => {
            console::print(
                changes.into_iter().map(|line| line + "\n").collect::<String>().as_bytes(),
            )?;
            Ok(ExitCode::SUCCESS)
        }
        Err(error) => {
            console::error(&error);
            Ok(error.exit_status().into())
        }
    }
}

fn load(path: &Path) -> Result<reducer_passes::ir::Module, AnyError> {
    Ok(formats::load(path, LoadOptions::default())?.module)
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
