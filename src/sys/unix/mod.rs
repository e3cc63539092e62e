//! Linux and macOS.

pub mod files;
mod guard;
mod pipes;
pub mod programs;
pub mod reproducer;
pub mod shell;
pub mod signal;
mod table;
mod tree;

use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::{fs, io};

pub use pipes::capture;
use rustix::process::{Pid, Resource, Rlimit, Signal, getrlimit, setrlimit};

use guard::Registration;
use tree::Groups;

/// In what a tool writes as text.
pub const LINE_END: &str = "\n";

/// The one that the system is best served by comes first.
pub const DEBUGGERS: &[&str] = if cfg!(target_os = "macos") { &["lldb"] } else { &["gdb", "lldb"] };

/// The first thing that the program does.
pub fn start_up() {
    // A parent that ignores SIGCHLD passes that on, and the kernel then discards our children's statuses.
    // SAFETY: the default action is always valid, and no handler has been installed yet.
    unsafe { libc::signal(libc::SIGCHLD, libc::SIG_DFL) };
}

/// Returns whether this process was started as the guard, and has done its work.
pub fn serve_as_helper() -> bool {
    guard::is_this_process().then(guard::serve).is_some()
}

pub fn prepare_for_tests() -> io::Result<()> {
    // A file size limit then fails the write, as a full disk does.
    signal_hook::flag::register(libc::SIGXFSZ, Arc::<AtomicBool>::default())?;
    disable_core_dumps();
    guard::start()
}

/// Turns core dumps off for every later child, unless the user has asked for them.
fn disable_core_dumps() {
    let limit = getrlimit(Resource::Core);
    // Linux ignores a limit of 0 when cores go to a handler such as apport, but obeys 1.
    let handler = fs::read("/proc/sys/kernel/core_pattern").is_ok_and(|to| to.starts_with(b"|"));
    if handler && limit.current == Some(0) {
        let _ = setrlimit(Resource::Core, Rlimit { current: Some(1), ..limit });
    }
}

/// Runs no exit handler, since a library's may wait for a thread that is stuck.
pub fn exit_at_once(status: u8) -> ! {
    signal_hook::low_level::exit(status.into())
}

/// The processes of one command.
#[derive(Debug)]
pub struct ProcessTree {
    groups: Groups,
    _registration: Option<Registration>,
}

impl ProcessTree {
    /// A guarded command ends even if we are killed.
    pub fn spawn(command: &mut Command, is_guarded: bool) -> io::Result<(Child, Self)> {
        command.process_group(0);
        let _registration = is_guarded.then(|| Registration::of(command));
        let child = command.spawn()?;

        let groups = Groups::led_by(Pid::from_child(&child));
        Ok((child, Self { groups, _registration }))
    }

    pub fn holds_more_than(&mut self, bytes: u64) -> bool {
        self.groups.holds_more_than(bytes)
    }

    /// Asks them to end.
    pub fn terminate(&mut self) {
        self.groups.follow_children();
        self.groups.signal(Signal::TERM);
    }

    pub fn kill(&self) {
        self.groups.signal(Signal::KILL);
    }

    pub fn is_running(&self) -> bool {
        self.groups.is_running()
    }
}
