//! Hands a candidate, as a file, to a command.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use super::command::CommandTemplate;
use super::process::{self, Finished};
use super::scratch::Scratch;
use crate::files::{with_suffix, write_atomically};
use crate::search::{Failure, Job};

#[derive(Debug)]
pub struct Runner {
    /// Of the candidate's file, without the dot.
    extension: String,
    pub timeout: Option<Duration>,
    kept_prefix: Option<PathBuf>,
    kept_count: AtomicU64,
}

impl Runner {
    pub fn new(extension: &str, timeout: Option<Duration>) -> Self {
        Self { extension: extension.into(), timeout, kept_prefix: None, kept_count: 0.into() }
    }

    /// Candidates stay on disk, as `PREFIX0000.spv` and so on.
    pub fn keep_candidates(&mut self, prefix: &Path) {
        self.kept_prefix = Some(prefix.into());
    }

    /// Sets a timeout from the run on the input, unless the user has chosen one.
    pub fn derive_timeout(&mut self, first_run: Duration, jobs: usize) {
        // Jobs may have to queue for one GPU, and the constant covers a busy machine.
        let seconds = 5.0 + 10.0 * first_run.as_secs_f64() * jobs as f64;
        self.timeout.get_or_insert(Duration::from_secs(seconds.ceil() as u64));
    }

    /// Each run gets a fresh copy of the candidate, so whatever it does to the file is harmless.
    pub fn run(
        &self,
        command: &CommandTemplate,
        candidate: &[u8],
        job: &Job,
    ) -> Result<Finished, Failure> {
        let scratch = Scratch::new()?;
        let file = self.write(candidate, &scratch)?;
        process::run_test(command.command(&file), &scratch, self.timeout, job)
    }

    /// Puts the candidate where a command can read it for as long as `scratch` lasts.
    pub fn write(&self, candidate: &[u8], scratch: &Scratch) -> Result<PathBuf, Failure> {
        let Some(prefix) = &self.kept_prefix else {
            return Ok(scratch.write(&format!("candidate.{}", self.extension), candidate)?);
        };
        let number = self.kept_count.fetch_add(1, Ordering::Relaxed);
        let path = with_suffix(prefix, &format!("{number:04}.{}", self.extension));
        write_atomically(&path, candidate)?;
        Ok(path)
    }
}
