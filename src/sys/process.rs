//! Runs a command in a process group of its own, and leaves nothing of that group behind.

use std::fs::File;
use std::io::Write;
use std::os::fd::OwnedFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use std::{fmt, fs, io, thread};

use rustix::process::{Pid, Resource, Rlimit, Signal, getrlimit, setrlimit};
use wait_timeout::ChildExt;

pub use super::capture::Captured;
use super::guard::Registration;
use super::tree::ProcessTree;
use super::{capture, interrupt, signal};
use crate::digest::Digest;
use crate::error::AnyError;

/// Between SIGTERM and SIGKILL.
const GRACE: Duration = Duration::from_millis(300);

/// How soon a cancellation is noticed. The end of the process is noticed at once.
const CANCEL_LATENCY: Duration = Duration::from_millis(5);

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
    Signalled(i32),
    TimedOut,
    OutOfMemory,
    /// The job was cancelled, so nobody reads its verdict.
    Cancelled,
}

impl End {
    /// The signal that killed the process or, going by the shell's 128 + N, its last command.
    pub fn signal(self) -> Option<i32> {
        match self {
            End::Signalled(signal) => Some(signal),
            End::Exited(status @ 129..=159) => Some(status - 128),
            _ => None,
        }
    }
}

impl From<ExitStatus> for End {
    fn from(status: ExitStatus) -> Self {
        status.code().map_or_else(|| End::Signalled(status.signal().unwrap_or(0)), End::Exited)
    }
}

/// Completes "the test ...".
impl fmt::Display for End {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            End::Exited(status) => write!(f, "ended with exit status {status}"),
            End::Signalled(number) => {
                let name = signal::name(number);
                write!(f, "was killed by {name} (signal {number}, exit status {})", 128 + number)
            }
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
    let start = Instant::now();
    command.stdin(Stdio::null());
    let (child, _registration) = spawn(command, supervision.is_guarded)?;

    supervise(child, start, supervision)
}

/// A command that has been started ahead of need, and waits for its standard input to end.
#[derive(Debug)]
pub struct Waiting {
    /// Until it is released.
    child: Option<Child>,
    _registration: Option<Registration>,
}

impl Waiting {
    pub fn start(mut command: Command) -> Result<Self, AnyError> {
        command.stdin(Stdio::piped());
        let (child, _registration) = spawn(command, true)?;
        Ok(Self { child: Some(child), _registration })
    }

    /// Its time counts from now.
    pub fn release(
        mut self,
        input: &[u8],
        supervision: Supervision<'_>,
    ) -> Result<Finished, AnyError> {
        let mut child = self.child.take().expect("taken only here");
        let mut stdin = child.stdin.take().expect("piped above");

        thread::scope(|scope| {
            // If it has died, its ending says why.
            scope.spawn(move || stdin.write_all(input));
            supervise(child, Instant::now(), supervision)
        })
    }
}

impl Drop for Waiting {
    fn drop(&mut self) {
        if let Some(child) = self.child.take() {
            Running::of(child, Instant::now()).kill();
        }
    }
}

fn spawn(
    mut command: Command,
    is_guarded: bool,
) -> Result<(Child, Option<Registration>), AnyError> {
    interrupt::check()?;
    command.stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
    let registration = is_guarded.then(|| Registration::of(&mut command));

    let child = command
        .spawn()
        .map_err(|error| format!("cannot run {}: {error}", command.get_program().display()))?;
    Ok((child, registration))
}

fn supervise(
    mut child: Child,
    start: Instant,
    supervision: Supervision<'_>,
) -> Result<Finished, AnyError> {
    let (done, done_writer) = io::pipe()?;
    let stdout = OwnedFd::from(child.stdout.take().expect("piped above"));
    let stderr = OwnedFd::from(child.stderr.take().expect("piped above"));
    let pipes = [stdout, stderr].map(File::from);

    let mut running = Running::of(child, start);
    let (end, captured) = thread::scope(|scope| {
        let reader = scope.spawn(|| capture::collect(pipes, &done, supervision.echo));
        let end = running.wait(supervision);
        running.kill();
        drop(done_writer);
        (end, reader.join().expect("reading a pipe does not panic"))
    });

    interrupt::check()?;
    let [stdout, stderr] = captured?;
    Ok(Finished { end: end?, stdout, stderr, elapsed: start.elapsed(), return_addresses: None })
}

/// Turns core dumps off for every later child, unless the user has asked for them.
pub(super) fn disable_core_dumps() {
    let limit = getrlimit(Resource::Core);
    // Linux ignores a limit of 0 when cores go to a handler such as apport, but obeys 1.
    let handler = fs::read("/proc/sys/kernel/core_pattern").is_ok_and(|to| to.starts_with(b"|"));
    if handler && limit.current == Some(0) {
        let _ = setrlimit(Resource::Core, Rlimit { current: Some(1), ..limit });
    }
}

struct Running {
    child: Child,
    tree: ProcessTree,
    start: Instant,
}

impl Running {
    fn of(child: Child, start: Instant) -> Self {
        Self { tree: ProcessTree::led_by(Pid::from_child(&child)), child, start }
    }

    fn wait(&mut self, supervision: Supervision<'_>) -> io::Result<End> {
        let Limits { time, memory } = supervision.limits;
        let mut last_weighed = self.start;
        loop {
            if let Some(status) = self.child.wait_timeout(CANCEL_LATENCY)? {
                return Ok(status.into());
            } else if (supervision.is_cancelled)() || interrupt::signal().is_some() {
                return self.terminate().map(|()| End::Cancelled);
            } else if time.is_some_and(|limit| self.start.elapsed() >= limit) {
                return self.terminate().map(|()| End::TimedOut);
            }

            if let Some(limit) = memory.filter(|_| last_weighed.elapsed() >= MEMORY_INTERVAL) {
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
        self.tree.follow_children();
        self.tree.signal(Signal::TERM);
        self.child.wait_timeout(GRACE)?;

        // A shell dies at once, but the programs that it started deserve the grace too.
        self.tree.wait_until(last_moment);
        Ok(())
    }

    fn kill(&mut self) {
        // A process stuck in a driver can outlast SIGKILL, and must not hold up the reduction.
        const PATIENCE: Duration = Duration::from_millis(200);

        self.tree.signal(Signal::KILL);
        if let Ok(None) = self.child.try_wait() {
            let _ = self.child.kill();
            let _ = self.child.wait_timeout(PATIENCE);
        }
        self.tree.wait_until(Instant::now() + PATIENCE);
    }
}

/// Runs no exit handler, since a library's may wait for a thread that is stuck.
pub fn exit_at_once(status: u8) -> ! {
    signal_hook::low_level::exit(status.into())
}
