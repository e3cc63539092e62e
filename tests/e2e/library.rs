//! The public library.

use std::sync::atomic::{AtomicU64, Ordering};

use spv_reduce::{Error, Reducer};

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
