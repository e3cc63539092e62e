//! Parallel jobs.

use std::collections::BTreeSet;

use crate::support::{DIVIDES, Sandbox};

#[test]
fn the_result_is_the_same_for_any_number_of_jobs_and_any_timing() {
    let delay = "sleep 0.0$(($(od -An -N1 -tu1 /dev/urandom) % 4))";
    let sandbox = Sandbox::with_test(&format!(
        r#"{delay}; {DIVIDES} && spirv-dis "$1" | grep -q OpLoopMerge"#
    ));
    let mut results = BTreeSet::new();
    for flags in [&["-j1"][..], &["-j", "auto"], &["-j5"], &["-j3", "--no-cancel"]] {
        sandbox.reduce(&[flags, &["--report=r.json", "--validator=builtin"]].concat()).succeeds();
        results.insert((sandbox.read("out.spv"), sandbox.json("r.json")["steps"].as_u64()));
    }
    assert_eq!(results.len(), 1);
}

/// Only the input passes, against the first forecast, and slot 0 says so once the other slots have
/// begun on their guesses. Those then do `linger`. A lock shows a shared slot.
fn wrong_guesses(linger: &str) -> Sandbox {
    Sandbox::with_test(&format!(
        r#"cmp -s "$1" in.spv && exit 0
        trap 'echo >>cancelled; sleep 0.05; exit 1' TERM
        exec 9>lock$SPV_REDUCE_JOB
        flock -n 9 || [ $? -gt 128 ] || echo >>shared
        echo $SPV_REDUCE_JOB >>started
        case $SPV_REDUCE_JOB in
            0) until grep -q 1 started && grep -q 2 started; do sleep 0.01; done ;;
            *) {linger} ;;
        esac
        echo >>finished
        exit 1"#
    ))
}

#[test]
fn a_useless_job_gets_sigterm_and_keeps_its_slot_until_it_ends() {
    let sandbox = wrong_guesses("until [ -e cancelled ]; do sleep 0.01; done");
    sandbox.reduce(&["-j3", "--step-limit=15", "--timeout=60"]).succeeds().never_says("timed out");
    let slots = sandbox.text("started");
    assert_eq!(slots.lines().collect::<BTreeSet<_>>(), ["0", "1", "2"].into());
    assert!(sandbox.exists("cancelled"));
    assert!(!sandbox.exists("shared"));
}

#[test]
fn no_cancel_lets_every_job_finish() {
    let sandbox = wrong_guesses("until [ -e finished ]; do sleep 0.01; done; sleep 0.1");
    sandbox.reduce(&["-j3", "--step-limit=15", "--timeout=60", "--no-cancel"]).succeeds();
    assert!(!sandbox.exists("cancelled") && !sandbox.exists("shared"));
    assert_eq!(sandbox.text("started").lines().count(), sandbox.text("finished").lines().count());
}

#[test]
fn a_test_that_is_no_longer_wanted_when_its_validator_ends_is_not_run() {
    let sandbox = Sandbox::with_test("true");
    sandbox.script("val", r#"for last; do :; done; [ -f "$last" ] && ! cmp -s "$last" in.spv && sleep 2; exec spirv-val "$@""#);

    let flags = ["--validator=./val", "-j4", "--no-cancel", "--time-limit=1", "--report=r.json"];
    sandbox.reduce(&flags).succeeds().says("reached the time limit");
    assert_eq!(sandbox.json("r.json")["tests"], 1);
}
