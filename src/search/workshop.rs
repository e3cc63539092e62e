//! What making candidates needs from the outside, and what it has to report.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use reducer_passes::passes::Pass;

use super::{Ending, SearchError, Validator};
use crate::error::AnyError;

/// A place in [`Workshop::passes`].
pub type PassIndex = usize;

pub struct Workshop<'a> {
    pub passes: Vec<&'static Pass>,
    pub validator: Option<&'a dyn Validator>,
    pub may_validate_late: bool,
    pub stop: &'a AtomicBool,
    pub deadline: Option<Instant>,
}

/// Why the search leaves off in the middle of something.
pub enum Halt {
    Ended(Ending),
    Failed(SearchError),
}

/// Held back until the step is committed, since a speculative one may never count.
pub enum Note {
    ValidatorRequired,
    ValidatorRejected { pass: PassIndex, reason: String },
    PassPanicked { pass: PassIndex, message: String },
}

impl Workshop<'_> {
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

impl From<AnyError> for Halt {
    fn from(failure: AnyError) -> Self {
        Self::Failed(failure.into())
    }
}
