//! A second process that ends the running tests if this one is killed.
//!
//! Each test writes its process id to a pipe before it starts, and we write again when it has ended.
//! The pipe closes however we die, and the guard then kills what is still listed.

use std::collections::HashMap;
use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicI32, Ordering};

use rustix::process::{Pid, Signal, getpid};

use super::tree::Groups;

/// Not our own name, so that `pkill spv-reduce` spares the guard.
const NAME: &str = "test-guard";

struct Pipe {
    writer: PipeWriter,
    /// Should the guard die, a write must not raise SIGPIPE in a test.
    _reader: PipeReader,
}

static PIPE: OnceLock<Pipe> = OnceLock::new();

pub fn start() -> io::Result<()> {
    let (reader, writer) = io::pipe()?;
    rustix::io::ioctl_fionbio(&writer, true)?;

    let through_proc = PathBuf::from("/proc/self/exe");
    let program = if through_proc.exists() { through_proc } else { std::env::current_exe()? };
    let mut guard = Command::new(program);
    guard.arg0(NAME).process_group(0);
    guard.stdin(reader.try_clone()?).stdout(Stdio::null()).stderr(Stdio::null());
    // It outlives us by design, so it is never waited for.
    drop(guard.spawn()?);

    PIPE.get_or_init(|| Pipe { writer, _reader: reader });
    Ok(())
}

/// Whether this process was started as the guard, and should [`serve`].
pub fn is_this_process() -> bool {
    std::env::args_os().next().is_some_and(|name| name == NAME)
}

pub fn serve() {
    let mut leaders = HashMap::new();
    let mut message = [[0; 4]; 2];
    while io::stdin().read_exact(message.as_flattened_mut()).is_ok() {
        let [ticket, leader] = message.map(i32::from_ne_bytes);
        match Pid::from_raw(leader) {
            Some(leader) => leaders.insert(ticket, leader),
            None => leaders.remove(&ticket),
        };
    }

    for leader in leaders.into_values() {
        let mut tree = Groups::led_by(leader);
        tree.follow_children();
        tree.signal(Signal::KILL);
    }
}

/// While this lasts, the guard knows of one command's processes.
#[derive(Debug)]
pub struct Registration(i32);

impl Registration {
    pub fn of(command: &mut Command) -> Self {
        static TICKETS: AtomicI32 = AtomicI32::new(0);
        let ticket = TICKETS.fetch_add(1, Ordering::Relaxed);

        // The child reports itself, so that there is no moment at which it runs unguarded.
        let report = move || {
            send(ticket, Some(getpid()));
            Ok(())
        };
        // SAFETY: the closure neither allocates nor locks; it makes two system calls.
        unsafe { command.pre_exec(report) };
        Self(ticket)
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        send(self.0, None);
    }
}

fn send(ticket: i32, leader: Option<Pid>) {
    let message = [ticket, Pid::as_raw(leader)].map(i32::to_ne_bytes);
    if let Some(pipe) = PIPE.get() {
        // Losing the guard is no reason to lose the reduction.
        let _ = (&pipe.writer).write(message.as_flattened());
    }
}
