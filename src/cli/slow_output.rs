//! Shows what the first test prints once it takes long: it may be waiting for something.

use std::collections::VecDeque;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use super::console::Console;

const PATIENCE: Duration = Duration::from_secs(3);
/// Of what was printed before that.
const LAST_LINES: usize = 20;
const MOST_LINES: usize = 200;
const WIDTH: usize = 300;

/// Returns when the run ends.
pub fn show_if_slow(console: &Console, output: &Receiver<Vec<u8>>) {
    let mut lines = Lines::default();
    let deadline = Instant::now() + PATIENCE;
    while let Some(left) = deadline.checked_duration_since(Instant::now()) {
        match output.recv_timeout(left) {
            Ok(bytes) => lines.push(&bytes),
            Err(RecvTimeoutError::Timeout) => break,
            Err(RecvTimeoutError::Disconnected) => return,
        }
    }

    console.say("the test is still running on the input; what it prints follows");
    let mut shown = 0;
    while shown < MOST_LINES {
        for line in lines.whole.drain(..) {
            console.say(format_args!("    {line}"));
            shown += 1;
        }
        match output.recv_timeout(Duration::from_millis(500)) {
            Ok(bytes) => lines.push(&bytes),
            // A prompt has no line end.
            Err(RecvTimeoutError::Timeout) => lines.end_line(),
            Err(RecvTimeoutError::Disconnected) => return,
        }
    }
    console.say("    [the rest is not shown]");
}

#[derive(Default)]
struct Lines {
    whole: VecDeque<String>,
    partial: Vec<u8>,
}

impl Lines {
    fn push(&mut self, bytes: &[u8]) {
        for (index, part) in bytes.split(|byte| b"\r\n".contains(byte)).enumerate() {
            if index > 0 {
                self.end_line();
            }
            self.partial.extend(part.iter().take(WIDTH - self.partial.len()));
        }
    }

    fn end_line(&mut self) {
        if self.partial.is_empty() {
            return;
        }
        if self.whole.len() == LAST_LINES {
            self.whole.pop_front();
        }
        let line = String::from_utf8_lossy(&self.partial);
        self.whole.push_back(::console::strip_ansi_codes(&line).into_owned());
        self.partial.clear();
    }
}
