//! Runs a command in gdb, to learn where it fails.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use object::Object;
use serde::{Deserialize, Serialize};

use super::stack::Stack;
use super::transcript::Transcript;
use crate::error::AnyError;
use crate::oracle::command::CommandTemplate;
use crate::oracle::runner::Runner;
use crate::oracle::test_files::TestFiles;
use crate::search::Job;
use crate::sys::process::{End, Finished, Limits};
use crate::sys::scratch::Scratch;
use crate::sys::{programs, shell, signal};

const SETTINGS: &[&str] = &[
    "set auto-load off",
    "set debuginfod enabled off",
    "set confirm off",
    "set width 0",
    "set print frame-arguments presence",
    "set print frame-info location-and-address",
    "set filename-display absolute",
    "set detach-on-fork off",
    "set schedule-multiple on",
    // Stopping every process at once waits for ever on a shell that is in `vfork`.
    "set non-stop on",
    "set breakpoint pending on",
    // A bug that depends on addresses should show as often as it does outside gdb.
    "set disable-randomization off",
    "unset environment LINES",
    "unset environment COLUMNS",
    "handle all nostop noprint pass",
    "handle SIGSEGV SIGBUS SIGFPE SIGILL SIGABRT stop print",
];

/// Where distributions put the symbols of their packages.
const SEPARATE_SYMBOLS: &str = "/usr/lib/debug/.build-id";

pub struct Debugger(PathBuf);

pub enum Trace {
    /// Where it ended and, if there was one, where the last exception was thrown.
    Stacks(Vec<Stack>),
    /// It failed, but not in a way that leaves a stack: it is a script, or `main` returned.
    Stackless,
    /// This time it did not fail, or gdb lost it.
    Missed,
    /// gdb cannot run it.
    Unavailable,
}

/// One command on one file, and how it failed outside gdb.
#[derive(Clone, Copy)]
pub struct FailedRun<'a> {
    pub command: &'a CommandTemplate,
    pub runner: &'a Runner,
    pub subject: &'a TestFiles<'a>,
    pub failure: &'a Finished,
    pub job: &'a Job,
    pub shortcut: Option<&'a Shortcut>,
}

/// The libraries whose symbols a known stack needs. A driver loads others, such as LLVM, which take
/// gdb longer to read than the run takes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Shortcut {
    /// How their names start.
    libraries: BTreeSet<String>,
}

impl Shortcut {
    /// `None` for a crash within the program itself, where there is little to save.
    pub fn to(stacks: &[Stack]) -> Option<Self> {
        let names =
            stacks.iter().flat_map(Stack::objects).filter_map(|path| path.rsplit('/').next());
        let stems = names.filter(|name| name.contains(".so")).filter_map(|name| {
            name.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next().map(String::from)
        });
        let libraries: BTreeSet<_> = stems.collect();
        (!libraries.is_empty()).then_some(Self { libraries })
    }

    fn commands(&self) -> String {
        let runtime = [r"/libc\.", "libpthread", "libstdc", "libgcc_s"];
        let patterns = runtime.into_iter().chain(self.libraries.iter().map(String::as_str));
        patterns.map(|pattern| format!("sharedlibrary {pattern}\n")).collect()
    }
}

impl Debugger {
    pub fn find() -> Option<Self> {
        programs::find_on_path("gdb").map(Self)
    }

    pub fn can_explain(end: End) -> bool {
        end.signal().map_or(matches!(end, End::Exited(_)), signal::is_crash)
    }

    pub fn trace(&self, target: FailedRun<'_>) -> Result<Trace, AnyError> {
        // The C library's separate symbols take longer to read than all the rest.
        let mut trace = self.run(target, false)?;
        if let Trace::Stacks(stacks) = &trace
            && stacks.iter().flat_map(Stack::objects).any(has_separate_symbols)
        {
            trace = self.run(target, true)?;
        }
        Ok(trace)
    }

    fn run(&self, target: FailedRun<'_>, reads_separate_symbols: bool) -> Result<Trace, AnyError> {
        const MEMORY_FOR_GDB: u64 = 4 << 30;
        /// An error, such as a process that has just gone, ends a script of gdb's.
        const RESTARTS: usize = 6;

        let FailedRun { command, runner, subject, failure, job, shortcut } = target;
        let scratch = Scratch::new()?;
        let log = scratch.path().join("gdb.log");
        let load_symbols = shortcut.map_or("sharedlibrary\n".into(), Shortcut::commands);
        let script = include_str!("stack.gdb").replace("sharedlibrary\n", &load_symbols);
        let script = scratch.write("stack.gdb", script.as_bytes())?;

        let log_setting = format!("set logging file {}", log.display());
        let mut settings = SETTINGS.to_vec();
        settings.extend([&log_setting, "set logging redirect on", "set logging on"]);
        if !reads_separate_symbols {
            settings.push("set debug-file-directory");
        }
        if shortcut.is_some() || failure.end.signal().is_some_and(signal::is_fault) {
            // Most processes need no symbols, which are slow to read.
            settings.push("set auto-solib-add off");
        } else {
            // C++ exceptions and Rust panics both start here.
            settings.extend(["break _Unwind_RaiseException", "break __cxa_end_catch"]);
        }
        if failure.end.signal().is_none() {
            // A catchpoint on the system call would hold only for the first process.
            settings.push("break _exit");
        }

        let mut gdb = Command::new(&self.0);
        gdb.args(["-q", "-nx", "-batch"]);
        for setting in settings {
            gdb.args(["-iex", setting]);
        }
        gdb.arg("-x").arg(&script).args(["-ex", "run"]);
        gdb.args(["-ex", "follow"].repeat(RESTARTS));
        // gdb starts only binaries, not scripts, and quotes arguments for a POSIX shell.
        gdb.args(["--args", shell::SHELL, "-c", r#"exec "$@""#, "sh"]).env("SHELL", shell::SHELL);
        let command = command.for_case(subject.case, &Job::default().for_candidate(true));
        gdb.args(command.words(&runner.write(subject, &scratch)?));

        let limits = Limits {
            time: Some(Duration::from_secs(60) + failure.elapsed * 10),
            memory: runner.limits.memory.map(|limit| limit.saturating_add(MEMORY_FOR_GDB)),
        };
        if runner.run_in(gdb, &scratch, limits, job)?.end == End::TimedOut {
            return Ok(Trace::Unavailable);
        }

        let log = fs::read(log).unwrap_or_default();
        let transcript = Transcript::parse(&String::from_utf8_lossy(&log));
        Ok(match transcript.stacks_of(failure.end) {
            stacks if !stacks.is_empty() => Trace::Stacks(stacks),
            _ if transcript.shows(failure.end) => Trace::Stackless,
            _ if transcript.has_run() => Trace::Missed,
            _ => Trace::Unavailable,
        })
    }
}

fn has_separate_symbols(object: &str) -> bool {
    let symbols = || {
        let contents = object::ReadCache::new(File::open(object).ok()?);
        let (first, rest) = object::File::parse(&contents).ok()?.build_id().ok()??.split_first()?;
        let rest: String = rest.iter().map(|byte| format!("{byte:02x}")).collect();
        Some(Path::new(SEPARATE_SYMBOLS).join(format!("{first:02x}/{rest}.debug")))
    };
    symbols().is_some_and(|path| path.is_file())
}
