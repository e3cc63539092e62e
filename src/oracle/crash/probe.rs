//! Runs a command that may fail, and learns how it does.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use reducer_passes::policy::Policy;
use regex::Regex;

use super::baseline;
use super::debugger::{Debugger, Shortcut, Target, Trace};
use super::failure::{Failure, Output, Relevant};
use super::line::Line;
use super::message::{Background, is_generic};
use super::signature::{Signature, StackSource};
use super::stack::Stack;
use crate::digest::Digest;
use crate::error::AnyError;
use crate::formats::Input;
use crate::oracle::command::CommandTemplate;
use crate::oracle::mistakes;
use crate::oracle::runner::{CANNOT_TELL, Runner, Subject};
use crate::search::Job;
use crate::sys::process::{End, Finished};
use crate::sys::signal;
use crate::vulkan;

/// The failures that count.
pub enum Expectation {
    Any,
    /// Those whose output matches, in place of a learned message and stack.
    Matching(Regex),
    /// Running past the timeout, and nothing else.
    Hang,
}

pub struct Probe {
    pub command: CommandTemplate,
    pub expectation: Expectation,
    /// The command is `spv-reduce vulkan`, whose own errors are not the driver's.
    is_driver: bool,
    debugger: Option<Debugger>,
    /// Endings and messages for which the debugger has found no stack, so it need not look again.
    stackless: Mutex<BTreeSet<(String, Vec<Line>)>>,
    /// What the command printed for each emptied module, if it accepted that.
    baselines: Mutex<BTreeMap<Digest, Vec<Line>>>,
}

#[derive(Debug)]
pub enum Symptom {
    Succeeded,
    TimedOut,
    /// It failed, but not as expected.
    Unexpected,
    /// `spv-reduce vulkan` did not hand the module to the driver.
    Refused(String),
    /// The command cannot work on any module.
    Unusable,
    /// With this ending, such as `SIGSEGV`.
    Failed(String),
}

/// An input that has made the command fail.
#[derive(Clone, Copy)]
pub struct Specimen<'a> {
    pub input: &'a Input,
    pub policy: &'a Policy,
    pub subject: &'a Subject<'a>,
    pub run: &'a Finished,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Thoroughness {
    /// Only the runs that the signature needs.
    Signature,
    WholeFailure,
}

impl Probe {
    pub fn new(command: CommandTemplate, expectation: Expectation, is_driver: bool) -> Self {
        Self {
            command,
            expectation,
            is_driver,
            debugger: Debugger::find(),
            stackless: Mutex::default(),
            baselines: Mutex::default(),
        }
    }

    /// The command, with this program by its name and not by where it is installed.
    pub fn spelling(&self) -> String {
        match &self.command {
            CommandTemplate::Program(words) if self.is_driver => {
                CommandTemplate::Program([&["spv-reduce".into()], &words[1..]].concat()).to_string()
            }
            command => command.to_string(),
        }
    }

    pub fn pattern(&self) -> Option<&Regex> {
        match &self.expectation {
            Expectation::Matching(pattern) => Some(pattern),
            _ => None,
        }
    }

    pub fn is_for_hangs(&self) -> bool {
        matches!(self.expectation, Expectation::Hang)
    }

    /// Whether the command may be one that reads only binaries.
    pub fn may_misread_text(&self) -> bool {
        !self.is_driver && !self.is_for_hangs()
    }

    pub fn symptom(&self, run: &Finished) -> Symptom {
        let end = match (run.end.signal(), run.end) {
            (_, End::Exited(0)) => return Symptom::Succeeded,
            (_, End::TimedOut) if self.is_for_hangs() => return Symptom::Failed("hang".into()),
            (_, End::TimedOut | End::Cancelled) => return Symptom::TimedOut,
            (_, End::Exited(126 | 127)) => return Symptom::Unusable,
            // Unless the user says otherwise, this is a busy device and no bug.
            (_, CANNOT_TELL) if self.pattern().is_none() => return Symptom::Unexpected,
            (_, End::OutOfMemory) => "out of memory".into(),
            (Some(number), _) | (None, End::Signalled(number)) => signal::name(number),
            (None, End::Exited(status)) => format!("exit status {status}"),
        };

        let stderr = run.stderr.text();
        let is_status = |status: u8| run.end == End::Exited(status.into());
        if let Some((_, reason)) =
            stderr.split_once(vulkan::REFUSAL).filter(|_| is_status(vulkan::REFUSED))
        {
            return Symptom::Refused(reason.trim_start_matches(':').trim().into());
        }
        let is_own_error =
            matches!(run.end, End::Exited(..128)) && !is_status(vulkan::DRIVER_ERROR);
        if self.is_driver && is_own_error {
            return Symptom::Unusable;
        }

        let is_expected = match &self.expectation {
            Expectation::Any => true,
            Expectation::Matching(pattern) => {
                pattern.is_match(&stderr) || pattern.is_match(&run.stdout.text())
            }
            Expectation::Hang => false,
        };
        if is_expected { Symptom::Failed(end) } else { Symptom::Unexpected }
    }

    /// Runs the command a few more times, to tell what belongs to the failure from what does not.
    pub fn learn(
        &self,
        specimen: Specimen<'_>,
        runner: &Runner,
        thoroughness: Thoroughness,
        job: &Job,
    ) -> Result<Failure, AnyError> {
        let Specimen { subject, run, .. } = specimen;
        let target =
            Target { command: &self.command, runner, subject, failure: run, job, shortcut: None };
        let mut failure = self.observe(target, &Background::default(), thoroughness)?;
        if failure.relevant == Relevant::Nothing && thoroughness == Thoroughness::Signature {
            return Ok(failure);
        }

        if let Some(shortcut) =
            failure.shortcut.take().filter(|_| thoroughness == Thoroughness::WholeFailure)
        {
            let trace = self.trace(Target { shortcut: Some(&shortcut), ..target }, 1)?;
            let is_same =
                matches!(trace, Trace::Stacks(stacks) if failure.signature.has_stacks(&stacks));
            failure.shortcut = is_same.then_some(shortcut);
        }

        let mut lines = failure.signature.lines.clone();
        let has_choice = lines.len() > 1;
        let may_be_all_harmless =
            thoroughness == Thoroughness::WholeFailure && !failure.telling.is_empty();
        if has_choice || may_be_all_harmless {
            failure.background.harmless = self.harmless_lines(specimen, runner, job)?;
            failure.set_message(Output::of(run, subject.module, &failure.background).message);
        }

        let causes = failure.relevant.filter(&failure.telling);
        let is_silent = causes.iter().all(is_generic);
        if has_choice {
            lines = causes;
        }
        if lines.len() > 1 {
            let again = runner.run(&self.command, subject, job)?;
            let printed = Output::of(&again, subject.module, &Background::default()).message.all;
            let lasting: Vec<_> =
                lines.iter().filter(|line| line.is_among(&printed)).cloned().collect();
            if again.end == run.end && !lasting.is_empty() {
                failure.is_open_ended |= lasting.len() < lines.len();
                lines = lasting;
            }
        }

        if failure.relevant != Relevant::Nothing {
            failure.signature.set_lines(lines);
            failure.caveat = self.caveat(&failure.signature, run.end, is_silent);
        }
        Ok(failure)
    }

    /// The failure of one run, with the debugger's help.
    pub(super) fn observe(
        &self,
        target: Target<'_>,
        background: &Background,
        thoroughness: Thoroughness,
    ) -> Result<Failure, AnyError> {
        let end = target.failure.end;
        let Symptom::Failed(ending) = self.symptom(target.failure) else {
            return Err(format!("the command {end}, which is not the failure").into());
        };
        let mut signature = Signature::ending_as(ending);

        let is_over_limit = matches!(end, End::TimedOut | End::OutOfMemory);
        let Output { mut message, stacks } =
            Output::of(target.failure, target.subject.module, background);
        if is_over_limit {
            // Where the limit strikes is chance.
            message.telling.clear();
            message.unexplained.clear();
        }

        let is_compared = self.pattern().is_none() && !is_over_limit;
        let (stacks, source) = match is_compared || thoroughness == Thoroughness::WholeFailure {
            true => {
                self.find_stacks(target, stacks, (signature.end.clone(), message.telling.clone()))?
            }
            false => (Vec::new(), StackSource::None),
        };

        let relevant = match end.signal().is_some_and(signal::is_fault) {
            _ if !is_compared => Relevant::Nothing,
            true if stacks.is_empty() => Relevant::Diagnostics,
            true => Relevant::Nothing,
            false => Relevant::Everything,
        };
        signature.set_lines(relevant.filter(&message.telling));
        if is_compared {
            signature.set_stacks(&stacks, source);
        } else {
            signature.message = self.pattern().map(|pattern| format!("output matches /{pattern}/"));
        }

        let mut failure = Failure {
            signature,
            stack: stacks.iter().flat_map(Stack::listing).collect(),
            caveat: None,
            relevant,
            telling: Vec::new(),
            unexplained: Vec::new(),
            printed: Vec::new(),
            background: background.clone(),
            is_open_ended: false,
            shortcut: Shortcut::to(&stacks)
                .filter(|_| is_compared && source == StackSource::Debugger),
        };
        failure.set_message(message);
        Ok(failure)
    }

    /// Whether a run on another file fails just as this did, whatever pattern the user gave.
    pub fn fails_alike(
        &self,
        failure: &Failure,
        runner: &Runner,
        other: &Subject<'_>,
    ) -> Result<bool, AnyError> {
        let job = Job::default();
        let run = runner.run(&self.command, other, &job)?;
        if !matches!(self.symptom(&run), Symptom::Failed(_)) {
            return Ok(false);
        }

        let target = Target {
            command: &self.command,
            runner,
            subject: other,
            failure: &run,
            job: &job,
            shortcut: None,
        };
        let other = self.observe(target, &failure.background, Thoroughness::WholeFailure)?;
        Ok(failure.differences(&other, &failure.signature).is_empty())
    }

    fn find_stacks(
        &self,
        target: Target<'_>,
        printed: Vec<Stack>,
        message: (String, Vec<Line>),
    ) -> Result<(Vec<Stack>, StackSource), AnyError> {
        const MOST_TRIES: u32 = 12;

        let end = target.failure.end;
        let is_returned_error = self.is_driver && end.signal().is_none();
        let is_known_stackless = lock(&self.stackless).contains(&message);
        // What a crash handler prints starts in that handler, so the debugger knows better.
        let is_printed_enough = !printed.is_empty() && end.signal().is_none();
        let trace = if is_printed_enough
            || is_returned_error
            || is_known_stackless
            || !Debugger::can_explain(end)
        {
            Trace::Stackless
        } else {
            self.trace(target, MOST_TRIES)?
        };

        Ok(match trace {
            Trace::Stacks(stacks) => (stacks, StackSource::Debugger),
            _ if !printed.is_empty() => (printed, StackSource::Printed),
            Trace::Stackless => {
                // Silent failures have nothing in common that would make the next one stackless too.
                lock(&self.stackless).extend(Some(message).filter(|(_, lines)| !lines.is_empty()));
                (Vec::new(), StackSource::None)
            }
            Trace::Missed | Trace::Unavailable => (Vec::new(), StackSource::Unknown),
        })
    }

    /// Takes note of a signature that an earlier run learned.
    pub fn remember(&self, signature: &Signature) {
        if signature.stack_source == StackSource::None && !signature.lines.is_empty() {
            lock(&self.stackless).insert((signature.end.clone(), signature.lines.clone()));
        }
    }

    /// Tries again while the failure does not show: it may be flaky, and gdb now and then loses a
    /// short-lived process of a script.
    pub(super) fn trace(&self, target: Target<'_>, most_tries: u32) -> Result<Trace, AnyError> {
        const PATIENCE: Duration = Duration::from_secs(30);

        let Some(debugger) = &self.debugger else { return Ok(Trace::Unavailable) };
        let start = Instant::now();
        let mut tries = 0;
        loop {
            let trace = debugger.trace(target)?;
            tries += 1;
            let is_worn_out = tries >= most_tries || tries > 1 && start.elapsed() > PATIENCE;
            if !matches!(trace, Trace::Missed) || is_worn_out || target.job.is_cancelled() {
                return Ok(trace);
            }
        }
    }

    fn harmless_lines(
        &self,
        specimen: Specimen<'_>,
        runner: &Runner,
        job: &Job,
    ) -> Result<Vec<Line>, AnyError> {
        let module = baseline::emptiest(specimen.input, specimen.policy)?.to_bytes();
        let Some(subject) = Subject::new(specimen.input, &module, specimen.subject.format)? else {
            return Ok(Vec::new());
        };
        let digest = Digest::of(&subject.file);
        if let Some(known) = lock(&self.baselines).get(&digest) {
            return Ok(known.clone());
        }

        // The user may have set no limit yet, and this module has not been seen to end.
        let run = runner.timed_after(specimen.run).run(&self.command, &subject, job)?;
        let lines = if run.succeeded() {
            Output::of(&run, &module, &Background::default()).message.all
        } else {
            Vec::new()
        };
        lock(&self.baselines).insert(digest, lines.clone());
        Ok(lines)
    }

    fn caveat(&self, signature: &Signature, end: End, is_silent: bool) -> Option<String> {
        let is_crash = end.signal().is_some_and(signal::is_crash);
        let lacks_stack = is_crash && signature.stack_source == StackSource::Unknown;
        let has_stack = signature.frames.iter().any(|frame| frame != "?");
        if has_stack || !is_silent && !lacks_stack {
            return None;
        }

        let stack = match self.debugger {
            Some(_) => "gdb shows no stack for it",
            None => "there is no stack for it (install gdb to get one)",
        };
        let ending = &signature.end;
        Some(match is_silent {
            true => format!(
                "the failure prints no cause and {stack}, so any such {ending} counts as the same"
            ),
            false => format!(
                "the failure has a message but {stack}, so any {ending} with that message counts as the same"
            ),
        })
    }

    /// Why this run is no start for a reduction.
    pub fn not_a_failure(&self, run: &Finished) -> AnyError {
        let ended = format!("the command {}", run.end);
        let flaky = "if it fails only rarely, add --retries N";
        let (problem, remedy) = match self.symptom(run) {
            Symptom::Refused(reason) => return format!("{}: {reason}", vulkan::REFUSAL).into(),
            Symptom::Unusable if self.is_driver => {
                return format!("the driver cannot be reached:\n{}", run.excerpt()).into();
            }
            Symptom::Unusable => {
                let remedy = mistakes::diagnose(&self.command.to_string(), run).unwrap_or_default();
                return format!("the command cannot be run:\n{}\nhint: {remedy}", run.excerpt())
                    .into();
            }
            _ if run.end == CANNOT_TELL => (ended, flaky),
            _ if self.is_for_hangs() => (
                format!(
                    "the command does not hang: it {} after {:.2} s",
                    run.end,
                    run.elapsed.as_secs_f64()
                ),
                "lower --timeout if it is only slow, or use --crash if it fails",
            ),
            Symptom::Succeeded if self.is_driver => ("the driver accepts the module".into(), flaky),
            Symptom::Succeeded => ("the command succeeds on it".into(), flaky),
            Symptom::Unexpected => (
                format!("{ended}, but its output does not match"),
                "correct --match, or leave it out",
            ),
            _ => (ended, flaky),
        };
        mistakes::not_interesting(&self.command.to_string(), run, &problem, remedy)
    }
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
