//! What a debugger is asked, and what it answers.

use std::collections::BTreeSet;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::stack::Stack;
use crate::oracle::command::CommandTemplate;
use crate::oracle::runner::Runner;
use crate::oracle::test_files::TestFiles;
use crate::search::Job;
use crate::sys::process::{Finished, Limits};

pub enum Trace {
    /// Where it ended and, if there was one, where the last exception was thrown.
    Stacks(Vec<Stack>),
    /// It failed, but not in a way that leaves a stack: it is a script, or `main` returned.
    Stackless,
    /// This time it did not fail, or the debugger lost it.
    Missed,
    /// The debugger cannot run it.
    Unavailable,
}

/// One command on one file, and how it failed outside the debugger.
#[derive(Clone, Copy)]
pub struct FailedRun<'a> {
    pub command: &'a CommandTemplate,
    pub runner: &'a Runner,
    pub subject: &'a TestFiles<'a>,
    pub failure: &'a Finished,
    pub job: &'a Job,
    pub shortcut: Option<&'a Shortcut>,
}

impl FailedRun<'_> {
    /// For the same run in a debugger.
    pub fn limits(&self) -> Limits {
        const MEMORY_FOR_DEBUGGER: u64 = 4 << 30;

        Limits {
            time: Some(Duration::from_secs(60) + self.failure.elapsed * 10),
            memory: self
                .runner
                .limits
                .memory
                .map(|limit| limit.saturating_add(MEMORY_FOR_DEBUGGER)),
        }
    }
}

/// The libraries whose symbols a known stack needs. A driver loads others, such as LLVM, which take
/// gdb longer to read than the run takes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Shortcut {
    /// How their names start.
    pub(super) libraries: BTreeSet<String>,
}

impl Shortcut {
    /// `None` for a crash within the program itself, where there is little to save.
    pub fn to(stacks: &[Stack]) -> Option<Self> {
        let names =
            stacks.iter().flat_map(Stack::objects).filter_map(|path| path.rsplit('/').next());
        let stems = names.filter(|name| name.contains(".so")).filter_map(|name| {
            name.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next().map(String::from)
        });
        let libraries: BTreeSet<_> = stems.collect();
        (!libraries.is_empty()).then_some(Self { libraries })
    }
}
