//! What became of one file of the folder.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::Serialize;

use super::item::Item;
use crate::digest::Digest;
use crate::oracle::crash::Signature;

pub struct Finding {
    pub item: Item,
    pub outcome: Examination,
}

pub enum Examination {
    Failed(Failing),
    SetAside(Status, Option<String>),
}

/// Thousands of files may share one signature and one set of marks.
pub struct Failing {
    pub digest: Digest,
    pub signature: Arc<Signature>,
    pub instructions: usize,
    /// Its name, if the input is one pipeline of an archive.
    pub pipeline: Option<String>,
    pub marks: Arc<BTreeSet<String>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Failed,
    Flaky,
    TimedOut,
    Skipped,
    Undefined,
    CannotTell,
    Refused,
    Excluded,
    Invalid,
    Unreadable,
    Passed,
    /// Never published, since a shard writes no summary.
    InOtherShard,
}

impl Status {
    pub fn heading(self) -> &'static str {
        match self {
            Self::Failed => "fails",
            Self::Flaky => "does not fail again",
            Self::TimedOut => "timed out",
            Self::Skipped => "the command cannot tell",
            Self::Undefined => "undefined",
            Self::CannotTell => "its right output is not known",
            Self::Excluded => "fails --require",
            Self::Refused => "not handed to the driver",
            Self::Invalid => "invalid",
            Self::Unreadable => "unreadable",
            Self::Passed => "does not fail",
            Self::InOtherShard => "in another shard",
        }
    }
}

impl Finding {
    pub fn failing(&self) -> Option<&Failing> {
        match &self.outcome {
            Examination::Failed(failing) => Some(failing),
            Examination::SetAside(..) => None,
        }
    }
}
