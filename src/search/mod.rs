//! The delta-debugging driver.
//!
//! `strategy` decides what to test from the verdicts so far, and from nothing else. It is a plain
//! value, so `speculation` can copy it and feed it guesses to keep several jobs busy. `driver`
//! commits the real verdicts in order, and `supervisor` doubts them now and then.

mod agenda;
mod chunk;
mod draft;
mod driver;
mod forecast;
mod history;
mod interface;
mod jobs;
mod memory;
mod speculation;
mod strategy;
mod supervisor;
mod workshop;

use std::sync::atomic::AtomicBool;
use std::time::Instant;

pub use interface::*;
use reducer_passes::candidate::Candidate;
use reducer_passes::ir::Module;
use reducer_passes::passes::{PASSES, Pass};

/// The name and one-sentence description of each pass, in the order in which they run.
pub fn pass_list() -> Vec<(&'static str, &'static str)> {
    PASSES.iter().map(|pass| (pass.name, pass.summary)).collect()
}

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
    run_passes(selected_passes(settings)?, input, settings, test, validator, observer, stop)
}

fn run_passes(
    passes: Vec<&'static Pass>,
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
    let workshop = workshop::Workshop {
        passes,
        validator,
        may_validate_late: !settings.fail_on_validation_error,
        stop,
        deadline,
    };
    std::thread::scope(|scope| {
        let jobs = jobs::Jobs::new(scope, test, settings);
        let driver = driver::Driver::new(input, settings, &workshop, jobs, observer);
        supervisor::Supervisor::new(driver, settings).run()
    })
}

fn selected_passes(settings: &Settings) -> Result<Vec<&'static Pass>, SearchError> {
    if let Some(unknown) = settings.passes.iter().flatten().find(|name| Pass::named(name).is_none())
    {
        return Err(SearchError::UnknownPass(unknown.clone()));
    }
    let is_named =
        |name: &str| settings.passes.as_ref().is_none_or(|names| names.iter().any(|n| n == name));
    let is_covered = |pass: &Pass| pass.name == "sweep" && is_named("remove-instruction");
    Ok(PASSES.iter().filter(|pass| is_named(pass.name) && !is_covered(pass)).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Always;

    impl Test for Always {
        fn run(&self, _: &[u8], _: &Job) -> Result<Verdict, Failure> {
            Ok(Verdict::Interesting)
        }
    }

    impl Observer for Vec<String> {
        fn notify(&mut self, event: Event<'_>, _: &Statistics) -> Result<(), Failure> {
            if let Event::PassPanicked { pass, message } = event {
                self.push(format!("{pass}: {message}"));
            }
            Ok(())
        }
    }

    #[test]
    fn a_pass_that_panics_is_reported_once_and_the_others_go_on() {
        static BROKEN: Pass = Pass {
            name: "broken",
            summary: "",
            risk: 0.1,
            properties: &[],
            find: |_, _| panic!("oops"),
        };
        let passes = [&BROKEN].into_iter().chain(PASSES).collect();
        let input = Module::parse(include_bytes!("../../examples/particles.spv")).unwrap();
        let (settings, stop, mut panics) =
            (Settings::default(), AtomicBool::new(false), Vec::new());
        let outcome =
            run_passes(passes, input, &settings, &Always, None, &mut panics, &stop).unwrap();
        assert_eq!(panics, ["broken: oops"]);
        assert!(outcome.best.instruction_count() <= 10);
    }
}
