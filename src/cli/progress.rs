//! Follows the search: saves each gain, and tells the user what happens.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use super::console::{Console, counted, indented, spell_time};
use super::destination::Destination;
use super::target::spelled;
use super::{doubts, summary};
use crate::case::Case;
use crate::course::Purpose;
use crate::error::AnyError;
use crate::formats::Input;
use crate::oracle::crash::FailureComparison;
use crate::reference::Referee;
use crate::report::{Conclusion, Report, Size};
use crate::search::{Event, Outcome, Statistics, Verdict};
use crate::validation::Validations;

pub struct Progress {
    pub console: Console,
    pub destination: Destination,
    pub start: Instant,
    /// Without the running search, which is in `running`.
    report: Report,
    running: Statistics,
    pub best: Arc<Case>,
    /// The smallest case that failed a recheck, and where it is kept.
    pub unreliable: Option<(Size, String)>,
}

impl Progress {
    pub fn new(
        console: Console,
        destination: Destination,
        report: Report,
        input: &Input,
        start: Instant,
    ) -> Self {
        let (running, best) = (Statistics::default(), input.case.clone());
        Self { console, destination, start, report, running, best, unreliable: None }
    }

    /// The figures so far.
    pub fn report(&self) -> Report {
        let mut report = self.report.clone();
        report.add(&self.running);
        report.output = spelled(&self.destination.out.paths(&self.best));
        report.seconds = self.start.elapsed().as_millis() as f64 / 1000.0;
        report.after = self.destination.earlier().unwrap_or(Size::of(&self.best));
        report.pipelines.after = self.best.pipeline_count();
        report
    }

    /// The case that a search starts from.
    pub fn save_input(&mut self, input: &Input, cause: &str) -> Result<(), AnyError> {
        // An archive's modules are counted once its pipelines are read.
        if self.report.before == Size::default() {
            self.report.before = Size::of(&input.case);
        }
        if self.save(input, &input.case)? {
            self.destination.remember(input, &input.case, cause)?;
        }
        Ok(())
    }

    /// Whether OUT holds something that this run has made of the input.
    pub fn has_new_result(&self) -> bool {
        self.destination.earlier().is_none() && self.report.passes.iter().any(|pass| pass.gains > 0)
    }

    pub fn report_comparison(&mut self, comparison: FailureComparison) {
        if !comparison.differences.is_empty() {
            self.console.warn(doubts::differences(&comparison.differences));
        }
        self.report.wrong_values = comparison.wrong_values();
        self.report.differences = comparison.differences;
        self.report.stack = comparison.stack;
    }

    pub fn report_picture(&mut self, path: &Path) {
        self.report.picture = Some(path.display().to_string());
    }

    pub fn report_driver(
        &mut self,
        driver: Option<serde_json::Value>,
        reproducer: Option<PathBuf>,
    ) {
        self.report.driver = driver;
        self.report.reproducer = reproducer.map(|path| path.display().to_string());
    }

    pub fn leave_unread(&mut self, reason: &str) {
        self.report.ending = self.report.ending.max(Conclusion::Inconclusive);
        self.console.warn(format_args!("the pipelines that are left stay as they are: {reason}"));
    }

    pub fn report_command(&mut self, command: String, tests: u64) {
        self.report.tests += tests;
        if command != self.report.command {
            self.console.say(format_args!("the failure stays with: {command}"));
            self.report.command = command;
        }
    }

    pub fn report_remnants(&mut self, recognisable: Option<Vec<String>>) {
        self.report.recognisable = recognisable;
    }

    pub fn begin_search(
        &mut self,
        purpose: Purpose,
        input: &Input,
        validations: &Validations,
    ) -> Result<(), AnyError> {
        let what = match (purpose, self.report.steps) {
            (Purpose::Anonymising, _) => "anonymising it".into(),
            (Purpose::Again, _) => "reducing it again".into(),
            (Purpose::First, 0) => format!("reducing {}", self.report.input),
            (Purpose::First, _) => format!("reducing it as {}", input.format.description()),
        };
        self.console.say(format_args!("{what}: {}", extent(&input.case)));
        if purpose == Purpose::Anonymising {
            self.replace_earlier(input, &input.case)?;
        }

        let rules = summary::rules_of(validations);
        if self.report.rules.is_empty() {
            summary::announce_validations(&self.console, &input.case, validations);
            self.report.rules = rules;
        }
        self.show_status("starting");
        Ok(())
    }

    pub fn end_search(&mut self, input: &Input, outcome: &Outcome, signature: Option<String>) {
        self.running = Statistics::default();
        self.report.add(&outcome.statistics);
        self.report.ending = self.report.ending.max(outcome.ending.into());
        self.report.flaky |= outcome.flaky;
        self.report.signature = signature;
        if outcome.rechecks.runs > 0 {
            self.report.rechecks = outcome.rechecks.into();
        }

        doubts::tell(&self.console, outcome.ending, outcome.last_steps, outcome.rechecks);
        if outcome.is_last_round_sampled {
            self.console.say("edits of the kinds that kept failing were only sampled; reducing the result again may gain a little");
        }

        // One shader of a script may well be beside the point.
        if outcome.accepts_empty_module && input.format.is_module() {
            self.console.warn(
                "the test accepts even an empty module, so it may ignore its argument; check that \
                 it reads the candidate ($1 in a script, {} in a command) and not the input file",
            );
        }
    }

    /// No search in this format follows, so its result takes the place of a stopped run's.
    pub fn settle(&mut self, input: &Input, outcome: &Outcome) -> Result<(), AnyError> {
        if outcome.ending.is_cut_short() || self.destination.earlier().is_none() {
            return Ok(());
        }

        self.replace_earlier(input, &outcome.best)
    }

    fn replace_earlier(&mut self, input: &Input, best: &Arc<Case>) -> Result<(), AnyError> {
        for copy in self.destination.keep_earlier_if_smaller(best)? {
            self.console.warn(format_args!(
                "the stopped run had a smaller result, which is kept as {}",
                copy.display()
            ));
        }
        self.destination.give_up_earlier();
        self.save(input, best).map(drop)
    }

    pub fn notify(
        &mut self,
        input: &Input,
        event: Event,
        now: &Statistics,
    ) -> Result<(), AnyError> {
        self.running.clone_from(now);
        match event {
            Event::Step { pass, moves, candidate, forecast, verdict } => self.step(pass, moves, candidate, forecast, verdict),
            Event::Gain { pass, best } => self.gain(input, pass, best)?,
            Event::Flaky { unreliable, best } => self.retreat(input, unreliable, best)?,
            Event::Intermittent { rate, retries } => {
                self.report.flaky = true;
                self.console.warn(format_args!(
                    "the test is flaky: the bug showed in {} of {} runs. A candidate gets {} to show it",
                    rate.hits,
                    rate.runs,
                    counted(retries, "run")
                ));
            }
            Event::Definedness(referee) => self.announce_definedness(referee),
            Event::Relaxed { reason } => self.console.say(reason),
            Event::RigBusy { wait } => self.console.warn(format_args!(
                "the test cannot tell (exit status 125) even for a module that it has accepted; \
                 trying again in {}",
                spell_time(wait)
            )),
            Event::RigBroken { wait } => self.console.warn(format_args!(
                "the original input is no longer interesting, so the device or the test rig may be \
                 broken; trying again in {}",
                spell_time(wait)
            )),
            Event::RigRecovered => self.console.warn(
                "the input failed for a while, so the rig may be broken now and then. It is interesting \
                 again, and the verdicts since the last good check are forgotten",
            ),
            Event::ValidatorRequired => {
                self.console.say("spirv-val accepts this result, and is required from now on");
            }
            Event::ValidatorRejected { pass, reason } => self.console.detail(format_args!(
                "{pass}: spirv-val rejects a candidate:{}",
                indented(reason)
            )),
            Event::PassPanicked { pass, message } => self.console.warn(format_args!(
                "pass {pass} panicked, which is a bug in spv-reduce; going on without it:{}",
                indented(message)
            )),
        }
        Ok(())
    }

    fn announce_definedness(&mut self, referee: Result<&Referee, &str>) {
        let means = if referee.is_ok() { "interpreter" } else { "static-rules" };
        if self.report.kept_defined_by.replace(means) == Some(means) {
            return;
        }

        match referee {
            Ok(referee) => {
                self.console.say("kept defined by: the interpreter, which runs each candidate");
                if let Some(doubt) = &referee.doubt {
                    self.console.warn(format_args!(
                        "a part of the input's run is not known, and may stay so in the result: {}",
                        doubt.explanation
                    ));
                }
            }
            Err(reason) => {
                self.console.say(format_args!("kept defined by: static rules, since {reason}"))
            }
        }
    }

    fn step(&self, pass: &str, moves: usize, candidate: &Case, forecast: f32, verdict: Verdict) {
        self.show_status(pass);
        let verdict = match verdict {
            Verdict::Interesting => "interesting",
            Verdict::Boring | Verdict::NearMiss(_) => "not interesting",
            Verdict::OutOfMemory => "out of memory",
            Verdict::Skipped => "the test cannot tell",
            Verdict::TimedOut => "timed out",
        };
        let step = self.report.steps + self.running.steps;
        let edits = counted(moves, "edit");
        let size = extent(candidate);
        self.console.detail(format_args!(
            "step {step}: {pass}, {edits}, {size}, chance {forecast:.2}: {verdict}"
        ));
    }

    fn gain(&mut self, input: &Input, pass: &str, best: &Arc<Case>) -> Result<(), AnyError> {
        let is_news = self.save(input, best)?;
        self.show_status(pass);
        if !is_news {
            return Ok(());
        }

        self.destination.remember(input, best, pass)?;
        if !self.console.is_live() {
            let time = spell_time(self.start.elapsed());
            self.console.say(format_args!("{}, {time}", self.status(pass)));
        }
        Ok(())
    }

    fn retreat(
        &mut self,
        input: &Input,
        unreliable: &Arc<Case>,
        best: &Arc<Case>,
    ) -> Result<(), AnyError> {
        let size = Size::of(unreliable);
        if self.unreliable.as_ref().is_none_or(|(kept, _)| size.bytes < kept.bytes) {
            self.unreliable = Some((size, self.destination.save_flaky(input, unreliable)?));
        }
        self.destination.give_up_earlier();
        self.save(input, best)?;
        self.destination.remember(input, best, "recheck")?;
        self.report.flaky = true;
        self.console.warn(format_args!(
            "the test is flaky: an accepted module of {} instructions failed a recheck. Going back \
             to the last that holds, of {}, and confirming each gain from now on",
            size.instructions,
            best.instruction_count()
        ));
        Ok(())
    }

    /// Returns whether OUT has changed.
    fn save(&mut self, input: &Input, best: &Arc<Case>) -> Result<bool, AnyError> {
        self.best = best.clone();
        self.destination.save(input, best)
    }

    fn show_status(&self, pass: &str) {
        if self.console.is_live() {
            self.console.status(self.status(pass));
        }
    }

    fn status(&self, pass: &str) -> String {
        let tests = counted(self.report.tests + self.running.tests, "test");
        format!("{}: {pass}, {tests}", extent(&self.best))
    }
}

fn extent(case: &Case) -> String {
    let pipelines = counted(case.pipeline_count(), "pipeline");
    match case.pipeline_count() {
        _ if !case.unread_pipelines.is_empty() => pipelines,
        0 | 1 => Size::of(case).to_string(),
        _ => format!("{pipelines}, {}", Size::of(case)),
    }
}
