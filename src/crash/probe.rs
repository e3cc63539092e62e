//! Runs a command that may crash, and tells how it went.

use regex::Regex;
use signal_hook::consts::SIGABRT;

use super::stack::Debugger;
use super::{Signature, message};
use crate::oracle::command::CommandTemplate;
use crate::oracle::interrupt::signal_name;
use crate::oracle::process::{End, Finished};
use crate::oracle::runner::Runner;
use crate::search::{Failure, Job};
use crate::vulkan;

pub struct Probe {
    pub command: CommandTemplate,
    /// What the output must match, in place of a learned line.
    pub pattern: Option<Regex>,
    /// The command is `spv-reduce vulkan`, whose own errors are not the driver's.
    pub is_driver: bool,
    debugger: Option<Debugger>,
}

#[derive(Debug)]
pub enum Symptom {
    Succeeded,
    TimedOut,
    /// It failed, but its output does not match the pattern.
    Unmatched,
    /// `spv-reduce vulkan` did not hand the module to the driver.
    Refused(String),
    /// The command cannot work on any module.
    Unusable,
    /// The signature has no frames yet. They are worth asking for if it is `silent`.
    Failed {
        signature: Signature,
        silent: bool,
    },
}

impl Probe {
    pub fn new(command: CommandTemplate, pattern: Option<Regex>, is_driver: bool) -> Self {
        Self { command, pattern, is_driver, debugger: Debugger::find() }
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

    /// The warning for a silent crash that has no frames.
    pub fn why_no_stack(&self) -> &'static str {
        match self.debugger {
            Some(_) => {
                "the crash prints nothing and gdb shows no stack for it, so any silent \
                        crash with this signal counts as the same"
            }
            None => {
                "the crash prints nothing, so any silent crash with this signal counts as the \
                     same; install gdb to tell them apart"
            }
        }
    }

    /// One plain run.
    pub fn glance(
        &self,
        runner: &Runner,
        file: &[u8],
        job: &Job,
    ) -> Result<(Symptom, Finished), Failure> {
        let run = runner.run(&self.command, file, job)?;
        Ok((self.symptom(&run), run))
    }

    /// Plain runs until one fails, and for a silent crash another in the debugger. Also returns the
    /// number of plain runs.
    pub fn examine(
        &self,
        runner: &Runner,
        file: &[u8],
        tries: u32,
        job: &Job,
    ) -> Result<(Symptom, Finished, u64), Failure> {
        let mut runs = 0;
        loop {
            let (mut symptom, run) = self.glance(runner, file, job)?;
            runs += 1;
            match &mut symptom {
                Symptom::Succeeded | Symptom::Unmatched if runs < tries => continue,
                Symptom::Failed { signature, silent: true } => {
                    signature.frames = self.frames(runner, file, &run, job)?;
                }
                _ => {}
            }
            return Ok((symptom, run, runs.into()));
        }
    }

    pub(super) fn frames(
        &self,
        runner: &Runner,
        file: &[u8],
        crash: &Finished,
        job: &Job,
    ) -> Result<Vec<String>, Failure> {
        let Some(debugger) = &self.debugger else { return Ok(Vec::new()) };
        let attempt = || debugger.top_frames(&self.command, runner, file, crash, job);
        match attempt()? {
            // gdb now and then loses a short-lived process of a script.
            frames if frames.is_empty() && !job.is_cancelled() => attempt(),
            frames => Ok(frames),
        }
    }

    fn symptom(&self, run: &Finished) -> Symptom {
        let is_status = |status: u8| run.end == End::Exited(status.into());
        let end = match (run.end.signal(), run.end) {
            (_, End::Exited(0)) => return Symptom::Succeeded,
            (_, End::TimedOut | End::Cancelled) => return Symptom::TimedOut,
            (_, End::Exited(126 | 127)) => return Symptom::Unusable,
            (Some(signal), _) | (None, End::Signalled(signal)) => signal_name(signal),
            (None, End::Exited(status)) => format!("exit status {status}"),
        };
        let stderr = run.stderr.text();
        if let Some((_, reason)) = stderr.split_once(vulkan::REFUSAL)
            && is_status(vulkan::REFUSED)
        {
            return Symptom::Refused(reason.trim_start_matches(':').trim().into());
        } else if self.is_driver && run.end.signal().is_none() && !is_status(vulkan::DRIVER_ERROR) {
            return Symptom::Unusable;
        }
        let streams = [&stderr[..], &run.stdout.text()];
        let (message, silent) = match &self.pattern {
            Some(pattern) if !streams.iter().any(|text| pattern.is_match(text)) => {
                return Symptom::Unmatched;
            }
            Some(pattern) => (Some(format!("output matches /{pattern}/")), false),
            None => match message::recognised(&streams) {
                Some(message) => (Some(message), false),
                None => (last_words(run, &stderr), Debugger::can_explain(run)),
            },
        };
        Symptom::Failed { signature: Signature { end, message, frames: Vec::new() }, silent }
    }
}

/// A program that ends itself usually says why first. Before a fault, it was only chatting.
fn last_words(run: &Finished, stderr: &str) -> Option<String> {
    message::last(stderr).filter(|_| matches!(run.end.signal(), None | Some(SIGABRT)))
}
