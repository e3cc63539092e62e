//! What a signal means.

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use signal_hook::consts::{
    SIGABRT, SIGBUS, SIGFPE, SIGHUP, SIGILL, SIGINT, SIGSEGV, SIGTERM, SIGTRAP,
};

pub const TRAP: i32 = SIGTRAP;

/// Such as `SIGSEGV`.
pub fn name(signal: i32) -> String {
    signal_hook::low_level::signal_name(signal)
        .map_or_else(|| format!("signal {signal}"), String::from)
}

pub fn description(signal: i32) -> String {
    format!("{} (signal {signal}, exit status {})", name(signal), 128 + signal)
}

pub fn that_ended(status: ExitStatus) -> Option<i32> {
    status.signal()
}

/// A shell reports signal N as 128 + N.
pub fn behind_shell_status(status: i32) -> Option<i32> {
    (129..=159).contains(&status).then(|| status - 128)
}

/// With 127 for a command that was not found.
pub fn status_as_in_posix(status: i32) -> i32 {
    status
}

/// The processor stopped the program in mid-step, so what it printed last is not about that.
pub fn is_fault(signal: i32) -> bool {
    matches!(signal, SIGSEGV | SIGBUS | SIGFPE)
}

/// The program brought it on itself, so its stack says where.
pub fn is_crash(signal: i32) -> bool {
    is_fault(signal) || matches!(signal, SIGABRT | SIGILL | SIGTRAP)
}

/// `note` runs in a signal handler, and may only store to atomics.
pub fn on_stop_request(note: fn(i32)) -> std::io::Result<()> {
    // Whoever starts us under `nohup` wants the run to outlive the terminal.
    for signal in [SIGINT, SIGTERM].into_iter().chain((!is_ignored(SIGHUP)).then_some(SIGHUP)) {
        // SAFETY: storing to an atomic is safe in a handler.
        unsafe { signal_hook::low_level::register(signal, move || note(signal)) }?;
    }
    Ok(())
}

/// Rust's handlers would turn a stack overflow in a driver into an abort. Only the first call
/// acts, so that those of a driver stay.
pub fn restore_fault_handlers() {
    static RESTORED: std::sync::Once = std::sync::Once::new();

    RESTORED.call_once(|| {
        for signal in [SIGSEGV, SIGBUS] {
            // SAFETY: the default action runs none of our code.
            unsafe { libc::signal(signal, libc::SIG_DFL) };
        }
    });
}

fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zeroes is a valid `sigaction`, and with no new action the call only reads.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}
