//! Runs a command in a process group of its own, and leaves nothing of that group behind.

use std::fs::File;
use std::os::fd::OwnedFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use std::{env, fmt, fs, io, thread};

use rustix::process::{Resource, Rlimit, Signal, getrlimit, setrlimit};
use wait_timeout::ChildExt;

pub use super::capture::Captured;
use super::group::Group;
use super::interrupt::{self, Interrupted};
use super::scratch::Scratch;
use crate::search::{Failure, Job};

/// Between SIGTERM and SIGKILL.
const GRACE: Duration = Duration::from_millis(300);

/// How soon a cancellation is noticed. The end of the process is noticed at once.
const CANCEL_LATENCY: Duration = Duration::from_millis(5);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum End {
    Exited(i32),
    Signalled(i32),
    TimedOut,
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
            End::Signalled(signal) => {
                let name = interrupt::signal_name(signal);
                write!(f, "was killed by {name} (signal {signal}, exit status {})", 128 + signal)
            }
            End::TimedOut => f.write_str("timed out"),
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

/// Runs a test, with a private `TMPDIR` inside `scratch` and its slot in `SPV_REDUCE_JOB`.
pub fn run_test(
    mut command: Command,
    scratch: &Scratch,
    timeout: Option<Duration>,
    job: &Job,
) -> Result<Finished, Failure> {
    command.env("TMPDIR", scratch.subfolder("tmp")?).env("SPV_REDUCE_JOB", job.slot.to_string());
    // A cached shader is not compiled again, which would hide the bug. Older Mesa reads the second.
    let cache_switches = ["MESA_SHADER_CACHE_DISABLE", "MESA_GLSL_CACHE_DISABLE"];
    if cache_switches.iter().all(|name| env::var_os(name).is_none()) {
        command.env(cache_switches[0], "true");
    }
    run(command, timeout, job)
}

/// Runs a command with no standard input. Fails with [`Interrupted`] once a signal stops us.
pub fn run(
    mut command: Command,
    timeout: Option<Duration>,
    job: &Job,
) -> Result<Finished, Failure> {
    check_interrupt()?;
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
    let (done, done_writer) = io::pipe()?;
    let start = Instant::now();
    let mut child = command
        .spawn()
        .map_err(|error| format!("cannot run {}: {error}", command.get_program().display()))?;
    let stdout = OwnedFd::from(child.stdout.take().expect("piped above"));
    let stderr = OwnedFd::from(child.stderr.take().expect("piped above"));
    let pipes = [stdout, stderr].map(File::from);
    let (end, captured) = thread::scope(|scope| {
        let reader = scope.spawn(|| super::capture::collect(pipes, &done));
        let end = supervise(&mut child, timeout.and_then(|t| start.checked_add(t)), job);
        kill(&mut child);
        drop(done_writer);
        (end, reader.join().expect("reading a pipe does not panic"))
    });
    check_interrupt()?;
    let [stdout, stderr] = captured?;
    Ok(Finished { end: end?, stdout, stderr, elapsed: start.elapsed() })
}

/// Turns core dumps off for every later child, unless the user has asked for them.
pub fn disable_core_dumps() {
    let limit = getrlimit(Resource::Core);
    // Linux ignores a limit of 0 when cores go to a handler such as apport, but obeys 1.
    let handler = fs::read("/proc/sys/kernel/core_pattern").is_ok_and(|to| to.starts_with(b"|"));
    if handler && limit.current == Some(0) {
        let _ = setrlimit(Resource::Core, Rlimit { current: Some(1), ..limit });
    }
}

fn check_interrupt() -> Result<(), Interrupted> {
    interrupt::signal().map_or(Ok(()), |_| Err(Interrupted))
}

fn supervise(child: &mut Child, deadline: Option<Instant>, job: &Job) -> io::Result<End> {
    let end = loop {
        if let Some(status) = child.wait_timeout(CANCEL_LATENCY)? {
            return Ok(status.into());
        } else if job.is_cancelled() || interrupt::signal().is_some() {
            break End::Cancelled;
        } else if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            break End::TimedOut;
        }
    };
    let last_moment = Instant::now() + GRACE;
    Group::of(child).signal(Signal::TERM);
    child.wait_timeout(GRACE)?;
    // A shell dies at once, but the programs that it started deserve the grace too.
    Group::of(child).wait_until(last_moment);
    Ok(end)
}

fn kill(child: &mut Child) {
    // A process stuck in a driver can outlast SIGKILL, and must not hold up the reduction.
    const PATIENCE: Duration = Duration::from_millis(200);
    let group = Group::of(child);
    group.signal(Signal::KILL);
    if let Ok(None) = child.try_wait() {
        let _ = child.kill();
        let _ = child.wait_timeout(PATIENCE);
    }
    group.wait_until(Instant::now() + PATIENCE);
}
