//! The main command: one input, one test, one result.

use std::fs;
use std::path::Path;
use std::sync::mpsc::sync_channel;
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;
use std::time::Instant;

use reducer_passes::ir::Module;

use super::args::ReduceArgs;
use super::console::Console;
use super::destination::Destination;
use super::progress::Progress;
use super::resume::{self, Start};
use super::{first_run, summary};
use crate::error::AnyError;
use crate::formats::{self, Format, Input, LoadOptions};
use crate::journal::{Journal, JournalHeader, Question};
use crate::oracle::conditions::Fingerprinter;
use crate::oracle::{Established, Oracle, Runner, TestSpec};
use crate::reduction::Reduction;
use crate::report::{Conclusion, Report, Size};
use crate::search::{Event, Observer, Settings, Statistics};
use crate::sync::lock;
use crate::sys::files::write_atomically;
use crate::sys::{self, interrupt};
use crate::tool::Tool;
use crate::validation::Validation;

/// Hashing a driver and its libraries would take longer than a short reduction.
const LARGEST_HASHED_PROGRAM: u64 = 256 << 10;

pub fn run(args: &ReduceArgs) -> Result<(), AnyError> {
    let started = Instant::now();
    let path = args.input.as_deref().expect("clap requires an input");
    let source = resume::source(args, path);
    let target_env = args.search.validation.target_env.as_deref();
    let input = formats::load(&source, LoadOptions { shader: args.shader.as_deref(), target_env })?;
    let mut destination = Destination::check(args, path, &input)?;

    let spec = args.spec()?;
    let fingerprinter = Fingerprinter::new(spec.commands(), LARGEST_HASHED_PROGRAM);
    let question = Question::new(&input.contents, args.description(&spec), args.search.limits());
    let start = Start::find(args, &destination, &question, &fingerprinter)?;

    sys::prepare_for_tests()?;
    let console = Console::new(args.verbosity);
    for warning in input.assumptions.iter().chain(&destination.surprise(path, &input)) {
        console.warn(warning);
    }

    let runner = runner(args, &spec, &input, &start);
    let first_runs = FirstRuns { args, input: &input, spec: &spec, console: &console };
    let (established, validation) = first_runs.run(&runner, &start)?;
    let report = first_report(args, path, &input, &destination, &established, &validation);
    let Established { oracle, learned, .. } = established;
    let settings = Settings { has_missed_input: learned.has_missed_input, ..args.settings() };

    let header = JournalHeader::new(question, fingerprinter.conditions(&runner.loaded()), learned);
    let journal = start
        .begin(header, &source, &mut destination, &console)
        .inspect_err(|_| console.end_status())?;

    let progress = Mutex::new(Progress::new(console, destination, report, started));
    let run = Session { args, path, oracle, journal, progress };
    let searches = || run.reduce_all(input, validation, &settings);
    let result = interrupt::promptly(searches, || drop(run.conclude(None)));
    let concluded = run.conclude(result.as_ref().ok());
    result.and(concluded)
}

fn runner(args: &ReduceArgs, spec: &TestSpec, input: &Input, start: &Start) -> Runner {
    let mut runner = spec.runner(args.search.limits(), args.search.jobs);
    runner.note_loading(true);
    if let Some(prefix) = &args.temp_file_prefix {
        let earlier_format =
            |needs_binary| if needs_binary { Format::Binary } else { input.format };
        runner.keep_candidates(
            prefix.as_ref(),
            start.learned().map(|learned| earlier_format(learned.needs_binary)),
        );
    }
    runner
}

/// What happens before anything is written.
struct FirstRuns<'a> {
    args: &'a ReduceArgs,
    input: &'a Input,
    spec: &'a TestSpec,
    console: &'a Console,
}

impl FirstRuns<'_> {
    fn run(&self, runner: &Runner, start: &Start) -> Result<(Established, Validation), AnyError> {
        let stopped_early = || {
            self.console.end_status();
            self.console
                .insist("stopped before the input had proved interesting; nothing was written");
        };
        let result = interrupt::promptly(|| self.side_by_side(runner, start), stopped_early);
        match &result {
            Ok((established, _)) => {
                summary::announce_test(self.console, self.args, self.input, &established.oracle)
            }
            Err(_) if interrupt::signal().is_some() => stopped_early(),
            Err(_) => self.console.end_status(),
        }
        result
    }

    /// The test and the validator may each take seconds on the input.
    fn side_by_side(
        &self,
        runner: &Runner,
        start: &Start,
    ) -> Result<(Established, Validation), AnyError> {
        let request = self.args.search.validation.request();
        request.tool()?;
        self.console.status("running the test on the input");

        let (echo, output) = sync_channel(64);
        runner.echo_next_run(Some(echo));
        thread::scope(|scope| {
            scope.spawn(move || first_run::show_if_slow(self.console, &output));
            let validation = scope.spawn(|| request.choose(&self.input.module));
            let established =
                self.spec.establish(self.input, runner, &self.args.settings(), start.learned());
            runner.echo_next_run(None);

            let validation = validation.join().map_err(|_| "the built-in verifier panicked");
            Ok((established?, validation??))
        })
    }
}

fn first_report(
    args: &ReduceArgs,
    path: &Path,
    input: &Input,
    destination: &Destination,
    established: &Established,
    validation: &Validation,
) -> Report {
    let mut report = Report::new();
    report.input = path.display().to_string();
    report.output = destination.path.display().to_string();
    report.command = established.oracle.command();
    report.arguments = std::env::args_os().map(|word| word.display().to_string()).collect();
    report.signature = established.oracle.signature();
    report.rules = validation.description.clone();
    report.tests = established.runs;
    report.before = Size::of_all(input);
    report.after = report.before;

    if args.report.is_some() {
        let for_text = |name| Tool::find(name).filter(|_| input.format != Format::Binary);
        let validator = validation.spirv_val.as_ref().map(|validator| validator.tool.clone());
        let tools = [
            ("spirv-val", validator),
            ("spirv-as", for_text("spirv-as")),
            ("spirv-dis", for_text("spirv-dis")),
        ];
        let versions = tools.into_iter().filter_map(|(name, tool)| Some((name, tool?.version()?)));
        report.tool_versions.extend(versions);
    }
    report
}

struct Session<'a> {
    args: &'a ReduceArgs,
    path: &'a Path,
    oracle: Oracle,
    journal: Option<Arc<Journal>>,
    /// Shared with the thread that ends a run which is slow to obey a signal.
    progress: Mutex<Progress>,
}

impl Session<'_> {
    /// Reduces the module, or each shader of an Amber script in turn, and returns the last result.
    fn reduce_all(
        &self,
        mut input: Input,
        mut validation: Validation,
        limits: &Settings,
    ) -> Result<Module, AnyError> {
        self.progress().save_input(&input)?;
        loop {
            let settings = self.begin_search(&input, &validation, limits);
            let reduction = Reduction::new(&input, &self.oracle, self.journal.as_deref());
            let outcome = reduction.run(
                &validation,
                &settings,
                &mut Following { run: self, input: &input },
            )?;
            self.progress().end_search(&input, &outcome, self.oracle.signature())?;

            let Some(next) =
                input.next_shader(&outcome.best)?.filter(|_| !outcome.ending.is_cut_short())
            else {
                if self.progress().has_new_result() && interrupt::signal().is_none() {
                    let comparison = reduction.compare(&outcome)?.unwrap_or_default();
                    self.progress().report_differences(comparison.differences);
                }
                return Ok(outcome.best);
            };
            input = next;
            validation = self.args.search.validation.request().choose(&input.module)?;
        }
    }

    /// Returns the settings with what is left of the limits.
    fn begin_search(&self, input: &Input, validation: &Validation, limits: &Settings) -> Settings {
        let mut progress = self.progress();
        let name = input
            .shader_name()
            .map_or(self.path.display().to_string(), |name| format!("shader {name}"));
        progress.console.say(format_args!("reducing {name}: {}", Size::of(&input.module)));
        summary::announce_validation(&progress.console, validation);
        progress.begin_search(input);

        Settings {
            step_limit: limits
                .step_limit
                .map(|limit| limit.saturating_sub(progress.report().steps)),
            time_limit: limits
                .time_limit
                .map(|limit| limit.saturating_sub(progress.start.elapsed())),
            ..limits.clone()
        }
    }

    /// Sums up, also for a run that a signal or an error has cut short.
    fn conclude(&self, result: Option<&Module>) -> Result<(), AnyError> {
        let mut progress = self.progress();
        let mut report = progress.report();
        progress.console.end_status();
        match result {
            _ if interrupt::signal().is_some() => report.ending = Conclusion::Signal,
            Some(_) if progress.destination.earlier().is_some() => {}
            Some(module) => summary::show_small_result(&progress.console, module),
            None => report.ending = Conclusion::Error,
        }

        progress.destination.close()?;
        if progress.destination.holds_result() {
            summary::summarise(&progress, &report, self.journal.is_some());
        }
        if let Some(path) = &self.args.report {
            write_atomically(path, report.to_json().as_bytes())?;
        }

        // A scheduler that always passes --resume may start a finished job once more.
        if self.journal.is_some() && !report.ending.is_cut_short() && !self.args.resume {
            let _ = fs::remove_file(resume::journal_path(&progress.destination.path));
        }
        Ok(())
    }

    fn progress(&self) -> MutexGuard<'_, Progress> {
        lock(&self.progress)
    }
}

struct Following<'a> {
    run: &'a Session<'a>,
    input: &'a Input,
}

impl Observer for Following<'_> {
    fn notify(&mut self, event: Event<'_>, statistics: &Statistics) -> Result<(), AnyError> {
        self.run.progress().notify(self.input, event, statistics)
    }
}
