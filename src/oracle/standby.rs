//! A fork server for each slot, whose harnesses load the driver before they are needed.
//!
//! Each harness still runs one case and ends, so no verdict depends on an earlier case.

use std::collections::BTreeMap;
use std::sync::Mutex;

use crate::sync::lock;
use crate::sys::fork_server::ForkServer;
use crate::sys::scratch::Scratch;

/// The only argument of such a server. A request has those of one harness, as JSON.
pub const STANDBY_FLAG: &str = "--standby-harness";

#[derive(Debug)]
pub struct Standby {
    pub server: ForkServer,
    /// Holds its `TMPDIR`.
    pub scratch: Scratch,
}

#[derive(Debug, Default)]
pub struct Standbys(Mutex<BTreeMap<usize, Standby>>);

impl Standbys {
    pub fn take(&self, slot: usize) -> Option<Standby> {
        lock(&self.0).remove(&slot)
    }

    pub fn put(&self, slot: usize, standby: Standby) {
        lock(&self.0).insert(slot, standby);
    }
}
