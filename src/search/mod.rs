//! The delta-debugging driver.

mod interface;

use std::sync::atomic::AtomicBool;

pub use interface::*;
use reducer_passes::ir::Module;

/// The name and one-sentence description of each pass, in the order in which they run.
pub fn pass_list() -> Vec<(&'static str, &'static str)> {
    Vec::new()
}

/// Reduces a module that the caller has already found interesting.
///
/// Raising `stop` cancels the running tests and returns the best module so far.
pub fn reduce(
    input: Module,
    _settings: &Settings,
    _test: &dyn Test,
    _validator: Option<&dyn Validator>,
    _observer: &mut dyn Observer,
    _stop: &AtomicBool,
) -> Result<Outcome, SearchError> {
    Ok(Outcome {
        best: input,
        ending: Ending::Minimal,
        statistics: Statistics::default(),
        reproduced: (0, 0),
        flaky: false,
        accepts_empty_module: false,
    })
}
