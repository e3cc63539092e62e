//! Windows.

pub mod files;
mod job;
mod pipes;
pub mod programs;
pub mod reproducer;
pub mod shell;
pub mod signal;

pub use job::ProcessTree;
pub use pipes::capture;
use windows_sys::Win32::System::Diagnostics::Debug::{
    SEM_FAILCRITICALERRORS, SEM_NOGPFAULTERRORBOX, SEM_NOOPENFILEERRORBOX, SetErrorMode,
};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, TerminateProcess};

/// In what a tool writes as text.
pub const LINE_END: &str = "\r\n";

/// Only the stacks that a tool prints are read.
pub const DEBUGGERS: &[&str] = &[];

/// The first thing that the program does. A dialog for each crash would wait for a click, and every
/// child inherits this mode.
pub fn start_up() {
    // SAFETY: it only sets flags of this process.
    unsafe {
        SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX | SEM_NOOPENFILEERRORBOX)
    };
}

/// A job ends with us, so no helper has to watch.
pub fn serve_as_helper() -> bool {
    false
}

pub fn prepare_for_tests() -> std::io::Result<()> {
    Ok(())
}

/// Unloads no library, since one may wait for a thread that is stuck.
pub fn exit_at_once(status: u8) -> ! {
    // SAFETY: the handle of this process is always valid.
    unsafe { TerminateProcess(GetCurrentProcess(), status.into()) };
    std::process::exit(status.into())
}
