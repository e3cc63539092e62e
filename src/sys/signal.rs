//! What a signal means.

use signal_hook::consts::{SIGABRT, SIGBUS, SIGCHLD, SIGFPE, SIGILL, SIGSEGV, SIGTRAP};

pub const TRAP: i32 = SIGTRAP;

/// Such as `SIGSEGV`.
pub fn name(signal: i32) -> String {
    signal_hook::low_level::signal_name(signal)
        .map_or_else(|| format!("signal {signal}"), String::from)
}

/// The processor stopped the program in mid-step, so what it printed last is not about that.
pub fn is_fault(signal: i32) -> bool {
    matches!(signal, SIGSEGV | SIGBUS | SIGFPE)
}

/// The program brought it on itself, so its stack says where.
pub fn is_crash(signal: i32) -> bool {
    is_fault(signal) || matches!(signal, SIGABRT | SIGILL | SIGTRAP)
}

/// A parent that ignores SIGCHLD passes that on, and the kernel then discards our children's statuses.
pub fn expect_children() {
    // SAFETY: the default action is always valid, and no handler has been installed yet.
    unsafe { libc::signal(SIGCHLD, libc::SIG_DFL) };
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

pub(super) fn is_ignored(signal: i32) -> bool {
    // SAFETY: all zeroes is a valid `sigaction`, and with no new action the call only reads.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}
