//! Reads what a process prints.

use std::fs::File;
use std::io::{self, PipeReader, Read};
use std::os::fd::OwnedFd;
use std::process::{ChildStderr, ChildStdout};
use std::thread;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::Errno;

use crate::sys::capture::Captured;

/// Reads both pipes for as long as `supervise` runs.
pub fn capture<T>(
    (stdout, stderr): (ChildStdout, ChildStderr),
    echo: &(dyn Fn(&[u8]) + Sync),
    supervise: impl FnOnce() -> T,
) -> io::Result<(T, [Captured; 2])> {
    let (done, done_writer) = io::pipe()?;
    let pipes = [OwnedFd::from(stdout), OwnedFd::from(stderr)].map(File::from);

    thread::scope(|scope| {
        let reader = scope.spawn(|| collect(pipes, &done, echo));
        let outcome = supervise();
        drop(done_writer);
        Ok((outcome, reader.join().expect("reading a pipe does not panic")?))
    })
}

/// One output of a process.
struct Stream {
    pipe: File,
    captured: Captured,
    is_open: bool,
}

/// Reads both pipes until `done` closes, and then only what they already hold: a process that
/// left the group may keep them open, and write, for ever.
fn collect(pipes: [File; 2], done: &PipeReader, echo: &dyn Fn(&[u8])) -> io::Result<[Captured; 2]> {
    let mut streams =
        pipes.map(|pipe| Stream { pipe, captured: Captured::default(), is_open: true });
    let mut buffer = [0; 1 << 16];
    loop {
        let open: Vec<_> = streams.iter_mut().filter(|stream| stream.is_open).collect();
        let mut watched: Vec<_> =
            open.iter().map(|stream| PollFd::new(&stream.pipe, PollFlags::IN)).collect();
        watched.push(PollFd::new(done, PollFlags::IN));
        match poll(&mut watched, None) {
            Err(Errno::INTR) => continue,
            result => result?,
        };

        let ready: Vec<_> = watched.iter().map(|fd| !fd.revents().is_empty()).collect();
        if ready[open.len()] {
            break;
        }
        for (stream, _) in open.into_iter().zip(ready).filter(|(_, is_ready)| *is_ready) {
            let count = stream.pipe.read(&mut buffer)?;
            stream.captured.push(&buffer[..count]);
            stream.is_open = count > 0;
            echo(&buffer[..count]);
        }
    }

    for stream in &mut streams {
        let mut rest = vec![0; rustix::io::ioctl_fionread(&stream.pipe)? as usize];
        stream.pipe.read_exact(&mut rest)?;
        stream.captured.push(&rest);
    }
    Ok(streams.map(|stream| stream.captured))
}
