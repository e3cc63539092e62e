//! `spv-reduce vulkan`, or `spv-reduce run --through`, as a test.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use reducer_passes::reflect;

use crate::case::{Case, Number, Origin, given};
use crate::search::Job;
use crate::vulkan::DEFAULT_TIMEOUT;

/// A candidate has to hang this much longer than the input. Otherwise the search would end on one
/// that takes just the timeout, and passes or fails by chance.
const HANG_MARGIN: f64 = 1.25;

/// How the first line of a report of wrong code starts. The rest of it says in what way.
pub const WRONG_CODE: &str = "wrong code";

/// What a harness looks for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Quarry {
    /// A crash, an error, a hang or a failed expectation.
    DriverFailure,
    WrongCodeOfDriver,
    /// With the command that compiles `{}` to `{out}`.
    WrongCodeOfTool(OsString),
}

#[derive(Clone, Debug)]
pub struct Harness {
    pub program: PathBuf,
    pub quarry: Quarry,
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
            flags.extend(module_flags(case).into_iter().map(OsString::from));
        }

        let timeout = if job.is_for_candidate { Some(self.longest_wait()) } else { self.timeout };
        let timeout = timeout.filter(|_| self.uses_driver());
        flags.extend(timeout.map(|time| format!("--timeout={}", time.as_secs_f64()).into()));
        self.words_with(flags)
    }

    pub fn uses_driver(&self) -> bool {
        !matches!(self.quarry, Quarry::WrongCodeOfTool(_))
    }

    /// A reproducer would hold that module as it is.
    pub fn has_partner(&self) -> bool {
        self.for_modules.iter().any(|flag| flag == "--partner")
    }

    pub fn seeks_wrong_code(&self) -> bool {
        self.quarry != Quarry::DriverFailure
    }

    pub fn longest_wait(&self) -> Duration {
        self.timeout.unwrap_or(DEFAULT_TIMEOUT).mul_f64(HANG_MARGIN)
    }

    pub fn words_with(&self, flags: Vec<OsString>) -> Vec<OsString> {
        let mut words = vec![OsString::from(&self.program)];
        words.extend(match &self.quarry {
            Quarry::DriverFailure => vec!["vulkan".into()],
            Quarry::WrongCodeOfDriver => vec!["vulkan".into(), "--wrong-code".into()],
            Quarry::WrongCodeOfTool(command) => {
                vec!["run".into(), "--through".into(), command.clone()]
            }
        });
        words.extend(self.device.as_ref().map(|device| format!("--device={device}").into()));
        words.extend(flags);
        words.extend(self.force.then(|| "--force".into()));
        words.push("{}".into());
        words
    }
}

/// What modules need besides their files, such as `--spec` and `--data`.
pub fn module_flags(case: &Case) -> Vec<String> {
    let subgroups = case.subgroup_size.map(|size| format!("--subgroup-size={size}"));
    [specialization_flags(case), given::flags(case), Vec::from_iter(subgroups)].concat()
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
