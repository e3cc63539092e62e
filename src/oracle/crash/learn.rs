//! From one failing run to a whole failure, with its signature.

use reducer_passes::policy::Policy;

use super::debugger::{FailedRun, Shortcut, Trace};
use super::failing_command::{FailingCommand, Symptom};
use super::failure::{Failure, Output, Relevant};
use super::message::{Background, is_generic};
use super::signature::{Signature, StackSource};
use super::stack::Stack;
use crate::error::AnyError;
use crate::formats::Input;
use crate::oracle::runner::Runner;
use crate::oracle::test_files::TestFiles;
use crate::search::Job;
use crate::sys::process::{End, Finished};
use crate::sys::signal;

/// An input that has made the command fail.
#[derive(Clone, Copy)]
pub struct FailedInput<'a> {
    pub input: &'a Input,
    pub policy: &'a Policy,
    pub subject: &'a TestFiles<'a>,
    pub run: &'a Finished,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    /// Only the runs that the signature needs.
    Signature,
    WholeFailure,
}

impl FailingCommand {
    /// Runs the command a few more times, to tell what belongs to the failure from what does not.
    pub fn learn(
        &self,
        failed_input: FailedInput<'_>,
        runner: &Runner,
        detail: Detail,
        job: &Job,
    ) -> Result<Failure, AnyError> {
        let FailedInput { input, policy, subject, run } = failed_input;
        let target = FailedRun {
            command: &self.command,
            runner,
            subject,
            failure: run,
            job,
            shortcut: None,
        };
        let mut failure = self.observe(target, &Background::default(), detail)?;
        if failure.relevant == Relevant::Nothing && detail == Detail::Signature {
            return Ok(failure);
        }

        if let Some(shortcut) = failure.shortcut.take().filter(|_| detail == Detail::WholeFailure) {
            let trace = self.stacks.trace(FailedRun { shortcut: Some(&shortcut), ..target }, 1)?;
            let is_same =
                matches!(trace, Trace::Stacks(stacks) if failure.signature.has_stacks(&stacks));
            failure.shortcut = is_same.then_some(shortcut);
        }

        let mut lines = failure.signature.lines.clone();
        let has_choice = lines.len() > 1;
        let may_be_all_harmless = detail == Detail::WholeFailure && !failure.telling.is_empty();
        if has_choice || may_be_all_harmless {
            failure.background.harmless = self.baselines.harmless_lines(input, policy, target)?;
            failure.set_message(Output::of(run, subject.case, &failure.background).message);
        }

        let causes = failure.relevant.filter(&failure.telling);
        let is_silent = causes.iter().all(is_generic);
        if has_choice {
            lines = causes;
        }
        if lines.len() > 1 {
            let again = runner.run(&self.command, subject, job)?;
            let printed = Output::of(&again, subject.case, &Background::default()).message.all;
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
        target: FailedRun<'_>,
        background: &Background,
        detail: Detail,
    ) -> Result<Failure, AnyError> {
        let end = target.failure.end;
        let Symptom::Failed(ending) = self.symptom(target.failure) else {
            return Err(format!("the command {end}, which is not the failure").into());
        };
        let mut signature = Signature::ending_as(ending);

        let is_over_limit = matches!(end, End::TimedOut | End::OutOfMemory)
            || self.reported_hang(target.failure).is_some();
        let says_it_all = is_over_limit || self.has_failed_expectation(target.failure);
        let Output { mut message, stacks } =
            Output::of(target.failure, target.subject.case, background);
        if says_it_all {
            // Where a limit strikes is chance, and the line of an expectation moves.
            message.telling.clear();
            message.unexplained.clear();
        }

        let is_compared = self.pattern().is_none() && !says_it_all;
        // Our own harness returns a driver's error from `main`.
        let has_no_stack = self.is_driver() && end.signal().is_none();
        let is_stack_wanted = is_compared || detail == Detail::WholeFailure;
        let (stacks, source) = match is_stack_wanted && !has_no_stack {
            true => self.stacks.find(
                target,
                stacks,
                (signature.end.clone(), message.telling.clone()),
            )?,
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
        other: &TestFiles<'_>,
    ) -> Result<bool, AnyError> {
        let job = Job::default();
        let run = runner.run(&self.command, other, &job)?;
        if !matches!(self.symptom(&run), Symptom::Failed(_)) {
            return Ok(false);
        }

        let target = FailedRun {
            command: &self.command,
            runner,
            subject: other,
            failure: &run,
            job: &job,
            shortcut: None,
        };
        let other = self.observe(target, &failure.background, Detail::WholeFailure)?;
        Ok(failure.differences(&other, &failure.signature).is_empty())
    }

    fn caveat(&self, signature: &Signature, end: End, is_silent: bool) -> Option<String> {
        let is_crash = end.signal().is_some_and(signal::is_crash);
        let lacks_stack = is_crash && signature.stack_source == StackSource::Unknown;
        let has_stack = signature.frames.iter().any(|frame| frame != "?");
        if has_stack || !is_silent && !lacks_stack {
            return None;
        }

        let stack = self.stacks.why_there_is_no_stack();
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
}
