//! Processes, signals and files. No other module depends on the operating system.
//!
//! `unix` and `windows` offer the same items, as `os`, to the files beside them.

mod capture;
pub mod files;
pub mod gate;
pub mod interrupt;
pub mod process;
pub mod programs;
pub mod scratch;
mod script;

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
#[path = "no_fork_server.rs"]
pub mod fork_server;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod linux;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub use linux::fork_server;

#[cfg(unix)]
mod unix;
#[cfg(unix)]
use unix as os;
#[cfg(windows)]
mod windows;
#[cfg(windows)]
use windows as os;

pub use os::{
    DEBUGGERS, LINE_END, exit_at_once, reproducer, serve_as_helper, shell, signal, start_up,
};
pub use script::Script;

/// Readies this process for running tests, and clears up after runs that were killed.
pub fn prepare_for_tests() -> std::io::Result<()> {
    interrupt::install()?;
    scratch::remove_abandoned();
    os::prepare_for_tests()
}
