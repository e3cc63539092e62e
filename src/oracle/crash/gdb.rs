//! Runs a command in gdb, and follows all its processes.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use object::Object;

use super::debugger::{FailedRun, Shortcut, Trace};
use super::stack::Stack;
use super::transcript::Transcript;
use crate::error::AnyError;
use crate::search::Job;
use crate::sys::process::End;
use crate::sys::scratch::Scratch;
use crate::sys::{shell, signal};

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

pub fn trace(gdb: &Path, target: FailedRun<'_>) -> Result<Trace, AnyError> {
    // The C library's separate symbols take longer to read than all the rest.
    let mut trace = run(gdb, target, false)?;
    if let Trace::Stacks(stacks) = &trace
        && stacks.iter().flat_map(Stack::objects).any(has_separate_symbols)
    {
        trace = run(gdb, target, true)?;
    }
    Ok(trace)
}

fn run(gdb: &Path, target: FailedRun<'_>, reads_separate_symbols: bool) -> Result<Trace, AnyError> {
    /// An error, such as a process that has just gone, ends a script of gdb's.
    const RESTARTS: usize = 6;

    let FailedRun { command, runner, subject, failure, job, shortcut } = target;
    let scratch = Scratch::new()?;
    let log = scratch.path().join("gdb.log");
    let load_symbols = shortcut.map_or("sharedlibrary\n".into(), commands_to_load);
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

    let mut gdb = Command::new(gdb);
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

    if runner.run_in(gdb, &scratch, target.limits(), job)?.end == End::TimedOut {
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

fn commands_to_load(shortcut: &Shortcut) -> String {
    let runtime = [r"/libc\.", "libpthread", "libstdc", "libgcc_s"];
    let patterns = runtime.into_iter().chain(shortcut.libraries.iter().map(String::as_str));
    patterns.map(|pattern| format!("sharedlibrary {pattern}\n")).collect()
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
