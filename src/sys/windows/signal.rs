//! What an exception means. Its code stands where a signal does elsewhere.

use std::process::ExitStatus;
use std::sync::OnceLock;
use std::time::Duration;
use std::{io, thread};

use windows_sys::Win32::Foundation::*;
use windows_sys::Win32::System::Console::{CTRL_CLOSE_EVENT, SetConsoleCtrlHandler};

pub const TRAP: i32 = STATUS_BREAKPOINT;

/// As SIGINT, so that our exit status is the same on every system.
const CTRL_C: i32 = 2;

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

/// Such as `STATUS_ACCESS_VIOLATION (0xC0000005)`.
pub fn name(code: i32) -> String {
    match NAMES.iter().find(|(known, _)| *known == code) {
        Some((_, name)) => format!("{name} ({code:#010X})"),
        None if code == CTRL_C => "Ctrl-C".into(),
        None => format!("exception {code:#010X}"),
    }
}

pub fn description(code: i32) -> String {
    name(code)
}

/// A process that dies of an exception has its code as its status. Neither -1 nor `E_FAIL` is one.
pub fn that_ended(status: ExitStatus) -> Option<i32> {
    let is_exception = |&code: &i32| {
        matches!(code as u32, 0xC000_0000..=0xC000_FFFF | 0x8000_0001..=0x8000_00FF)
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

/// For Ctrl-C, Ctrl-Break and a closed console.
pub fn on_stop_request(note: fn(i32)) -> io::Result<()> {
    static NOTE: OnceLock<fn(i32)> = OnceLock::new();

    extern "system" fn handle(event: u32) -> i32 {
        NOTE.get().into_iter().for_each(|note| note(CTRL_C));
        // When the console closes, the process ends as soon as this returns, or after 5 s.
        if event >= CTRL_CLOSE_EVENT {
            thread::sleep(Duration::from_secs(5));
        }
        TRUE
    }

    NOTE.get_or_init(|| note);
    // SAFETY: the handler has the right type, and runs on an ordinary thread.
    match unsafe { SetConsoleCtrlHandler(Some(handle), TRUE) } {
        0 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}

/// Rust's handler passes an exception on as it is.
pub fn restore_fault_handlers() {}
