//! The delta-debugging search. `choose` says which candidate to test next, and `run` tests it.

mod choose;
mod context;
mod interface;
mod run;
mod sample;
mod tuning;

use std::sync::atomic::AtomicBool;
use std::time::Instant;

use context::{Context, PassList};
pub use interface::*;
use reducer_passes::candidate::Candidate;
use reducer_passes::ir::Module;
use reducer_passes::passes::{Pass, Property};
pub use sample::Sample;

use crate::error::SearchError;

/// Reduces a module that the caller has already found interesting.
///
/// Raising `stop` cancels the running tests and returns the best module so far.
pub fn reduce(
    input: Module,
    settings: &Settings,
    test: &dyn Test,
    validator: Option<&dyn Validator>,
    observer: &mut dyn Observer,
    stop: &AtomicBool,
) -> Result<Outcome, SearchError> {
    let deadline = settings.time_limit.and_then(|limit| Instant::now().checked_add(limit));
    let input = Candidate::input(input, settings.policy.clone());
    if let Some(id) = settings.policy.target_function
        && input.snapshot.function_with_id(id).is_none()
    {
        return Err(SearchError::UnknownFunction(id.0));
    }

    let context = Context {
        passes: without_redundant(&settings.passes),
        validator,
        may_validate_late: !settings.fail_on_validation_error,
        stop,
        deadline,
    };
    run::search(input, settings, &context, test, observer)
}

fn without_redundant(passes: &[&'static Pass]) -> PassList {
    let is_dead_code_covered = passes.iter().any(|pass| pass.has(Property::RemovesDeadCode));
    let adds_something =
        |pass: &&Pass| !(is_dead_code_covered && pass.has(Property::DeadCodeFallback));
    PassList(passes.iter().copied().filter(adds_something).collect())
}
