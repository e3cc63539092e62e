//! Ctrl-C and the other requests to stop, as one flag that the search and every child process obey.

use std::sync::atomic::{AtomicBool, AtomicI32, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use super::signal::on_stop_request;

static RAISED: AtomicBool = AtomicBool::new(false);
static SIGNAL: AtomicI32 = AtomicI32::new(0);

/// What work that was cut short by a signal fails with, so that it is not taken for a verdict.
#[derive(Debug, thiserror::Error)]
#[error("stopped by a signal")]
pub struct Interrupted;

/// From now on these signals raise the flag and no longer end the process.
pub(super) fn install() -> std::io::Result<()> {
    on_stop_request(|signal| {
        SIGNAL.store(signal, Ordering::SeqCst);
        RAISED.store(true, Ordering::SeqCst);
    })
}

pub fn flag() -> &'static AtomicBool {
    &RAISED
}

/// The signal that asked us to stop, if one has.
pub fn signal() -> Option<i32> {
    RAISED.load(Ordering::SeqCst).then(|| SIGNAL.load(Ordering::SeqCst))
}

/// The exit status that reports [`signal`].
pub fn exit_status() -> Option<u8> {
    signal().map(|signal| 128 + signal as u8)
}

/// Fails once a signal has asked us to stop.
pub fn check() -> Result<(), Interrupted> {
    signal().map_or(Ok(()), |_| Err(Interrupted))
}

/// Runs `work`. If it is still busy well after a signal, as on a huge module, calls `last_words`
/// and ends the process. Children are gone by then.
pub fn promptly<T>(work: impl FnOnce() -> T, last_words: impl FnOnce() + Send) -> T {
    const PATIENCE: Duration = Duration::from_millis(700);
    let (working, done) = mpsc::channel::<()>();
    let is_busy_after = move |time| done.recv_timeout(time) == Err(RecvTimeoutError::Timeout);
    std::thread::scope(|scope| {
        scope.spawn(move || {
            while is_busy_after(Duration::from_millis(50)) {
                if let Some(status) = exit_status().filter(|_| is_busy_after(PATIENCE)) {
                    last_words();
                    std::process::exit(status.into());
                }
            }
        });
        let _working = working;
        work()
    })
}
