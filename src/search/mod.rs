//! The delta-debugging search. `choose` says which candidate to test next, and `run` tests it.

mod candidate;
mod choose;
mod context;
mod interface;
mod run;
mod sample;
mod tuning;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Instant;

use candidate::CaseCandidate;
use context::{AnyPass, Context, PassList};
pub use interface::*;
use reducer_passes::passes::{Pass, Property};
pub use sample::Sample;

use crate::case::Case;
use crate::error::SearchError;

/// Reduces a case that the caller has already found interesting.
///
/// Raising `stop` cancels the running tests and returns the best case so far.
pub fn reduce(
    input: Arc<Case>,
    settings: &Settings,
    test: &dyn Test,
    validities: &Validities<'_>,
    observer: &mut dyn Observer,
    stop: &AtomicBool,
) -> Result<Outcome, SearchError> {
    let deadline = settings.time_limit.and_then(|limit| Instant::now().checked_add(limit));
    let passes = passes_for(&input, settings);
    let input = CaseCandidate::input(input, settings, validities);
    if let Some(id) = settings.policy.target_function
        && input.case.unread_pipelines.is_empty()
        && input.modules.values().all(|module| module.snapshot.function_with_id(id).is_none())
    {
        return Err(SearchError::UnknownFunction(id.0));
    }

    let context = Context { settings, passes, validities, stop, deadline };
    run::search(input, &context, test, observer)
}

/// Whole parts go first, since no test should be spent within what is about to be dropped.
fn passes_for(case: &Case, settings: &Settings) -> PassList {
    let is_dead_code_covered =
        settings.passes.iter().any(|pass| pass.has(Property::RemovesDeadCode));
    let adds_something = |pass: &&Pass| {
        !(is_dead_code_covered && pass.has(Property::DeadCodeFallback))
            && (settings.referee.is_some() || !pass.has(Property::NeedsTrace))
    };
    let mut on_modules: Vec<_> = settings.passes.iter().copied().filter(adds_something).collect();
    if let Some(first_traced) = on_modules.iter().position(|pass| pass.has(Property::NeedsTrace)) {
        on_modules[first_traced..].sort_by_key(|pass| !pass.has(Property::ExposesValues));
    }
    let on_modules = on_modules.into_iter().map(AnyPass::OnModule);

    let is_bare = case.lone_module().is_some() && case.specialization.is_empty();
    let on_case = |is_early: bool| {
        let passes = settings.case_passes.iter().filter(move |pass| pass.is_early == is_early);
        passes.filter(|pass| pass.anonymises || !is_bare).copied().map(AnyPass::OnCase)
    };
    PassList(on_case(true).chain(on_modules).chain(on_case(false)).collect())
}
