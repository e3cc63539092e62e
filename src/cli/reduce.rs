//! The main command, up to the point where the input has proved interesting.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use super::args::ReduceArgs;
use super::console::Console;
use super::destination::Destination;
use super::first_run::FirstRuns;
use super::progress::Progress;
use super::resume::{self, Start};
use super::session::Session;
use super::target::spelled;
use super::{archive, output, summary};
use crate::case::complete::Staging;
use crate::case::{Origin, given};
use crate::error::AnyError;
use crate::formats::{Format, Input, load_case};
use crate::journal::{JournalHeader, Question};
use crate::oracle::conditions::Fingerprinter;
use crate::oracle::crash::{FailingCommand, OtherBugs};
use crate::oracle::{Established, NotInteresting, Runner, TestSpec, UnreadFormat};
use crate::reference::Referee;
use crate::report::Report;
use crate::search::Settings;
use crate::sys::{self, interrupt};
use crate::tool::Tool;
use crate::validation::Validations;

/// Hashing a driver and its libraries would take longer than a short reduction.
const LARGEST_HASHED_PROGRAM: u64 = 256 << 10;

pub fn run(args: &ReduceArgs) -> Result<(), AnyError> {
    let started = Instant::now();
    let paths = args.inputs();
    let sources = resume::sources(args, &paths);
    let mut input = load(args, &sources)?;
    let mut destination = Destination::check(args, &paths, &input)?;

    let in_folder =
        |folder| OtherBugs::in_folder(folder, destination.translator.clone()).map(Arc::new);
    let other_bugs = args.other_bugs.as_deref().map(in_folder).transpose()?;

    let spec = args.spec()?;
    let fingerprinter = Fingerprinter::new(spec.commands(), LARGEST_HASHED_PROGRAM);
    let question =
        Question::new(input.digest()?, args.description(&spec, &input.case), args.search.limits());
    let start = Start::find(args, &destination, &question, &fingerprinter)?;

    sys::prepare_for_tests()?;
    let console = Console::new(args.verbosity);
    for warning in
        input.warnings.iter().chain(&output::surprise(&destination.out, &paths[0], &input))
    {
        console.warn(warning);
    }

    check_given_data(args, &input, &destination.translator.staging, &console)?;

    let mut report = Report::new();
    report.pipelines.before = input.case.pipeline_count();
    let runner = runner(args, &spec, &input, &start)?;
    let first_runs = FirstRuns { args, spec: &spec, console: &console, runner: &runner };
    let (established, validations) = first_runs.guarded(|| {
        input = archive::narrow(&first_runs, &sources[0], &input)?;
        establish(&first_runs, &mut input, &start)
    })?;
    summary::announce_test(&console, args, &input, &established.oracle);

    report.input = spelled(&paths.iter().map(PathBuf::as_path).collect::<Vec<_>>());
    describe_setup(&mut report, args, &input, &established, &validations);
    let Established { mut oracle, learned, .. } = established;
    oracle.other_bugs = other_bugs.clone();
    let settings = Settings {
        has_missed_input: learned.has_missed_input,
        staging: destination.translator.staging.clone(),
        ..args.settings()
    };

    let header = JournalHeader::new(question, fingerprinter.conditions(&runner.loaded()), learned);
    let journal = start
        .begin(header, args, &sources[0], &mut destination, &console)
        .inspect_err(|_| console.end_status())?;

    let progress = Mutex::new(Progress::new(console, destination, report, &input, started));
    let session = Session { args, settings, other_bugs, journal, progress };
    let searches = || session.reduce(input, oracle, validations);
    let result = interrupt::promptly(searches, || drop(session.conclude(false)));
    let concluded = session.conclude(result.is_ok());
    result.and(concluded)
}

fn load(args: &ReduceArgs, paths: &[PathBuf]) -> Result<Input, AnyError> {
    let input = load_case(paths, &args.case_options())?.into_input()?;
    if args.ready_made.seeks_wrong_code() {
        return match input.case.origin {
            Origin::Archive => {
                Err("an archive has no commands and no data, so it has no outputs to be wrong"
                    .into())
            }
            _ => Ok(input.without_expectations()),
        };
    }

    let wants_module =
        args.output.as_deref().and_then(Format::named_by).is_some_and(Format::is_module);
    Ok(if wants_module { input.spliced().unwrap_or(input) } else { input })
}

/// For a test of the user's, whose data is known only as far as they have said.
fn check_given_data(
    args: &ReduceArgs,
    input: &Input,
    staging: &Staging,
    console: &Console,
) -> Result<(), AnyError> {
    let data = &args.ready_made.failure.data;
    data.check_fit(&input.case, false)?;
    if !data.is_given() || args.ready_made.is_vulkan() || args.ready_made.seeks_wrong_code() {
        return Ok(());
    }

    let lacking: Vec<_> = given::lacking(&input.case).iter().map(ToString::to_string).collect();
    if !lacking.is_empty() {
        console.warn(format_args!(
            "there is no --data for {}, so the test is taken to give what 'vulkan --run' does there",
            lacking.join(", ")
        ));
    }

    match Referee::new(&input.case, staging.clone(), true) {
        Err(reason) if reason.is_undefined => Err(format!(
            "{reason}\nhint: with this data, any output is right for the input; check --data"
        )
        .into()),
        _ => Ok(()),
    }
}

/// A test of the user's may look for something that a script loses when it is written anew.
fn establish(
    first_runs: &FirstRuns<'_>,
    input: &mut Input,
    start: &Start,
) -> Result<(Established, Validations), AnyError> {
    let error = match first_runs.run(input, start.learned()) {
        Err(error) if error.is::<NotInteresting>() || error.is::<UnreadFormat>() => error,
        result => return result,
    };
    let is_rewritten =
        !input.format.is_module() && input.archive().is_none() && !input.is_spliced();
    if first_runs.spec.driver().is_some() || !is_rewritten {
        return Err(error);
    }

    let Some(spliced) = input.spliced() else {
        let hint = "the test gets the script written anew, with its shaders in SPIR-V assembly and \
                    without comments; --temp-file-prefix keeps a copy";
        return Err(format!("{error}\nhint: {hint}").into());
    };
    let established = first_runs.run(&spliced, start.learned())?;
    first_runs.console.warn(
        "the test does not find the bug once the script is written anew; so only its assembly \
         shaders are reduced, and the rest stays as it is",
    );
    spliced.warnings.iter().for_each(|warning| first_runs.console.warn(warning));
    *input = spliced;
    Ok(established)
}

fn runner(
    args: &ReduceArgs,
    spec: &TestSpec,
    input: &Input,
    start: &Start,
) -> Result<Runner, AnyError> {
    let mut runner = spec.runner(args.search.limits(), args.search.jobs);
    if let Some(harness) = spec.driver().and_then(FailingCommand::harness) {
        runner.start_standby(harness)?;
    }
    runner.note_loading(true);
    if let Some(prefix) = &args.temp_file_prefix {
        let earlier_format =
            |needs_binary| if needs_binary { Format::Binary } else { input.format };
        runner.keep_candidates(
            prefix.as_ref(),
            start.learned().map(|learned| earlier_format(learned.needs_binary)),
        );
    }
    Ok(runner)
}

fn describe_setup(
    report: &mut Report,
    args: &ReduceArgs,
    input: &Input,
    established: &Established,
    validations: &Validations,
) {
    report.command = established.oracle.command();
    report.arguments = std::env::args_os().map(|word| word.display().to_string()).collect();
    let signature = established.oracle.signature().filter(|_| !args.search.anonymise);
    report.signature = signature.map(|signature| signature.to_string());
    report.tests = established.runs;

    if args.report.is_some() {
        let for_text = |name| Tool::find(name).filter(|_| input.format.is_text());
        let validator =
            validations.values().find_map(|one| Some(one.spirv_val.as_ref()?.tool.clone()));
        let tools = [
            ("spirv-val", validator),
            ("spirv-as", for_text("spirv-as")),
            ("spirv-dis", for_text("spirv-dis")),
        ];
        let versions = tools.into_iter().filter_map(|(name, tool)| Some((name, tool?.version()?)));
        report.tool_versions.extend(versions);
    }
}
