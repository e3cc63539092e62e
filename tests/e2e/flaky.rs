//! Bugs that show only now and then, and rigs that break.

use crate::support::{DIVIDES, PARTICLES, Sandbox};

/// Sets `$run` to the number of this run, from 1.
const COUNT: &str = "echo >>runs; run=$(wc -l <runs)";

/// Modules with a loop always show the bug. Others show it only the first time that they are seen.
fn fading_bug() -> Sandbox {
    Sandbox::with_test(&format!(
        r#"{DIVIDES} || exit 1
        spirv-dis "$1" | grep -q OpLoopMerge || mkdir "seen $(cksum <"$1")""#
    ))
}

#[test]
fn a_flaky_result_is_noticed_and_kept_beside_one_that_holds() {
    let sandbox = fading_bug();
    let run = sandbox.reduce(&["--report=r.json"]).succeeds().says("the test is flaky");
    run.says("the result reproduced in").says("out.flaky.spv");
    assert!(sandbox.disassemble("out.spv").contains("OpLoopMerge"));
    assert!(sandbox.instruction_count("out.spv") < 30);
    assert!(!sandbox.disassemble("out.flaky.spv").contains("OpLoopMerge"));
    let report = sandbox.json("r.json");
    assert_eq!(report["flaky"], true);
    assert_eq!(report["rechecks"]["reproduced"], report["rechecks"]["runs"]);
}

#[test]
fn confirmation_never_accepts_a_fluke() {
    let sandbox = fading_bug();
    sandbox.reduce(&["--confirm=2", "--history=steps"]).succeeds();
    sandbox
        .shell("for s in steps/*; do spirv-dis $s | grep -q OpLoopMerge || exit 1; done")
        .succeeds();
    assert!(sandbox.instruction_count("out.spv") < 30 && !sandbox.exists("out.flaky.spv"));
}

#[test]
fn a_bug_that_shows_in_three_runs_of_ten_reduces_with_retries() {
    let dice = "[ $(($(echo $run | cksum | cut -d' ' -f1) % 10)) -lt 3 ] && [ $run != 1 ]";
    let sandbox = Sandbox::with_test(&format!("{COUNT}; {dice} && {DIVIDES}"));
    sandbox.reduce(&["--retries=15", "--validator=builtin"]).succeeds();
    let result = sandbox.disassemble("out.spv");
    assert!(result.contains("OpFDiv") && result.lines().count() < 20, "{result}");
}

#[test]
fn a_rig_that_recovers_loses_nothing() {
    let sandbox = Sandbox::with_test(DIVIDES);
    sandbox.reduce(&[]).succeeds();
    let unharmed = sandbox.instruction_count("out.spv");
    // From its fifth run the test fails, until it has failed on the input once.
    let outage = r#"if [ $run -ge 5 ] && [ ! -e mended ]; then cmp -s "$1" in.spv && touch mended; exit 1; fi"#;
    sandbox.script("test.sh", &format!("{COUNT}\n{outage}\n{DIVIDES}"));
    let run = sandbox.reduce(&[]).succeeds().says("may be broken").says("interesting again");
    run.never_says("flaky");
    assert!(sandbox.instruction_count("out.spv") <= unharmed + 2);
}

#[test]
fn a_rig_that_stays_broken_is_an_error_that_leaves_out_alone() {
    let breakdown =
        "[ ! -e out.spv ] || cmp -s out.spv in.spv || { cp -n out.spv saved.spv; exit 1; }";
    let sandbox = Sandbox::with_test(&format!("{breakdown}\n{DIVIDES}"));
    sandbox
        .reduce(&[])
        .exits(1)
        .says("trying again")
        .says("error: the input itself")
        .never_says("flaky");
    assert_eq!(sandbox.read("out.spv"), sandbox.read("saved.spv"));
    assert_ne!(sandbox.read("out.spv"), PARTICLES);
}
