//! Runs the tests that `choose` asks for.
//!
//! | File | Job |
//! |---|---|
//! | `validation_queue`, `jobs` | run validators and tests on threads, one test to a slot |
//! | `speculation` | a tree of the candidates that may be needed next, to keep several jobs busy |
//! | `early_rechecks` | recheck the likely result beside the last candidates |
//! | `history`, `driver` | commit verdicts in the order that one job would give |
//! | `supervisor` | recheck the best module, and tell a flaky bug from a broken rig |

mod driver;
mod early_rechecks;
mod history;
mod jobs;
mod provisional;
mod speculation;
mod supervisor;
mod validation_queue;

use super::candidate::CaseCandidate;
use super::context::Context;
use super::interface::{Observer, Outcome, Test};
use crate::error::SearchError;

pub fn search(
    input: CaseCandidate,
    context: &Context<'_>,
    test: &dyn Test,
    observer: &mut dyn Observer,
) -> Result<Outcome, SearchError> {
    std::thread::scope(|scope| {
        let jobs = jobs::Jobs::new(scope, test, context);
        let driver = driver::Driver::new(input, context, jobs, observer);
        supervisor::Supervisor::new(driver, context.settings).run()
    })
}
