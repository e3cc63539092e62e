//! What stays the same throughout one search.

use std::ops::Index;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use reducer_passes::passes::{Pass, Property};

use super::interface::{Ending, Settings, Validities};
use crate::case::passes::CasePass;
use crate::error::{AnyError, SearchError};

pub struct Context<'a> {
    pub settings: &'a Settings,
    pub passes: PassList,
    pub validities: &'a Validities<'a>,
    pub stop: &'a AtomicBool,
    pub deadline: Option<Instant>,
}

#[derive(Clone, Copy)]
pub enum AnyPass {
    OnCase(&'static CasePass),
    /// Runs on each module of the case.
    OnModule(&'static Pass),
}

/// The passes of this search, in the order in which they run.
pub struct PassList(pub Vec<AnyPass>);

/// A place in the [`PassList`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PassIndex(usize);

/// Why the search leaves off in the middle of something.
pub enum Halt {
    Ended(Ending),
    Failed(SearchError),
}

impl Context<'_> {
    pub fn may_go_on(&self) -> Result<(), Halt> {
        if self.stop.load(Ordering::Relaxed) {
            Err(Halt::Ended(Ending::Stopped))
        } else if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            Err(Halt::Ended(Ending::TimeLimit))
        } else {
            Ok(())
        }
    }
}

impl AnyPass {
    pub fn name(self) -> &'static str {
        match self {
            Self::OnCase(pass) => pass.name,
            Self::OnModule(pass) => pass.name,
        }
    }

    pub fn has(self, property: Property) -> bool {
        matches!(self, Self::OnModule(pass) if pass.has(property))
    }
}

impl PassList {
    pub fn indices(&self) -> impl Iterator<Item = PassIndex> + use<> {
        (0..self.0.len()).map(PassIndex)
    }

    pub fn after(&self, pass: PassIndex) -> Option<PassIndex> {
        self.indices().nth(pass.0 + 1)
    }
}

impl PassIndex {
    /// Also the pass's place in the statistics.
    pub fn get(self) -> usize {
        self.0
    }
}

impl Index<PassIndex> for PassList {
    type Output = AnyPass;

    fn index(&self, pass: PassIndex) -> &AnyPass {
        &self.0[pass.0]
    }
}

impl From<AnyError> for Halt {
    fn from(error: AnyError) -> Self {
        Self::Failed(error.into())
    }
}
