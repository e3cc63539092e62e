//! `spv-reduce triage`: flags, progress and the closing summary.

use std::path::PathBuf;

use clap::{ArgGroup, Args, ValueHint};

use super::console::{Console, Verbosity, counted};
use super::doubts;
use super::ready_made::FailureArgs;
use super::search_args::{FLAGS_NEED_A_COMMAND, SearchArgs};
use crate::error::AnyError;
use crate::oracle::{TestCommand, TestSpec};
use crate::search::Settings;
use crate::sys::{self, interrupt};
use crate::triage::{Shard, Summary, Triage, TriageEvent};

#[derive(Debug, Args)]
#[command(group(ArgGroup::new("kind_of_test").required(true)))]
#[command(group(ArgGroup::new("is_run").args(["run", "wrong_code", "keep_defined"]).multiple(true)))]
#[command(mut_arg("timeout", |flag| flag.help(
    "End a test after this long [default: 60 s for an input, and from that run for its candidates]"
)))]
#[command(after_help = "\
Each bug gets OUTDIR/NAME/ with the reduced file, a script that reproduces it, inputs.txt and report.md.
OUTDIR/index.html and OUTDIR/summary.json list them all. Run the same command again to resume, or
to take in new files. Limits apply to each reduction. To split the work:

    parallel -q -I @ spv-reduce triage DIR --crash 'tool {}' -o OUTDIR --shard @/4 ::: 1 2 3 4
    spv-reduce triage DIR --crash 'tool {}' -o OUTDIR")]
pub struct TriageArgs {
    /// The modules, scripts and archives, in this directory and below it
    #[arg(value_name = "DIR", value_hint = ValueHint::DirPath)]
    folder: PathBuf,

    /// Where the reports go, and the work that a later run builds on
    #[arg(short, long, value_name = "OUTDIR", value_hint = ValueHint::DirPath)]
    output: PathBuf,

    /// Do part I of N, counting from 1; a last run without --shard merges the parts
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,

    /// Let a script read files outside its own folder
    #[arg(long)]
    read_outside: bool,

    #[command(flatten)]
    verbosity: Verbosity,

    #[command(flatten)]
    test: FailureArgs,

    #[command(flatten)]
    search: SearchArgs,
}

impl TriageArgs {
    pub fn misuse(&self) -> Option<&'static str> {
        (self.search.reduce_flags && self.test.vulkan).then_some(FLAGS_NEED_A_COMMAND)
    }
}

pub fn run(args: &TriageArgs) -> Result<(), AnyError> {
    let failing_command = args.test.failing_command(args.search.timeout)?;
    let validation = args.search.validation.request();
    validation.tool()?;
    let spec = TestSpec {
        test: TestCommand::Failure(failing_command.clone()),
        requirements: args.search.requirements()?,
    };

    sys::prepare_for_tests()?;
    let console = Console::new(args.verbosity);
    let translator = args.test.translator()?;
    let triage = Triage {
        folder: &args.folder,
        output: &args.output,
        shard: args.shard,
        failing_command,
        spec,
        limits: args.search.limits(),
        settings: Settings { staging: translator.staging.clone(), ..args.search.settings() },
        goals: args.search.goals(),
        validation,
        may_read_outside: args.read_outside,
        data: &args.test.data.data,
        subgroup_size: args.test.data.subgroup_size,
        translator,
        tell: &|event| tell(&console, event),
    };
    let stopped = || {
        console.end_status();
        console.insist("stopped; the same command goes on from here");
    };
    let summary = interrupt::promptly(|| crate::triage::run(&triage), stopped);
    console.end_status();
    match summary {
        Err(_) if interrupt::signal().is_some() => stopped(),
        Err(error) => return Err(error),
        Ok(Some(summary)) => summarise(&console, &summary, &triage),
        Ok(None) => {
            console.say("this shard is done; a last run without --shard writes the reports")
        }
    }
    Ok(())
}

fn tell(console: &Console, event: TriageEvent<'_>) {
    match event {
        TriageEvent::Examined { path, verdict, done, total } => {
            console.status(format_args!("running the inputs: {done} of {total}"));
            console.detail(format_args!("{}: {verdict}", path.display()));
        }
        TriageEvent::Grouped { files, failures, signatures } => console.say(format_args!(
            "{}: {}, with {}",
            counted(files, "file"),
            counted(failures, "failure"),
            counted(signatures, "signature")
        )),
        TriageEvent::Reducing { path, signature } => {
            console.say(format_args!("reducing {}: {signature}", path.display()));
        }
        TriageEvent::Shrunk { size, tests } => {
            console.status(format_args!("{size}, {}", counted(tests, "test")));
        }
        TriageEvent::Reduced { before, outcome, tests, differences } => {
            let after = outcome.best.instruction_count();
            console.say(format_args!(
                "    from {before} instructions to {after}, in {}",
                counted(tests, "test")
            ));
            doubts::tell(console, outcome.ending, outcome.last_steps, outcome.rechecks);
            if !differences.is_empty() {
                console.warn(doubts::differences(differences));
            }
        }
        TriageEvent::Note(text) => console.say(text),
        TriageEvent::Warning(text) => console.warn(text),
    }
}

fn summarise(console: &Console, summary: &Summary, triage: &Triage<'_>) {
    console.say(format_args!("\n{}", summary.headline()));
    for bug in &summary.bugs {
        let inputs = counted(bug.inputs.len(), "input");
        let size = bug.after.instructions;
        let unfinished = if bug.ending.is_cut_short() { " when a limit was reached" } else { "" };
        console.say(format_args!("  {}: {inputs}, {size} instructions{unfinished}", bug.name));
        if triage.goals.reduces_flags {
            console.say(format_args!("    command: {}", bug.command));
        }
        if triage.goals.anonymises && bug.recognisable.as_ref().is_none_or(|left| !left.is_empty())
        {
            doubts::tell_remnants(console, bug.recognisable.as_deref());
        }
    }
    for (status, files) in summary.set_aside() {
        console.say(format_args!("{}: {}", status.heading(), counted(files.len(), "file")));
    }
    console.say(format_args!("reports: {}", triage.output.join("index.html").display()));
    if let Some(folder) = triage.private_folder() {
        console.say(format_args!(
            "not to be sent: {}, where inputs.txt says which input is which",
            folder.display()
        ));
    }
}
