//! What a process prints, in bounded memory.

use std::collections::VecDeque;
use std::fs::File;
use std::hash::{DefaultHasher, Hasher};
use std::io::{self, PipeReader, Read};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::Errno;

/// How much is kept of the start of a stream, and of its end.
const KEPT: usize = 256 << 10;

/// The start and the end of a stream. Two are equal when the whole streams were.
#[derive(Clone, Debug, Default)]
pub struct Captured {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    length: u64,
    digest: DefaultHasher,
}

impl Captured {
    pub fn is_empty(&self) -> bool {
        self.length == 0
    }

    /// The stream as text, with a marker where its middle was dropped.
    pub fn text(&self) -> String {
        let mut bytes = self.head.clone();
        if self.length > 2 * KEPT as u64 {
            bytes.extend(b"\n[...]\n");
        }
        bytes.extend(&self.tail);
        String::from_utf8_lossy(&bytes).into_owned()
    }

    fn push(&mut self, bytes: &[u8]) {
        self.length += bytes.len() as u64;
        self.digest.write(bytes);
        let (early, late) = bytes.split_at(bytes.len().min(KEPT - self.head.len()));
        self.head.extend(early);
        self.tail.extend(late);
        self.tail.drain(..self.tail.len().saturating_sub(KEPT));
    }
}

impl PartialEq for Captured {
    fn eq(&self, other: &Self) -> bool {
        (self.length, self.digest.finish()) == (other.length, other.digest.finish())
    }
}

/// One output of a process.
struct Stream {
    pipe: File,
    captured: Captured,
    is_open: bool,
}

/// Reads both pipes until `done` closes, and then only what they already hold: a process that
/// left the group may keep them open, and write, for ever.
pub fn collect(
    pipes: [File; 2],
    done: &PipeReader,
    echo: &dyn Fn(&[u8]),
) -> io::Result<[Captured; 2]> {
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
