//! An installed program that reads a module from a file, such as `spirv-val`.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use crate::error::AnyError;
use crate::sys::process::{self, Finished, Supervision};
use crate::sys::programs::find_on_path;
use crate::sys::scratch::Scratch;

/// Far beyond what any of these tools needs; it only keeps a stuck one from stalling the run.
const TIMEOUT: Duration = Duration::from_secs(600);

#[derive(Clone, Debug)]
pub struct Tool {
    pub path: PathBuf,
}

impl Tool {
    pub fn find(name: &str) -> Option<Self> {
        find_on_path(name).map(|path| Self { path })
    }

    /// Such as `SPIRV-Tools v2023.1`.
    pub fn version(&self) -> Option<String> {
        let mut command = Command::new(&self.path);
        command.arg("--version");
        let run = process::run(command, Supervision::with_timeout(Duration::from_secs(5))).ok()?;
        let words: Vec<_> =
            run.stdout.text().split_whitespace().take(2).map(String::from).collect();
        (run.succeeded() && !words.is_empty()).then(|| words.join(" "))
    }

    /// Runs `TOOL FLAGS FILE`.
    pub fn check(&self, flags: &[&str], input: &[u8]) -> Result<Finished, AnyError> {
        let scratch = Scratch::new()?;
        process::run(self.command(flags, input, &scratch)?, Supervision::with_timeout(TIMEOUT))
    }

    /// Runs `TOOL FLAGS FILE -o OUTPUT`, and returns the output or else the tool's complaint.
    pub fn convert(
        &self,
        flags: &[&str],
        input: &[u8],
    ) -> Result<Result<Vec<u8>, String>, AnyError> {
        let scratch = Scratch::new()?;
        let output = scratch.path().join("output");
        let mut command = self.command(flags, input, &scratch)?;
        command.arg("-o").arg(&output);
        let run = process::run(command, Supervision::with_timeout(TIMEOUT))?;
        Ok(if run.succeeded() { Ok(std::fs::read(output)?) } else { Err(self.complaint(&run)) })
    }

    /// For a tool that takes its files in another way.
    pub fn run(command: Command) -> Result<Finished, AnyError> {
        process::run(command, Supervision::with_timeout(TIMEOUT))
    }

    /// What a failed run said, or else how it ended.
    pub fn complaint(&self, run: &Finished) -> String {
        let output = run.output();
        let lines = output.lines().filter(|line| !line.trim().is_empty()).take(6);
        let lines: Vec<String> = lines.map(|line| line.chars().take(600).collect()).collect();
        if lines.is_empty() {
            format!("{} {}", self.path.display(), run.end)
        } else {
            lines.join("\n")
        }
    }

    fn command(
        &self,
        flags: &[&str],
        input: &[u8],
        scratch: &Scratch,
    ) -> Result<Command, AnyError> {
        let mut command = Command::new(&self.path);
        command.args(flags).arg(scratch.write("input.spv", input)?);
        Ok(command)
    }
}
