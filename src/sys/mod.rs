//! Processes, signals and files. No other module depends on the operating system.

mod capture;
pub mod files;
pub mod guard;
pub mod interrupt;
pub mod process;
pub mod programs;
pub mod return_addresses;
pub mod scratch;
pub mod shell;
pub mod signal;
mod tree;

/// Readies this process for running tests, and clears up after runs that were killed.
pub fn prepare_for_tests() -> std::io::Result<()> {
    interrupt::install()?;
    process::disable_core_dumps();
    scratch::remove_abandoned();
    guard::start()
}
