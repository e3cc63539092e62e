//! The main command: one input, one test, one result.

use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Instant;

use reducer_passes::ir::Module;

use super::args::ReduceArgs;
use super::chosen_test::{self, ChosenTest};
use super::console::{Console, spell_time};
use super::destination::Destination;
use super::progress::Progress;
use super::summary;
use crate::files::write_atomically;
use crate::formats::{self, Format, Input, LoadOptions};
use crate::oracle::tool::Tool;
use crate::oracle::validation::Validation;
use crate::oracle::{interrupt, process};
use crate::reduction;
use crate::report::{Conclusion, Report, Size};
use crate::search::{Ending, Event, Failure, Observer, Settings, Statistics};

pub fn run(args: &ReduceArgs) -> Result<(), Failure> {
    let start = Instant::now();
    let path = args.input.as_deref().expect("clap requires an input");
    let target_env = args.search.validation.target_env.as_deref();
    let input = formats::load(path, LoadOptions { shader: args.shader.as_deref(), target_env })?;
    let destination = Destination::check(args, path, &input)?;
    interrupt::install()?;
    process::disable_core_dumps();

    let console = Console::new(args.verbosity);
    let mut settings = args.search.settings();
    let stopped_early = || {
        console.end_status();
        console.insist("stopped before the input had proved interesting; nothing was written");
    };
    let prepared =
        interrupt::promptly(|| prepare(args, &input, &mut settings, &console), stopped_early);
    let (test, validation) = prepared.inspect_err(|_| match interrupt::signal() {
        Some(_) => stopped_early(),
        None => console.end_status(),
    })?;

    let report = first_report(args, path, &input, &destination, &test, &validation);
    let progress = Mutex::new(Progress::new(console, destination, report, start));
    let session = Session { args, path, progress };
    let searches = || session.reduce_all(input, &test, validation, settings);
    let result = interrupt::promptly(searches, || drop(session.conclude(None)));
    let concluded = session.conclude(result.as_ref().ok());
    result.and(concluded)
}

/// Runs the test and the validator on the input side by side, since either may take seconds.
fn prepare(
    args: &ReduceArgs,
    input: &Input,
    settings: &mut Settings,
    console: &Console,
) -> Result<(ChosenTest, Validation), Failure> {
    let request = args.search.validation.request();
    request.tool()?;
    if let Some(assumption) = &input.assumption {
        console.warn(assumption);
    }
    console.status("running the test on the input");
    let (test, validation) = thread::scope(|scope| {
        let validation = scope.spawn(|| request.choose(&input.module));
        (chosen_test::establish(args, input, settings), validation.join())
    });
    let (test, validation) = (test?, validation.map_err(|_| "the built-in verifier panicked")??);
    if let Some(signature) = &test.signature {
        console.say(format_args!("signature: {signature}"));
    }
    if let Some(caveat) = test.caveat {
        console.warn(caveat);
    }
    if let (None, Some(timeout)) = (args.search.timeout, test.timeout) {
        console.say(format_args!("timeout: {} a test; --timeout changes it", spell_time(timeout)));
    }
    Ok((test, validation))
}

fn first_report(
    args: &ReduceArgs,
    path: &Path,
    input: &Input,
    destination: &Destination,
    test: &ChosenTest,
    validation: &Validation,
) -> Report {
    let mut report = Report::new();
    report.input = path.display().to_string();
    report.output = destination.path.display().to_string();
    report.command = test.command.clone();
    report.arguments = std::env::args_os().map(|word| word.display().to_string()).collect();
    report.signature = test.signature.clone();
    report.rules = validation.description.clone();
    report.tests = test.runs;
    let sizes = [&input.module].into_iter().chain(input.later_modules()).map(Size::of);
    report.before = sizes.fold(Size::default(), |sum, size| sum.replacing(Size::default(), size));
    report.after = report.before;
    if args.report.is_some() {
        let for_text = |name| Tool::find(name).filter(|_| input.format != Format::Binary);
        let validator = validation.spirv_val.as_ref().map(|validator| validator.tool.clone());
        let tools = [
            ("spirv-val", validator),
            ("spirv-as", for_text("spirv-as")),
            ("spirv-dis", for_text("spirv-dis")),
        ];
        report
            .tool_versions
            .extend(tools.into_iter().filter_map(|(name, tool)| Some((name, tool?.version()?))));
    }
    report
}

struct Session<'a> {
    args: &'a ReduceArgs,
    path: &'a Path,
    /// Shared with the thread that ends a run which is slow to obey a signal.
    progress: Mutex<Progress>,
}

impl Session<'_> {
    /// Reduces the module, or each shader of an Amber script in turn, and returns the last result.
    fn reduce_all(
        &self,
        mut input: Input,
        test: &ChosenTest,
        mut validation: Validation,
        limits: Settings,
    ) -> Result<Module, Failure> {
        self.save_input(&input)?;
        loop {
            let settings = self.begin_search(&input, &validation, &limits);
            let mut observer = Following { session: self, input: &input };
            let outcome =
                reduction::reduce(&input, &*test.test, &validation, &settings, &mut observer)?;
            self.progress().end_search(&input, &outcome)?;
            match input.next_shader(&outcome.best)? {
                Some(next) if outcome.ending == Ending::Minimal => input = next,
                _ => return Ok(outcome.best),
            }
            validation = self.args.search.validation.request().choose(&input.module)?;
        }
    }

    fn save_input(&self, input: &Input) -> Result<(), Failure> {
        let mut progress = self.progress();
        if let Some(copy) = progress.destination.keep_original(self.path)? {
            progress.console.say(format_args!("the original is kept as {}", copy.display()));
        }
        progress.destination.save(input, &input.module)?;
        progress.destination.remember(input, &input.module, "input")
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
    fn conclude(&self, result: Option<&Module>) -> Result<(), Failure> {
        let mut progress = self.progress();
        let mut report = progress.report();
        progress.console.end_status();
        match result {
            _ if interrupt::signal().is_some() => report.ending = Conclusion::Signal,
            Some(module) => summary::show_small_result(&progress.console, module),
            None => report.ending = Conclusion::Error,
        }
        progress.destination.close()?;
        if progress.destination.holds_result() {
            summary::summarise(&progress, &report, self.path);
        }
        if let Some(path) = &self.args.report {
            write_atomically(path, report.to_json().as_bytes())?;
        }
        Ok(())
    }

    fn progress(&self) -> MutexGuard<'_, Progress> {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct Following<'a> {
    session: &'a Session<'a>,
    input: &'a Input,
}

impl Observer for Following<'_> {
    fn notify(&mut self, event: Event<'_>, statistics: &Statistics) -> Result<(), Failure> {
        self.session.progress().notify(self.input, event, statistics)
    }
}
