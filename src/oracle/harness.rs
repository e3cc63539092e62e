//! `spv-reduce vulkan` as a test.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use reducer_passes::reflect;

use crate::case::{Case, Number, Origin};
use crate::search::Job;
use crate::vulkan::DEFAULT_TIMEOUT;

/// A candidate has to hang this much longer than the input. Otherwise the search would end on one
/// that takes just the timeout, and passes or fails by chance.
const HANG_MARGIN: f64 = 1.25;

#[derive(Clone, Debug)]
pub struct Harness {
    pub program: PathBuf,
    pub device: Option<String>,
    /// `--partner`, `--run` and `--size`, which a script or an archive has no use for.
    pub for_modules: Vec<OsString>,
    pub force: bool,
    /// The user's, for each pipeline and each command.
    pub timeout: Option<Duration>,
}

impl Harness {
    /// The same whatever the case and the timeout.
    pub fn words(&self) -> Vec<OsString> {
        self.words_with(self.for_modules.clone())
    }

    pub fn words_for(&self, case: &Case, job: &Job) -> Vec<OsString> {
        let mut flags = Vec::new();
        if case.origin == Origin::Modules {
            flags.extend(self.for_modules.iter().cloned());
            flags.extend(specialization_flags(case).into_iter().map(OsString::from));
        }

        let timeout = if job.is_for_candidate { Some(self.longest_wait()) } else { self.timeout };
        flags.extend(timeout.map(|time| format!("--timeout={}", time.as_secs_f64()).into()));
        self.words_with(flags)
    }

    pub fn longest_wait(&self) -> Duration {
        self.timeout.unwrap_or(DEFAULT_TIMEOUT).mul_f64(HANG_MARGIN)
    }

    pub fn words_with(&self, flags: Vec<OsString>) -> Vec<OsString> {
        let mut words = vec![self.program.clone().into(), OsString::from("vulkan")];
        words.extend(self.device.as_ref().map(|device| format!("--device={device}").into()));
        words.extend(flags);
        words.extend(self.force.then(|| "--force".into()));
        words.push("{}".into());
        words
    }
}

/// For the values that some module still has a constant for.
pub fn specialization_flags(case: &Case) -> Vec<String> {
    let is_declared = |id: u32| {
        case.modules().flat_map(reflect::spec_constants).any(|constant| constant.spec_id == id)
    };
    let flag = |(id, &value): (&u32, &Number)| match value {
        Number::Integer(integer) => format!("--spec={id}={integer}"),
        Number::Real(_) => format!("--spec={id}={:?}", value.to_f64()),
    };
    case.specialization.iter().filter(|&(&id, _)| is_declared(id)).map(flag).collect()
}
