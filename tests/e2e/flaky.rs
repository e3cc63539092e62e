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
    assert_eq!(report["ending"], "flaky");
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

/// The first run is one of those that miss.
fn three_runs_of_ten() -> Sandbox {
    let dice = "[ $(($(echo $run | cksum | cut -d' ' -f1) % 10)) -lt 3 ] && [ $run != 1 ]";
    Sandbox::with_test(&format!("{COUNT}; {dice} && {DIVIDES}"))
}

#[test]
fn a_bug_that_shows_in_three_runs_of_ten_reduces_with_or_without_retries() {
    for flags in [&[][..], &["--retries=15"]] {
        let sandbox = three_runs_of_ten();
        sandbox
            .reduce(&[flags, &["--validator=builtin", "--report=r.json"]].concat())
            .succeeds()
            .says("flaky");
        let result = sandbox.disassemble("out.spv");
        assert!(result.contains("OpFDiv") && result.lines().count() < 20, "{result}");

        let report = sandbox.json("r.json");
        let rechecks =
            ["reproduced", "runs"].map(|field| report["rechecks"][field].as_u64().unwrap());
        assert!(0 < rechecks[0] && rechecks[0] < rechecks[1], "{report}");
        assert!(report["ending"] == "minimal" && report["tests"].as_u64() < Some(600), "{report}");
    }
}

#[test]
fn retries_that_the_user_chose_stay_and_too_few_are_reported() {
    let sandbox =
        Sandbox::with_test(&format!("{DIVIDES} || exit 1; {COUNT}; [ $((run % 4)) = 1 ]"));
    let run = sandbox.reduce(&["--retries=1", "--validator=builtin", "--report=r.json"]).succeeds();
    run.says("A candidate gets 1 run to").says("may not be minimal").says("--retries");
    assert_eq!(sandbox.json("r.json")["ending"], "flaky");
}

#[test]
fn a_test_that_cannot_tell_is_asked_again() {
    let sandbox = Sandbox::with_test(DIVIDES);
    sandbox.reduce(&[]).succeeds();
    let expected = sandbox.read("out.spv");

    sandbox.script("test.sh", &format!("{COUNT}; [ $((run % 3)) != 1 ] || exit 125; {DIVIDES}"));
    sandbox.reduce(&[]).succeeds().never_says("warning");
    assert_eq!(sandbox.read("out.spv"), expected);

    // A device that is busy for longer than one candidate waits.
    sandbox.write("runs", "");
    sandbox.script(
        "test.sh",
        &format!("{COUNT}; [ $run -lt 3 ] || [ $run -gt 14 ] || exit 125; {DIVIDES}"),
    );
    sandbox.reduce(&["--report=r.json"]).succeeds().says("cannot tell").never_says("flaky");
    assert!(sandbox.read("out.spv").len() <= expected.len());
    assert_eq!(sandbox.json("r.json")["ending"], "minimal");
}

#[test]
fn a_result_is_not_called_minimal_while_candidates_got_no_verdict() {
    for (otherwise, advice) in
        [("exit 125", "free the device"), ("exec sleep 60", "raise --timeout")]
    {
        let sandbox = Sandbox::with_test(&format!(r#"cmp -s "$1" in.spv || {otherwise}"#));
        let flags = ["--passes=remove-names", "--timeout=2", "--report=r.json", "-q"];
        sandbox.compile("in.spv", "comp", "#version 450\nvoid main() {}");
        sandbox.reduce(&flags).succeeds().says(advice);
        assert_eq!(sandbox.json("r.json")["ending"], "inconclusive");
    }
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
