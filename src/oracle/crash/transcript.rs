//! What gdb printed while it followed a command, and which of its stops was the failure.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::stack::{Cause, Frame, Stack};
use crate::pattern::fixed;
use crate::sys::process::End;
use crate::sys::signal;

/// Printed by `stack.gdb`.
const MARKER: &str = "--- spv-reduce: stop ---";

static SIGNAL: LazyLock<Regex> = LazyLock::new(|| fixed(r"received signal (SIG\w+),"));
static STARTED: LazyLock<Regex> =
    LazyLock::new(|| fixed(r"process (\d+) is executing new program"));
static EXITED: LazyLock<Regex> =
    LazyLock::new(|| fixed(r"\(process (\d+)\) exited (normally|with code (\d+))"));
static PROCESS: LazyLock<Regex> = LazyLock::new(|| fixed(r"(?m)^process (\d+)$"));
static MAPPING: LazyLock<Regex> =
    LazyLock::new(|| fixed(r"(?m)^\s*0x([0-9a-f]+)\s+0x([0-9a-f]+)\s[^/\n]*(/.*\S)"));
static FRAME: LazyLock<Regex> = LazyLock::new(|| {
    fixed(concat!(
        r"(?m)^#\d+\s+0x(?<address>[0-9a-f]+) in (?<function>.*) \((\.\.\.)?\)",
        r"( at (?<path>.*):(?<line>\d+)| from .*)?$",
    ))
});
static FAULT: LazyLock<Regex> = LazyLock::new(|| fixed(r"(?m)^fault (\d+) (\d+)$"));

pub struct Transcript {
    /// The process that gdb started.
    first: Option<String>,
    /// In the order of their last stops.
    processes: Vec<Inferior>,
}

#[derive(Default)]
struct Inferior {
    id: String,
    stops: Vec<Stop>,
    /// `None` if it was killed, or not seen to end.
    status: Option<i32>,
}

struct Stop {
    reason: Reason,
    frames: Vec<Frame>,
    is_in_handler: bool,
    is_overflow: bool,
}

#[derive(PartialEq, Eq)]
enum Reason {
    Signal(String),
    Throw,
    EndOfCatch,
    Exit,
}

impl Transcript {
    pub fn parse(log: &str) -> Self {
        let first = STARTED.captures(log).map(|found| found[1].to_owned());
        let mut transcript = Self { first, processes: Vec::new() };

        let parts: Vec<_> = log.split(MARKER).collect();
        for pair in parts.windows(2) {
            if let Some(found) = PROCESS.captures(pair[1]) {
                let mut process = transcript.take(&found[1]);
                process.stops.push(Stop::parse(pair[0], pair[1]));
                transcript.processes.push(process);
            }
        }

        for found in EXITED.captures_iter(log) {
            let known = transcript.processes.iter_mut().find(|process| process.id == found[1]);
            let status =
                found.get(3).map_or(Some(0), |octal| i32::from_str_radix(octal.as_str(), 8).ok());
            match known {
                Some(process) => process.status = status,
                None => transcript.processes.push(Inferior {
                    id: found[1].into(),
                    stops: Vec::new(),
                    status,
                }),
            }
        }
        transcript
    }

    fn take(&mut self, id: &str) -> Inferior {
        match self.processes.iter().position(|process| process.id == id) {
            Some(index) => self.processes.remove(index),
            None => Inferior { id: id.into(), ..Inferior::default() },
        }
    }

    pub fn has_run(&self) -> bool {
        self.first.is_some()
    }

    /// Whether the command failed in gdb too.
    pub fn shows(&self, end: End) -> bool {
        let first = self.processes.iter().find(|process| self.is_first(process));
        let has_status = first.is_some_and(|process| {
            let was_exiting = process.stops.last().is_some_and(|stop| stop.reason == Reason::Exit);
            process.status.map_or(was_exiting, |status| End::Exited(status) == end)
        });
        let mut stops = self.processes.iter().flat_map(|process| &process.stops);
        has_status || end.signal().is_some_and(|number| stops.any(|stop| stop.is_signal(number)))
    }

    /// The stacks that explain this ending; none if it was not the work of native code.
    pub fn stacks_of(&self, end: End) -> Vec<Stack> {
        // The device may have been busy this time, or another bug may have struck first.
        let status = self
            .processes
            .iter()
            .find(|process| self.is_first(process))
            .and_then(|first| first.status);
        if status.map(End::Exited).is_some_and(|now| {
            now != end && (now.signal().is_none() || now.signal() != end.signal())
        }) && end.signal() != Some(signal::TRAP)
        {
            return Vec::new();
        }

        // A script may turn its tool's crash into a status, and `timeout` raises the signal again.
        let crashes = self.processes.iter().filter_map(|process| process.crash(end.signal()));
        let is_lone_tool = self.processes.len() <= 2;
        let exits = self.processes.iter().rev().filter(|_| end.signal().is_none());
        let exits = exits
            .filter_map(|process| process.failing_exit(is_lone_tool || self.is_first(process)));
        crashes.chain(exits).find(|stacks| !stacks.is_empty()).unwrap_or_default()
    }

    fn is_first(&self, process: &Inferior) -> bool {
        self.first.as_ref() == Some(&process.id)
    }
}

impl Inferior {
    /// A signal that the process handled and lived through is no crash.
    fn crash(&self, number: Option<i32>) -> Option<Vec<Stack>> {
        let at = match number {
            Some(number) => self.stops.iter().rposition(|stop| stop.is_signal(number))?,
            None => self.stops.len().checked_sub(1)?,
        };
        let stop = &self.stops[at];
        let Reason::Signal(name) = &stop.reason else {
            return stop.is_in_handler.then(|| self.stacks_at(at));
        };
        // gdb keeps SIGTRAP to itself, so the process goes on after it.
        (self.status != Some(0) || name == "SIGTRAP").then(|| self.stacks_at(at))
    }

    fn failing_exit(&self, is_the_tool: bool) -> Option<Vec<Stack>> {
        let at = self.stops.iter().rposition(|stop| stop.reason == Reason::Exit)?;
        let stacks = self.stacks_at(at);
        // A script's helpers, such as `cmp`, exit from `main` as a matter of course.
        let is_telling = is_the_tool || stacks.iter().any(|stack| stack.depth() > 1);
        (self.status != Some(0) && is_telling).then_some(stacks)
    }

    fn stacks_at(&self, mut at: usize) -> Vec<Stack> {
        // A crash handler ends the process, or raises the signal again, at the place of any crash.
        while at > 0 && self.stops[at].is_caused_by(&self.stops[at - 1]) {
            at -= 1;
        }

        let stop = &self.stops[at];
        let mut stacks: Vec<_> = stop.stack().into_iter().collect();
        let thrown = self.first_throw_behind(at).filter(|_| stop.cause() == Cause::Deliberate);
        if let Some(origin) = thrown.and_then(Stop::stack) {
            stacks.retain(|stack| stack.depth() > 1 && !stack.listing().eq(origin.listing()));
            stacks.push(origin);
        }
        stacks
    }

    /// A caught exception has left the stack by the time that the tool gives up. Its handler may
    /// have thrown others, to wrap it or while clearing up.
    fn first_throw_behind(&self, at: usize) -> Option<&Stop> {
        let mut in_flight = 0_usize;
        let mut first = None;
        for stop in &self.stops[..at] {
            match stop.reason {
                Reason::Throw if in_flight == 0 => {
                    first = Some(stop);
                    in_flight = 1;
                }
                Reason::Throw => in_flight += 1,
                Reason::EndOfCatch => in_flight = in_flight.saturating_sub(1),
                _ => {}
            }
        }

        // A handler that has ended may have left an error to return, but hardly a signal to raise.
        first.filter(|_| in_flight > 0 || self.stops[at].reason == Reason::Exit)
    }
}

impl Stop {
    /// gdb gives the reason before the marker, and the script prints the rest after it.
    fn parse(before: &str, after: &str) -> Self {
        // What follows the last line is gdb's own, and may look like a frame.
        let report = FAULT.find(after).map_or(after, |last| &after[..last.end()]);
        let mappings: Vec<_> =
            MAPPING.captures_iter(report).filter_map(|found| mapping(&found)).collect();
        let frames: Vec<_> =
            FRAME.captures_iter(report).map(|found| frame(&found, &mappings)).collect();

        let innermost = frames.first().map(Frame::name).unwrap_or_default();
        let reason = match SIGNAL.captures_iter(before).last() {
            Some(found) => Reason::Signal(found[1].into()),
            None if innermost == "_Unwind_RaiseException" => Reason::Throw,
            None if innermost.contains("__cxa_end_catch") => Reason::EndOfCatch,
            None => Reason::Exit,
        };
        let distance_from_stack = FAULT
            .captures(report)
            .and_then(|found| Some(found[1].parse::<u64>().ok()?.abs_diff(found[2].parse().ok()?)));
        Self {
            reason,
            frames,
            is_in_handler: report.contains("<signal handler called>"),
            is_overflow: distance_from_stack.is_some_and(|distance| distance < 1 << 16),
        }
    }

    fn is_signal(&self, number: i32) -> bool {
        self.reason == Reason::Signal(signal::name(number))
    }

    fn is_caused_by(&self, earlier: &Self) -> bool {
        let top = |stop: &Self| stop.frames.first().map(|frame| frame.object.clone());
        let is_repeat = self.reason == earlier.reason
            && top(self) == top(earlier)
            && self.cause() != Cause::Deliberate;
        matches!(earlier.reason, Reason::Signal(_)) && (self.is_in_handler || is_repeat)
    }

    fn cause(&self) -> Cause {
        match &self.reason {
            Reason::Signal(name) if name == "SIGSEGV" && self.is_overflow => Cause::Overflow,
            Reason::Signal(name) if matches!(name.as_str(), "SIGSEGV" | "SIGBUS" | "SIGFPE") => {
                Cause::Fault
            }
            _ => Cause::Deliberate,
        }
    }

    fn stack(&self) -> Option<Stack> {
        Stack::new(self.frames.clone(), self.cause())
    }
}

/// Addresses, and the file that is mapped there.
type Mapping<'a> = (Range<u64>, &'a str);

/// Code that was compiled from the module has no place that lasts from one candidate to the next.
fn mapping<'a>(found: &regex::Captures<'a>) -> Option<Mapping<'a>> {
    let (_, [start, end, path]) = found.extract();
    let is_generated = path.ends_with("(deleted)") || path.contains("/spv-reduce-scratch-");
    (!is_generated).then_some((hexadecimal(start)?..hexadecimal(end)?, path))
}

fn frame(found: &regex::Captures<'_>, mappings: &[Mapping<'_>]) -> Frame {
    let object = || {
        let address = hexadecimal(&found["address"])?;
        let (_, path) = mappings.iter().find(|(range, _)| range.contains(&address))?;
        let (first, _) = mappings.iter().find(|(_, other)| other == path)?;
        Some(((*path).to_owned(), address.checked_sub(first.start)?))
    };
    let source = || {
        Some((found.name("path")?.as_str().to_owned(), found.name("line")?.as_str().parse().ok()?))
    };
    let function = Some(&found["function"]).filter(|name| *name != "??").map(String::from);
    Frame { function, source: source(), object: object() }
}

fn hexadecimal(digits: &str) -> Option<u64> {
    u64::from_str_radix(digits, 16).ok()
}
