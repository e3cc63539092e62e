//! Where this process crashed, noted by itself. That names no function, but tells at no cost whether
//! two crashes have the same stack.

use std::os::fd::IntoRawFd;
use std::path::Path;
use std::sync::atomic::{AtomicI32, Ordering};

use crate::digest::Digest;

const FILE: &str = "return-addresses";

/// From now on a crash leaves them in this folder, and then ends the process as it would have.
pub fn note_on_crash(folder: &Path) {
    const MOST_FRAMES: usize = 128;
    /// The unwinder takes a lock, which a thread that is stuck may hold.
    const SECONDS_TO_UNWIND: u32 = 2;
    static DESCRIPTOR: AtomicI32 = AtomicI32::new(-1);

    extern "C" fn note(signal: i32) {
        let mut frames = [std::ptr::null_mut(); MOST_FRAMES];
        // SAFETY: the buffer is as long as is said, and none of these calls allocates.
        unsafe {
            libc::alarm(SECONDS_TO_UNWIND);
            let count = libc::backtrace(frames.as_mut_ptr(), MOST_FRAMES as i32);
            libc::backtrace_symbols_fd(frames.as_ptr(), count, DESCRIPTOR.load(Ordering::Relaxed));
            libc::raise(signal);
        }
    }

    let Ok(file) = std::fs::File::create(folder.join(FILE)) else { return };
    DESCRIPTOR.store(file.into_raw_fd(), Ordering::Relaxed);

    // SAFETY: all zeroes is a valid `sigaction`. The first `backtrace` loads the unwinder, which a
    // handler could not.
    unsafe {
        libc::backtrace([std::ptr::null_mut()].as_mut_ptr(), 1);

        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = note as *const () as usize;
        action.sa_flags = libc::SA_RESETHAND | libc::SA_NODEFER;
        for signal in [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL, libc::SIGABRT] {
            libc::sigaction(signal, &action, std::ptr::null_mut());
        }
    }
}

pub fn noted_in(folder: &Path) -> Option<Digest> {
    let text = std::fs::read_to_string(folder.join(FILE)).ok().filter(|text| !text.is_empty())?;

    // A line is `library(+offset)[address]`, and only the address changes from run to run. Generated
    // code has nothing else.
    let places = text.lines().map(|line| line.rsplit_once('[').map_or(line, |(place, _)| place));
    Some(Digest::of_parts(places.flat_map(|place| [place.as_bytes(), b"\n"])))
}
