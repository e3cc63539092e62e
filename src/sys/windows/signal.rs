//! What an exception means. Its code stands where a signal does elsewhere.

use std::process::ExitStatus;

use signal_hook::consts::{SIGBREAK, SIGINT, SIGTERM};
use windows_sys::Win32::Foundation::*;

pub const TRAP: i32 = STATUS_BREAKPOINT;

/// What Microsoft's compiler raises for a `throw`.
const CPP_EXCEPTION: i32 = 0xE06D_7363_u32 as i32;

macro_rules! named {
    ($($code:ident),*) => { &[$(($code, stringify!($code))),*] };
}

const NAMES: &[(i32, &str)] = named![
    STATUS_ACCESS_VIOLATION,
    STATUS_IN_PAGE_ERROR,
    STATUS_STACK_OVERFLOW,
    STATUS_DATATYPE_MISALIGNMENT,
    STATUS_INTEGER_DIVIDE_BY_ZERO,
    STATUS_INTEGER_OVERFLOW,
    STATUS_FLOAT_DIVIDE_BY_ZERO,
    STATUS_FLOAT_INVALID_OPERATION,
    STATUS_FLOAT_OVERFLOW,
    STATUS_ILLEGAL_INSTRUCTION,
    STATUS_PRIVILEGED_INSTRUCTION,
    STATUS_BREAKPOINT,
    STATUS_HEAP_CORRUPTION,
    STATUS_STACK_BUFFER_OVERRUN,
    STATUS_ASSERTION_FAILURE,
    STATUS_FATAL_APP_EXIT,
    STATUS_NO_MEMORY,
    STATUS_CONTROL_C_EXIT,
    CPP_EXCEPTION
];

/// Such as `STATUS_ACCESS_VIOLATION (0xC0000005)`, or `SIGINT` for a request to stop.
pub fn name(code: i32) -> String {
    match (
        NAMES.iter().find(|(known, _)| *known == code),
        signal_hook::low_level::signal_name(code),
    ) {
        (Some((_, name)), _) => format!("{name} ({code:#010X})"),
        (None, Some(name)) => name.into(),
        (None, None) if code == SIGBREAK => "SIGBREAK".into(),
        (None, None) => format!("exception {code:#010X}"),
    }
}

pub fn description(code: i32) -> String {
    name(code)
}

/// A process that dies of an exception has its code as its status. A plain -1 is none.
pub fn that_ended(status: ExitStatus) -> Option<i32> {
    let is_exception = |&code: &i32| {
        matches!(code as u32 >> 16, 0xC000 | 0x8000)
            || NAMES.iter().any(|(known, _)| *known == code)
    };
    status.code().filter(|&code| status_as_in_posix(code) == code).filter(is_exception)
}

/// `cmd` passes the code on as it is.
pub fn behind_shell_status(_status: i32) -> Option<i32> {
    None
}

/// With 127 for a command that was not found, or that lacks a library.
pub fn status_as_in_posix(status: i32) -> i32 {
    const NOT_FOUND_BY_CMD: i32 = 9009;

    match status {
        NOT_FOUND_BY_CMD | STATUS_DLL_NOT_FOUND | STATUS_ENTRYPOINT_NOT_FOUND => 127,
        other => other,
    }
}

/// The processor stopped the program in mid-step, so what it printed last is not about that.
pub fn is_fault(code: i32) -> bool {
    matches!(
        code,
        STATUS_ACCESS_VIOLATION
            | STATUS_IN_PAGE_ERROR
            | STATUS_STACK_OVERFLOW
            | STATUS_DATATYPE_MISALIGNMENT
            | STATUS_FLOAT_DENORMAL_OPERAND..=STATUS_INTEGER_OVERFLOW
    )
}

/// The program brought it on itself.
pub fn is_crash(code: i32) -> bool {
    code != STATUS_CONTROL_C_EXIT
}

/// The C runtime raises these for Ctrl-C, Ctrl-Break and a closed console.
pub fn stop_requests() -> impl Iterator<Item = i32> {
    [SIGINT, SIGTERM, SIGBREAK].into_iter()
}

/// Rust's handler passes an exception on as it is.
pub fn restore_fault_handlers() {}
