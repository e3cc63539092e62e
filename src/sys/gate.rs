//! Starts this program before it is needed, and holds it at one point of its work.

use std::env;
use std::io::{self, Read, Write};
use std::process::{Command, Stdio};

use super::process::{Finished, Running, Supervision};
use crate::error::AnyError;

const VARIABLE: &str = "SPV_REDUCE_GATE";

#[derive(Debug)]
pub struct Gated(Running);

impl Gated {
    /// The command calls [`wait`] once at most.
    pub fn start(mut command: Command) -> Result<Self, AnyError> {
        command.env(VARIABLE, "1");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        Running::start(command, true).map(Self)
    }

    /// Its time counts from now.
    pub fn release(mut self, supervision: Supervision<'_>) -> Result<Finished, AnyError> {
        // If it has ended before the gate, its status says why.
        let _ = self.0.child.stdin.take().expect("piped above").write_all(b"\n");
        self.0.restart_clock();
        self.0.finish(supervision)
    }
}

/// Returns at once, unless this process is [`Gated`].
pub fn wait() {
    // Made either way, since its buffer would otherwise shift the heap that a bug may depend on.
    let mut stdin = io::stdin();
    if env::var_os(VARIABLE).is_some() && stdin.read_exact(&mut [0]).is_err() {
        super::exit_at_once(1);
    }
}
