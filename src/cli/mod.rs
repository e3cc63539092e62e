//! The command line: flags, subcommands, progress and messages.

mod archive;
mod args;
mod case_args;
mod console;
mod destination;
mod doubts;
mod first_run;
mod inspect;
mod manual;
mod output;
mod picture;
mod progress;
mod ready_made;
mod reduce;
mod replay;
mod resume;
mod run;
mod run_args;
mod search_args;
mod session;
mod slow_output;
mod summary;
mod target;
mod triage;
mod validation_args;
mod vulkan;
mod wrong_code;

use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser, Subcommand};

use crate::error::AnyError;
use crate::oracle::STANDBY_FLAG;
use crate::sys::{self, interrupt};

/// Shrinks a SPIR-V module, or a whole pipeline, to the few instructions that still show a bug.
#[derive(Debug, Parser)]
#[command(
    name = "spv-reduce",
    version,
    override_usage = "spv-reduce INPUT... --test TEST [OPTIONS]\n       \
                      spv-reduce INPUT... --crash CMD [OPTIONS]\n       \
                      spv-reduce INPUT... --vulkan [OPTIONS]\n       \
                      spv-reduce INPUT... --wrong-code (--vulkan | --through CMD) [OPTIONS]\n       \
                      spv-reduce INPUT [OPTIONS] -- PROGRAM [ARGS]...\n       \
                      spv-reduce COMMAND ...",
    after_help = include_str!("help.txt"),
    max_term_width = 100,
    arg_required_else_help = true,
    args_conflicts_with_subcommands = true,
    args_override_self = true,
    subcommand_negates_reqs = true,
    disable_help_subcommand = true
)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    reduce: args::ReduceArgs,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// Turn a directory of failing modules into one report for each bug
    Triage(Box<triage::TriageArgs>),
    /// Hand modules, a script or an archive to the installed Vulkan driver
    Vulkan(vulkan::VulkanArgs),
    /// Interpret modules or a script once: is it defined, and what must it give?
    Run(run::RunArgs),
    /// Show the loops and dominators that the passes see
    Inspect(inspect::InspectArgs),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Print the manual page
    Man,
}

/// The whole program. Not a stable interface.
pub fn main() -> ExitCode {
    if sys::serve_as_helper() {
        return ExitCode::SUCCESS;
    }

    sys::start_up();
    let is_standby = std::env::args_os().nth(1).is_some_and(|flag| flag == STANDBY_FLAG);
    let cli = if is_standby { vulkan::stand_by().map(Cli::parse_from) } else { Ok(Cli::parse()) };

    match (cli.and_then(dispatch), interrupt::exit_status()) {
        (_, Some(status)) => status.into(),
        (Ok(status), None) => status,
        (Err(error), None) => {
            console::error(error);
            ExitCode::FAILURE
        }
    }
}

fn dispatch(cli: Cli) -> Result<ExitCode, AnyError> {
    match cli.command {
        None if cli.reduce.list_passes => manual::list_passes()?,
        None => match cli.reduce.misuse() {
            Some((kind, message)) => Cli::command().error(kind, message).exit(),
            None => reduce::run(&cli.reduce)?,
        },
        Some(Command::Triage(args)) => match args.misuse() {
            Some(message) => Cli::command().error(ErrorKind::ArgumentConflict, message).exit(),
            None => triage::run(&args)?,
        },
        Some(Command::Vulkan(args)) => return vulkan::run(&args),
        Some(Command::Run(args)) => return run::run(&args),
        Some(Command::Inspect(args)) => inspect::run(&args)?,
        Some(Command::Completions { shell }) => manual::completions(shell, Cli::command())?,
        Some(Command::Man) => manual::man_page(Cli::command())?,
    }
    Ok(ExitCode::SUCCESS)
}
