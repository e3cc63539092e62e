//! What the store holds. A field with a default is one that early stores lack.

use std::collections::{BTreeMap, BTreeSet};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::digest::Digest;
use crate::formats::Format;
use crate::oracle::crash::Signature;
use crate::report::{Conclusion, Size};

/// Of `summary.json` and the store. Changes when a field goes or changes its meaning.
pub const FORMAT_VERSION: u32 = 1;

/// The test that the store belongs to, and where it last ran.
#[derive(Clone, Serialize, Deserialize)]
pub struct Setup {
    pub format_version: u32,
    pub command: String,
    pub pattern: Option<String>,
    #[serde(default)]
    pub is_for_hangs: bool,
    pub directory: String,
    pub environment: BTreeMap<String, String>,
}

/// What a record was found under. Without it, nothing can be said of whether the record still holds.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Provenance {
    pub question: String,
    /// Names a file in `conditions/`.
    pub conditions: Digest,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunRecord {
    #[serde(flatten)]
    pub run: Run,
    #[serde(default)]
    pub provenance: Option<Provenance>,
    /// How many runs the module had in which to fail.
    #[serde(default)]
    pub tries: u32,
    /// The flags under which the module was found valid.
    #[serde(default)]
    pub rules: Vec<String>,
}

/// How the command took one module.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "status", rename_all = "kebab-case")]
pub enum Run {
    Passed,
    Unmatched,
    TimedOut {
        seconds: f64,
    },
    Refused {
        reason: String,
    },
    /// It has no right answer to compare with.
    Unanswered {
        is_undefined: bool,
        reason: String,
    },
    Excluded {
        reason: String,
    },
    Failed {
        signature: Signature,
    },
    /// An archive, in which each of these sets of pipelines fails and is an input of its own.
    Split {
        pipelines: Vec<Vec<u32>>,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ReductionRecord {
    pub input: Digest,
    pub path: String,
    /// The input's.
    pub signature: Signature,
    pub before: Size,
    /// Of the input and its result.
    #[serde(default)]
    pub format: Format,
    /// Tests so far and instructions left, at the start and after each gain.
    pub curve: Vec<(u64, usize)>,
    /// `None` while it is under way.
    pub result: Option<ResultRecord>,

    #[serde(default)]
    pub provenance: Option<Provenance>,
    #[serde(default)]
    pub constraints: String,
    /// The name that the bug was published under, if its signature would now give another.
    #[serde(default)]
    pub name: Option<String>,
    /// When it first had a result, if it has been taken up again since.
    #[serde(default)]
    pub first_finished: Option<SystemTime>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ResultRecord {
    pub after: Size,
    pub tests: u64,
    /// The marks that the result has kept from its input.
    pub marks: BTreeSet<String>,
    /// The last lines that the command printed for the result.
    pub output: String,
    pub flaky: bool,
    pub time: SystemTime,

    /// The input's, less the lines that proved needless.
    #[serde(default)]
    pub signature: Signature,
    #[serde(default)]
    pub stack: Vec<String>,
    /// How the result's failure differs from the input's.
    #[serde(default)]
    pub differences: Vec<String>,
    #[serde(default)]
    pub ending: Conclusion,
    #[serde(default)]
    pub effort: String,
    /// The step limit, time limit or timeout that `ending` is due to; times are in seconds. A target
    /// size is negative.
    #[serde(default)]
    pub limit: Option<f64>,
    /// The command could not tell for some of the last candidates.
    #[serde(default)]
    pub has_skipped: bool,
    /// For `--vulkan`: the device, the driver, and the features that the result enables.
    #[serde(default)]
    pub driver: Option<serde_json::Value>,
    /// For `--vulkan` and a module: the format of a file that shows the bug without spv-reduce.
    #[serde(default)]
    pub reproducer: Option<Format>,
    /// What our harness needs besides the file, such as `--data`.
    #[serde(default)]
    pub flags: Vec<String>,
    #[serde(default)]
    pub wrong_values: Vec<String>,
    #[serde(default)]
    pub has_picture: bool,
    /// For `--reduce-flags`: what is left of the user's line.
    #[serde(default)]
    pub line: Option<String>,
    /// For `--anonymise`: what a person could still recognise.
    #[serde(default)]
    pub recognisable: Option<Vec<String>>,
}

impl Setup {
    pub fn has_same_test(&self, other: &Self) -> bool {
        // How a word is quoted is no part of the command.
        let is_same_command = self.command == other.command
            || shlex::split(&self.command)
                .is_some_and(|words| Some(words) == shlex::split(&other.command));
        is_same_command && self.pattern == other.pattern && self.is_for_hangs == other.is_for_hangs
    }

    pub fn test(&self) -> String {
        let pattern = self.pattern.iter().map(|pattern| format!(" with --match {pattern:?}"));
        let hang = if self.is_for_hangs { " with --hang" } else { "" };
        format!("'{}'{}{hang}", self.command, pattern.collect::<String>())
    }
}
