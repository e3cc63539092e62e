//! The public library.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use spv_reduce::{Error, Progress, Reducer, Verdict};

use crate::support::{PARTICLES, Sandbox};

/// Whether the first word of an `OpFDiv` is there.
fn divides(module: &[u8]) -> bool {
    module.chunks(4).any(|word| word == [136, 0, 5, 0])
}

#[test]
fn a_closure_reduces_a_module_in_process() {
    let calls = AtomicU64::new(0);
    let counting = |module: &[u8]| {
        calls.fetch_add(1, Ordering::Relaxed);
        divides(module)
    };
    let reduced = Reducer::new().reduce(PARTICLES, counting).unwrap();
    assert!(divides(&reduced.module) && reduced.instructions < 20 && !reduced.reached_limit);
    assert_eq!(reduced.tests, calls.into_inner());
    assert_eq!(Reducer::new().jobs(4).reduce(PARTICLES, divides).unwrap().module, reduced.module);

    let sandbox = Sandbox::new();
    sandbox.write("out.spv", &reduced.module);
    sandbox.tool("spirv-val", &["--target-env", "vulkan1.0", "out.spv"]).succeeds();
    assert_eq!(sandbox.instruction_count("out.spv"), reduced.instructions);
}

#[test]
fn a_limit_gives_a_result() {
    let reduced = Reducer::new().step_limit(0).reduce(PARTICLES, divides).unwrap();
    assert!(reduced.reached_limit && reduced.module == PARTICLES);
}

#[test]
fn errors_name_their_cause() {
    let error_of = |module, verdict| Reducer::new().reduce(module, |_| verdict).unwrap_err();
    assert_eq!(error_of(PARTICLES, false), Error::NotInteresting);
    assert!(
        matches!(error_of(&PARTICLES[..24], true), Error::Malformed(why) if why.contains("word 5"))
    );
}

#[test]
fn progress_is_told_and_can_cancel() {
    let cancel = Arc::new(AtomicBool::new(false));
    let mut sizes = Vec::new();
    let test = |module: &[u8]| {
        if divides(module) { Verdict::Interesting } else { Verdict::NotInteresting }
    };
    let on_progress = |progress: Progress<'_>| {
        assert!(divides(progress.module));
        sizes.push(progress.instructions);
        cancel.store(progress.instructions < 200, Ordering::Relaxed);
    };

    let reduced =
        Reducer::new().cancel_on(cancel.clone()).reduce_with(PARTICLES, test, on_progress).unwrap();
    assert!(reduced.cancelled && !reduced.reached_limit && reduced.instructions > 20);
    assert!(
        sizes.is_sorted_by(|earlier, later| earlier >= later)
            && sizes.last() == Some(&reduced.instructions)
    );
}

#[test]
fn what_the_test_cannot_tell_is_not_accepted() {
    let test = |module: &[u8]| match divides(module) {
        true if module.len() < 1000 => Verdict::CannotTell,
        true => Verdict::Interesting,
        false => Verdict::NotInteresting,
    };
    let reduced = Reducer::new().reduce_with(PARTICLES, test, |_| {}).unwrap();
    assert!(reduced.inconclusive && (1000..1200).contains(&reduced.module.len()));

    let never = Reducer::new().reduce_with(PARTICLES, |_| Verdict::CannotTell, |_| {});
    assert_eq!(never.unwrap_err(), Error::CannotTell);
}

#[test]
fn passes_can_be_chosen_and_a_size_is_enough() {
    let has_name = |module: &[u8]| module.windows(9).any(|bytes| bytes == b"softening");
    let reduce = |reducer: Reducer| reducer.reduce(PARTICLES, divides);

    let nameless = reduce(Reducer::new().passes(["remove-names"])).unwrap();
    assert!(!has_name(&nameless.module) && nameless.instructions > 200);
    let named = reduce(
        Reducer::new().passes(["remove-names", "renumber-ids"]).skip_passes(["remove-names"]),
    );
    assert!(has_name(&named.unwrap().module));
    assert_eq!(
        reduce(Reducer::new().passes(["nope"])).unwrap_err(),
        Error::UnknownPass("nope".into())
    );

    let early = reduce(Reducer::new().target_size(250)).unwrap();
    assert!(early.reached_limit && (20..=250).contains(&early.instructions));
}
