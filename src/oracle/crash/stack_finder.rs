//! Gets the stack of a failure: from its output, or else from the debugger.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::debugger::{FailedRun, Trace};
use super::line::Line;
use super::signature::{Signature, StackSource};
use super::stack::Stack;
use super::{gdb, lldb};
use crate::digest::Digest;
use crate::error::AnyError;
use crate::sync::lock;
use crate::sys::process::End;
use crate::sys::programs::find_on_path;
use crate::sys::{DEBUGGERS, signal};

pub struct StackFinder {
    /// Its name and its path.
    debugger: Option<(&'static str, PathBuf)>,
    /// Endings and messages for which the debugger has found no stack, so it need not look again.
    stackless: Mutex<BTreeSet<(String, Vec<Line>)>>,
    /// What the debugger has found, by the crash's return addresses and by whether it took a shortcut.
    known: Mutex<BTreeMap<(Digest, bool), Vec<Stack>>>,
}

impl StackFinder {
    pub(super) fn new() -> Self {
        Self {
            debugger: DEBUGGERS.iter().find_map(|&name| Some((name, find_on_path(name)?))),
            stackless: Mutex::default(),
            known: Mutex::default(),
        }
    }

    /// Completes "the failure has a message but ...".
    pub(super) fn why_there_is_no_stack(&self) -> String {
        match (&self.debugger, DEBUGGERS.first()) {
            (Some(("lldb", _)), _) => {
                "lldb, which cannot run a line that needs a shell, shows no stack for it".into()
            }
            (Some((name, _)), _) => format!("{name} shows no stack for it"),
            (None, Some(name)) => format!("there is no stack for it (install {name} to get one)"),
            (None, None) => "there is no stack for it".into(),
        }
    }

    /// `printed` are the stacks in the output. `message` is the ending and the telling lines.
    pub(super) fn find(
        &self,
        target: FailedRun<'_>,
        printed: Vec<Stack>,
        message: (String, Vec<Line>),
    ) -> Result<(Vec<Stack>, StackSource), AnyError> {
        const MOST_TRIES: u32 = 12;

        let end = target.failure.end;
        let is_known_stackless = lock(&self.stackless).contains(&message);
        // What a crash handler prints starts in that handler, so the debugger knows better.
        let is_printed_enough = !printed.is_empty() && end.signal().is_none();
        let trace = if is_printed_enough || is_known_stackless || !may_have_stack(end) {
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

    pub(super) fn trace(&self, target: FailedRun<'_>, most_tries: u32) -> Result<Trace, AnyError> {
        let key = target
            .failure
            .return_addresses
            .clone()
            .map(|addresses| (addresses, target.shortcut.is_some()));
        if let Some(stacks) = key.as_ref().and_then(|key| lock(&self.known).get(key).cloned()) {
            return Ok(Trace::Stacks(stacks));
        }

        let trace = self.debug(target, most_tries)?;
        if let (Some(key), Trace::Stacks(stacks)) = (key, &trace) {
            lock(&self.known).insert(key, stacks.clone());
        }
        Ok(trace)
    }

    /// Tries again while the failure does not show: it may be flaky, and gdb now and then loses a
    /// short-lived process of a script.
    fn debug(&self, target: FailedRun<'_>, most_tries: u32) -> Result<Trace, AnyError> {
        const PATIENCE: Duration = Duration::from_secs(30);

        let Some((name, debugger)) = &self.debugger else { return Ok(Trace::Unavailable) };
        let start = Instant::now();
        let mut tries = 0;
        loop {
            let trace = if *name == "lldb" {
                lldb::trace(debugger, target)?
            } else {
                gdb::trace(debugger, target)?
            };
            tries += 1;
            let is_worn_out = tries >= most_tries || tries > 1 && start.elapsed() > PATIENCE;
            if !matches!(trace, Trace::Missed) || is_worn_out || target.job.is_cancelled() {
                return Ok(trace);
            }
        }
    }
}

fn may_have_stack(end: End) -> bool {
    end.signal().map_or(matches!(end, End::Exited(_)), signal::is_crash)
}
