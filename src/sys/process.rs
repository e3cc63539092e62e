//! Runs a command, and leaves none of its processes behind.

use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use std::{fmt, io, thread};

use wait_timeout::ChildExt;

pub use super::capture::Captured;
use super::os::{ProcessTree, capture};
use super::{interrupt, signal};
use crate::digest::Digest;
use crate::error::AnyError;

/// Between asking the processes to end and killing them.
const GRACE: Duration = Duration::from_millis(300);

/// How soon a cancellation is noticed. The end of the process is noticed at once.
pub(super) const CANCEL_LATENCY: Duration = Duration::from_millis(5);

/// Between two looks at the memory in use, each of which reads the whole process table.
const MEMORY_INTERVAL: Duration = Duration::from_millis(10);

#[derive(Clone, Copy, Debug, Default)]
pub struct Limits {
    pub time: Option<Duration>,
    /// Resident bytes, of all the command's processes together. A limit on address space would
    /// stop drivers and sanitizers, which reserve far more than they use.
    pub memory: Option<u64>,
}

/// How a running command is watched.
#[derive(Clone, Copy)]
pub struct Supervision<'a> {
    pub limits: Limits,
    pub is_cancelled: &'a dyn Fn() -> bool,
    /// Gets the output as it comes.
    pub echo: &'a (dyn Fn(&[u8]) + Sync),
    /// End the command even if we are killed. It is then slower to start.
    pub is_guarded: bool,
}

impl Supervision<'_> {
    pub fn with_timeout(time: Duration) -> Self {
        let limits = Limits { time: Some(time), memory: None };
        Self { limits, is_cancelled: &|| false, echo: &|_| {}, is_guarded: false }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum End {
    Exited(i32),
    /// On Windows, with the code of an exception.
    Signalled(i32),
    TimedOut,
    OutOfMemory,
    /// The job was cancelled, so nobody reads its verdict.
    Cancelled,
}

impl End {
    /// The signal that killed the process or, going by a shell's status, its last command.
    pub fn signal(self) -> Option<i32> {
        match self {
            End::Signalled(signal) => Some(signal),
            End::Exited(status) => signal::behind_shell_status(status),
            _ => None,
        }
    }
}

impl From<ExitStatus> for End {
    fn from(status: ExitStatus) -> Self {
        let exited = || End::Exited(signal::status_as_in_posix(status.code().unwrap_or(0)));
        signal::that_ended(status).map_or_else(exited, End::Signalled)
    }
}

/// Completes "the test ...".
impl fmt::Display for End {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            End::Exited(status) => write!(f, "ended with exit status {status}"),
            End::Signalled(number) => write!(f, "was killed by {}", signal::description(number)),
            End::TimedOut => f.write_str("timed out"),
            End::OutOfMemory => f.write_str("passed the memory limit"),
            End::Cancelled => f.write_str("was cancelled"),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Finished {
    pub end: End,
    pub stdout: Captured,
    pub stderr: Captured,
    pub elapsed: Duration,
    /// Of the stack at its crash, if the process noted that itself.
    pub return_addresses: Option<Digest>,
}

impl Finished {
    pub fn succeeded(&self) -> bool {
        self.end == End::Exited(0)
    }

    /// Standard output, then standard error.
    pub fn output(&self) -> String {
        let mut text = self.stdout.text();
        if !text.is_empty() && !text.ends_with('\n') {
            text.push('\n');
        }
        text + &self.stderr.text()
    }

    /// The last lines of each stream, indented, for a message.
    pub fn excerpt(&self) -> String {
        const LINES: usize = 15;
        const WIDTH: usize = 300;
        let mut kept = Vec::new();
        for stream in [&self.stdout, &self.stderr].into_iter().filter(|s| !s.is_empty()) {
            let text = stream.text();
            let lines: Vec<_> = text.trim_end().lines().collect();
            for line in &lines[lines.len().saturating_sub(LINES)..] {
                kept.push(match line.char_indices().nth_back(WIDTH) {
                    Some((start, _)) => format!("    ...{}", &line[start..]),
                    None => format!("    {line}"),
                });
            }
        }
        kept.join("\n")
    }
}

/// Runs a command with no standard input. Fails with `Interrupted` once a signal stops us.
pub fn run(mut command: Command, supervision: Supervision<'_>) -> Result<Finished, AnyError> {
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    Running::start(command, supervision.is_guarded)?.finish(supervision)
}

impl Supervision<'_> {
    /// Why a command that began then has to end now, if it has.
    pub(super) fn reason_to_end(&self, start: Instant) -> Option<End> {
        if (self.is_cancelled)() || interrupt::signal().is_some() {
            Some(End::Cancelled)
        } else {
            self.limits.time.filter(|&limit| start.elapsed() >= limit).map(|_| End::TimedOut)
        }
    }
}

/// Dropping it kills the command, with all that it has started.
#[derive(Debug)]
pub(super) struct Running {
    pub child: Child,
    tree: ProcessTree,
    start: Instant,
}

impl Running {
    pub fn start(mut command: Command, is_guarded: bool) -> Result<Self, AnyError> {
        interrupt::check()?;
        let start = Instant::now();
        let (child, tree) = ProcessTree::spawn(&mut command, is_guarded)
            .map_err(|error| format!("cannot run {}: {error}", command.get_program().display()))?;
        Ok(Self { child, tree, start })
    }

    pub fn restart_clock(&mut self) {
        self.start = Instant::now();
    }

    /// For a command whose outputs are piped.
    pub fn finish(mut self, supervision: Supervision<'_>) -> Result<Finished, AnyError> {
        let start = self.start;
        let pipes = self.child.stdout.take().zip(self.child.stderr.take()).expect("both are piped");

        let (end, [stdout, stderr]) =
            capture(pipes, supervision.echo, move || self.wait(supervision))?;
        interrupt::check()?;
        Ok(Finished { end: end?, stdout, stderr, elapsed: start.elapsed(), return_addresses: None })
    }

    fn wait(mut self, supervision: Supervision<'_>) -> io::Result<End> {
        let mut last_weighed = self.start;
        loop {
            if let Some(status) = self.child.wait_timeout(CANCEL_LATENCY)? {
                return Ok(status.into());
            } else if let Some(end) = supervision.reason_to_end(self.start) {
                return self.terminate().map(|()| end);
            }

            let is_due = last_weighed.elapsed() >= MEMORY_INTERVAL;
            if let Some(limit) = supervision.limits.memory.filter(|_| is_due) {
                // No grace, in which it would only take more.
                if self.tree.holds_more_than(limit) {
                    return Ok(End::OutOfMemory);
                }
                last_weighed = Instant::now();
            }
        }
    }

    fn terminate(&mut self) -> io::Result<()> {
        let last_moment = Instant::now() + GRACE;
        self.tree.terminate();
        self.child.wait_timeout(GRACE)?;

        // A shell dies at once, but the programs that it started deserve the grace too.
        self.wait_for_tree(last_moment);
        Ok(())
    }

    /// Grandchildren can only be polled.
    fn wait_for_tree(&self, deadline: Instant) {
        let mut pause = Duration::from_micros(500);
        while self.tree.is_running() && Instant::now() < deadline {
            thread::sleep(pause);
            pause = (pause * 2).min(Duration::from_millis(16));
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        // A process stuck in a driver can outlast being killed, and must not hold up the reduction.
        const PATIENCE: Duration = Duration::from_millis(200);

        self.tree.kill();
        if let Ok(None) = self.child.try_wait() {
            let _ = self.child.kill();
            let _ = self.child.wait_timeout(PATIENCE);
        }
        self.wait_for_tree(Instant::now() + PATIENCE);
    }
}
