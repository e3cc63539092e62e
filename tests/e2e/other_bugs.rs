//! `--other-bugs`.

use crate::ready_made::build_faulty;
use crate::support::{DIVIDES, Sandbox};

#[test]
fn a_crash_with_the_same_signal_and_another_stack_is_kept_for_triage() {
    let sandbox = Sandbox::new();
    build_faulty(&sandbox, &["-g"]);
    let flags = [
        "--crash",
        "./faulty {}",
        "--other-bugs",
        "more",
        "--report",
        "r.json",
        "--target-size",
        "60",
    ];
    sandbox.run(&[&["in.spv"], &flags[..]].concat()).succeeds().says("1 other bug in more");

    let bug = &sandbox.json("r.json")["other_bugs"][0];
    assert_eq!(bug["signature"], "SIGSEGV in lower_multiplication < main");
    let kept = sandbox.disassemble(bug["files"][0].as_str().unwrap());
    assert!(kept.contains("OpFMul") && !kept.contains("OpFDiv") && sandbox.list("more").len() == 1);
    assert_eq!(bug["instructions"], kept.lines().count());
}

#[test]
fn a_failure_of_either_command_of_differ_is_one() {
    let sandbox = Sandbox::with_test(&format!(
        r#"{DIVIDES} && echo wrong || {{ echo "error: nothing to divide" >&2; exit 3; }}"#
    ));
    let flags = [
        "in.spv",
        "--differ",
        "echo right; : {}",
        "./test.sh {}",
        "--other-bugs",
        "more",
        "--step-limit",
        "12",
    ];
    sandbox
        .run(&flags)
        .succeeds()
        .says("1 other bug in more")
        .says("exit status 3: error: nothing to divide");
}

#[test]
fn it_needs_a_ready_made_test() {
    Sandbox::new()
        .run(&["in.spv", "--test", "true", "--other-bugs", "more"])
        .exits(2)
        .says("--other-bugs needs");
}
