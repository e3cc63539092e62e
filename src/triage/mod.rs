//! From a folder of modules to one report for each bug.
//!
//! `scan` runs every file, `reduce` shrinks enough of the failures to explain them all, `bugs`
//! merges the results, and `publish` writes the reports. The first two keep their work in the
//! `store`, from which the last two derive everything anew.

mod bugs;
mod publish;
mod reduce;
mod scan;
mod shard;
mod store;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

pub use publish::Summary;
pub use shard::Shard;
use store::Store;

use crate::crash::{Probe, Signature};
use crate::oracle::validation::Request;
use crate::report::Size;
use crate::search::{Failure, Settings};

/// Of `summary.json` and the store. Changes when a field goes or changes its meaning.
const FORMAT_VERSION: u32 = 1;

pub struct Triage<'a> {
    pub folder: &'a Path,
    pub output: &'a Path,
    pub shard: Option<Shard>,
    pub probe: Arc<Probe>,
    pub timeout: Option<Duration>,
    pub settings: Settings,
    pub validation: Request,
    pub tell: &'a (dyn Fn(Event<'_>) + Sync),
}

pub enum Event<'a> {
    Examined { path: &'a Path, verdict: &'a str, done: usize, total: usize },
    Grouped { files: usize, failures: usize, signatures: usize },
    Reducing { path: &'a Path, signature: &'a Signature },
    Shrunk { size: Size, tests: u64 },
    Reduced { before: usize, after: usize, tests: u64 },
    Warning(&'a str),
}

impl Triage<'_> {
    /// A shard only fills the store, and has no summary.
    pub fn run(&self) -> Result<Option<Summary>, Failure> {
        let paths = scan::list(self.folder, self.output)?;
        let store = Store::open(self.output, &self.probe)?;
        let mut findings = scan::examine_all(self, &store, paths)?;
        reduce::explain_all(self, &store, &mut findings)?;
        if self.shard.is_some() {
            return Ok(None);
        }
        let reductions = store.finished_reductions()?;
        let bugs = bugs::merge(&reductions, &findings);
        publish::publish(self, &store, &bugs, &findings).map(Some)
    }
}
