//! Follows the search: saves each gain, and tells the user what happens.

use std::path::PathBuf;
use std::time::Instant;

use reducer_passes::ir::Module;

use super::console::{Console, counted, indented, spell_time};
use super::destination::Destination;
use crate::formats::Input;
use crate::report::{Rechecks, Report, Size};
use crate::search::{Event, Failure, Outcome, Statistics, Verdict};

pub struct Progress {
    pub console: Console,
    pub destination: Destination,
    pub start: Instant,
    /// Without the running search, which is in `running`.
    report: Report,
    running: Statistics,
    /// Of the module being reduced, which for an Amber script is a part of `report.after`.
    size: Size,
    /// The smallest module that failed a recheck.
    pub unreliable: Option<(Size, PathBuf)>,
}

impl Progress {
    pub fn new(console: Console, destination: Destination, report: Report, start: Instant) -> Self {
        let (running, size) = Default::default();
        Self { console, destination, start, report, running, size, unreliable: None }
    }

    /// The figures so far.
    pub fn report(&self) -> Report {
        let mut report = self.report.clone();
        report.add(&self.running);
        report.seconds = self.start.elapsed().as_millis() as f64 / 1000.0;
        report
    }

    pub fn begin_search(&mut self, input: &Input) {
        self.size = Size::of(&input.module);
        self.show_status("starting");
    }

    pub fn end_search(&mut self, input: &Input, outcome: &Outcome) -> Result<(), Failure> {
        self.running = Statistics::default();
        self.report.add(&outcome.statistics);
        self.report.ending = outcome.ending.into();
        self.report.flaky |= outcome.flaky;
        let (reproduced, runs) = outcome.reproduced;
        self.report.rechecks = Rechecks { reproduced, runs };
        // One shader of a script may well be beside the point.
        if outcome.accepts_empty_module && input.shader_name().is_none() {
            self.console.warn(
                "the test accepts even an empty module, so it may ignore its argument; check that \
                 it reads the candidate ($1 in a script, {} in a command) and not the input file",
            );
        }
        self.save(input, &outcome.best)
    }

    pub fn notify(&mut self, input: &Input, event: Event, now: &Statistics) -> Result<(), Failure> {
        self.running.clone_from(now);
        match event {
            Event::Step { pass, edits, candidate, verdict } => self.step(pass, edits, candidate, verdict),
            Event::Gain { pass, best } => self.gain(input, pass, best)?,
            Event::Flaky { unreliable, best } => self.retreat(input, unreliable, best)?,
            Event::RigBroken { wait } => self.console.warn(format_args!(
                "the original input is no longer interesting, so the device or the test rig may be \
                 broken; trying again in {}",
                spell_time(wait)
            )),
            Event::RigRecovered => self.console.warn(
                "the input is interesting again; the verdicts since the last good check are forgotten",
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

    fn step(&self, pass: &str, edits: usize, candidate: &Module, verdict: Verdict) {
        self.show_status(pass);
        let verdict = match verdict {
            Verdict::Interesting => "interesting",
            Verdict::Boring => "not interesting",
            Verdict::TimedOut => "timed out",
        };
        let (step, edits) = (self.report.steps + self.running.steps, counted(edits, "edit"));
        let size = Size::of(candidate);
        self.console.detail(format_args!("step {step}: {pass}, {edits}, {size}: {verdict}"));
    }

    fn gain(&mut self, input: &Input, pass: &str, best: &Module) -> Result<(), Failure> {
        self.save(input, best)?;
        self.destination.remember(input, best, pass)?;
        self.show_status(pass);
        if !self.console.is_live() {
            let time = spell_time(self.start.elapsed());
            self.console.say(format_args!("{}, {time}", self.status(pass)));
        }
        Ok(())
    }

    fn retreat(
        &mut self,
        input: &Input,
        unreliable: &Module,
        best: &Module,
    ) -> Result<(), Failure> {
        let size = Size::of(unreliable);
        if self.unreliable.as_ref().is_none_or(|(kept, _)| size.bytes < kept.bytes) {
            self.unreliable = Some((size, self.destination.save_flaky(input, unreliable)?));
        }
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

    fn save(&mut self, input: &Input, best: &Module) -> Result<(), Failure> {
        self.destination.save(input, best)?;
        self.report.after = self.report.after.replacing(self.size, Size::of(best));
        self.size = Size::of(best);
        Ok(())
    }

    fn show_status(&self, pass: &str) {
        if self.console.is_live() {
            self.console.status(self.status(pass));
        }
    }

    fn status(&self, pass: &str) -> String {
        let tests = counted(self.report.tests + self.running.tests, "test");
        format!("{}: {pass}, {tests}", self.report.after)
    }
}
