//! Has our harness load the driver before it is needed.
//!
//! Each harness still runs one case and ends, so no verdict depends on an earlier case. One for a
//! candidate is forked by its slot's standby. One for a recheck is started as the user would start
//! it, during the recheck before.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::process::Command;

use super::Runner;
use crate::digest::Digest;
use crate::error::AnyError;
use crate::oracle::command::CommandTemplate;
use crate::oracle::harness::Harness;
use crate::oracle::test_files::TestFiles;
use crate::search::Job;
use crate::sync::lock;
use crate::sys::fork_server::{self, ForkServer};
use crate::sys::gate::Gated;
use crate::sys::process::{End, Finished};
use crate::sys::scratch::Scratch;
use crate::vulkan::{self, Activity};

/// The only argument of a standby. A request has those of one harness, as JSON.
pub const STANDBY_FLAG: &str = "--standby-harness";

/// By slot.
#[derive(Debug, Default)]
pub struct Ahead {
    standbys: BTreeMap<usize, Standby>,
    repeats: BTreeMap<usize, Repeat>,
}

#[derive(Debug)]
struct Standby {
    server: ForkServer,
    /// Holds its `TMPDIR`.
    scratch: Scratch,
}

/// A harness that has yet to open the device.
#[derive(Debug)]
struct Repeat {
    /// Its command and its files.
    task: (Vec<OsString>, Digest),
    process: Gated,
    scratch: Scratch,
}

impl Runner {
    /// So that the first candidate need not wait for one.
    pub fn start_standby(&self, harness: &Harness) -> Result<(), AnyError> {
        if self.may_start_ahead(harness) && fork_server::IS_AVAILABLE {
            let job = Job::default();
            let standby = self.new_standby(harness, &job)?;
            lock(&self.ahead).standbys.insert(job.slot, standby);
        }
        Ok(())
    }

    pub(super) fn may_start_ahead(&self, harness: &Harness) -> bool {
        harness.uses_driver() && self.limits.memory.is_none()
    }

    fn new_standby(&self, harness: &Harness, job: &Job) -> Result<Standby, AnyError> {
        let (mut command, scratch) = (Command::new(&harness.program), Scratch::new()?);
        self.set_environment(command.arg(STANDBY_FLAG), &scratch, job)?;
        self.log_loading(&mut command, &scratch)?;
        let server = ForkServer::start(command, scratch.subfolder("tmp")?)?;
        Ok(Standby { server, scratch })
    }

    /// `None` if none can take it.
    pub(super) fn run_on_standby(
        &self,
        harness: &Harness,
        words: &[OsString],
        job: &Job,
    ) -> Result<Option<Finished>, AnyError> {
        // This run may reset the device under it.
        drop(self.take_repeat(job));
        if !fork_server::IS_AVAILABLE {
            return Ok(None);
        }

        let ready = lock(&self.ahead).standbys.remove(&job.slot);
        let mut standby = ready.map_or_else(|| self.new_standby(harness, job), Ok)?;

        let request = serde_json::to_vec(words)?;
        let run = self.supervised(self.limits, job, |supervision| {
            standby.server.run(&request, supervision)
        })?;
        self.take_note_of_loading(&standby.scratch)?;

        if standby.server.is_sound() && run.as_ref().is_some_and(spares_the_device) {
            lock(&self.ahead).standbys.insert(job.slot, standby);
        }
        Ok(run)
    }

    fn take_repeat(&self, job: &Job) -> Option<Repeat> {
        lock(&self.ahead).repeats.remove(&job.slot)
    }

    pub(super) fn run_afresh(
        &self,
        command: &CommandTemplate,
        subject: &TestFiles<'_>,
        job: &Job,
    ) -> Result<Finished, AnyError> {
        let earlier = self.take_repeat(job);
        // A repeat that is never released would be kept as a candidate.
        let is_repeated = job.may_be_repeated && self.kept.is_none();
        if earlier.is_none() && !is_repeated {
            return self.run_plainly(command, subject, job);
        }

        let task = (command.words(&[]), subject.digest()?);
        let start = || {
            let scratch = Scratch::new()?;
            let mut command = command.command(&self.write(subject, &scratch)?);
            self.set_environment(&mut command, &scratch, job)?;
            Ok::<_, AnyError>(Repeat {
                task: task.clone(),
                process: Gated::start(command)?,
                scratch,
            })
        };
        let earlier = earlier.filter(|repeat| repeat.task == task);
        let next = is_repeated.then(start).transpose()?;

        let run = match earlier {
            Some(Repeat { process, scratch: _scratch, .. }) => {
                self.supervised(self.limits, job, |supervision| process.release(supervision))?
            }
            None => self.run_plainly(command, subject, job)?,
        };
        if let Some(next) = next.filter(|_| spares_the_device(&run)) {
            lock(&self.ahead).repeats.insert(job.slot, next);
        }
        Ok(run)
    }
}

/// A hang or a lost device may have reset the device under the next harness.
fn spares_the_device(run: &Finished) -> bool {
    let stderr = run.stderr.text();
    let mut errors = [Activity::Building, Activity::Running]
        .into_iter()
        .flat_map(|activity| [vulkan::Error::Hang(activity), vulkan::Error::DeviceLost(activity)]);

    run.end != End::TimedOut && !errors.any(|error| stderr.contains(&error.to_string()))
}
