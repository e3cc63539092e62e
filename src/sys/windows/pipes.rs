//! Reads what a process prints. Windows cannot wait on several pipes, so each gets a thread.

use std::io::{self, Read};
use std::process::{ChildStderr, ChildStdout};
use std::sync::OnceLock;
use std::sync::mpsc::{RecvTimeoutError, SyncSender, sync_channel};
use std::thread;
use std::time::{Duration, Instant};

use crate::sys::capture::Captured;

/// The pipes close when the job ends, unless a process of it is stuck in a driver.
const PATIENCE: Duration = Duration::from_secs(1);

/// Reads both pipes for as long as `supervise` runs.
pub fn capture<T>(
    (stdout, stderr): (ChildStdout, ChildStderr),
    echo: &(dyn Fn(&[u8]) + Sync),
    supervise: impl FnOnce() -> T,
) -> io::Result<(T, [Captured; 2])> {
    let (sender, chunks) = sync_channel(16);
    forward(stdout, 0, sender.clone())?;
    forward(stderr, 1, sender)?;

    let ended = &OnceLock::<Instant>::new();
    let collect = move || {
        let mut streams = [Captured::default(), Captured::default()];
        while ended.get().is_none_or(|end| end.elapsed() < PATIENCE) {
            match chunks.recv_timeout(PATIENCE) {
                Ok((stream, bytes)) => {
                    streams[stream].push(&bytes);
                    echo(&bytes);
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        streams
    };

    thread::scope(|scope| {
        let collector = scope.spawn(collect);
        let outcome = supervise();
        ended.get_or_init(Instant::now);
        Ok((outcome, collector.join().expect("collecting does not panic")))
    })
}

fn forward(
    mut pipe: impl Read + Send + 'static,
    stream: usize,
    to: SyncSender<(usize, Vec<u8>)>,
) -> io::Result<()> {
    let read = move || {
        let mut buffer = vec![0; 1 << 16];
        while let Ok(count @ 1..) = pipe.read(&mut buffer) {
            if to.send((stream, buffer[..count].to_vec())).is_err() {
                break;
            }
        }
    };
    thread::Builder::new().spawn(read).map(drop)
}
