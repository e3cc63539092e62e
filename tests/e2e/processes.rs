//! Hanging, noisy and destructive tests, and signals.

use rustix::process::Signal;

use crate::support::{DIVIDES, PARTICLES, PROGRAM, Running, Sandbox, is_running, wait_until};

/// Goes on only for candidates, and passes the input.
const PASS_INPUT: &str = r#"cmp -s "$1" in.spv && exit 0"#;

/// Starts a grandchild that ignores SIGTERM and holds the output pipes, and waits for it.
const STUBBORN: &str = r#"sh -c 'trap "" TERM; echo $$ >>pids; exec sleep 600' & wait"#;

fn assert_all_ended(sandbox: &Sandbox) {
    for pid in sandbox.text("pids").lines() {
        assert!(!is_running(pid), "process {pid} outlived its test");
    }
}

/// Hangs on the first candidate after a gain.
fn hanging_after_a_gain() -> Sandbox {
    Sandbox::with_test(&format!(
        "{PASS_INPUT}\nif cmp -s out.spv in.spv; then {DIVIDES}; exit; fi\n{STUBBORN}"
    ))
}

#[test]
fn a_timeout_ends_the_whole_group_and_is_not_interesting() {
    let sandbox = Sandbox::with_test(&format!("{PASS_INPUT}\ntrap 'exit 0' TERM\n{STUBBORN}"));
    sandbox.reduce(&["--timeout=2", "--step-limit=1"]).succeeds().says("; 1 timed out");
    assert_all_ended(&sandbox);
    assert_eq!(sandbox.read("out.spv"), PARTICLES);
}

#[test]
fn the_derived_timeout_grows_with_the_first_run_and_the_jobs() {
    let sandbox = Sandbox::with_test("sleep 0.2");
    let run = sandbox.reduce(&["--step-limit=0", "-j8"]).succeeds();
    let printed = run.stderr.split("timeout: ").nth(1).unwrap().split(" a test").next().unwrap();
    assert!(humantime::parse_duration(printed).unwrap().as_secs() > 16, "{printed}");
    sandbox.reduce(&["--step-limit=0", "--timeout=1h"]).succeeds().never_says("timeout: ");
}

#[test]
fn what_a_finished_test_leaves_running_is_ended() {
    let sandbox = Sandbox::with_test("sleep 600 & echo $! >>pids");
    sandbox.reduce(&["--step-limit=2"]).succeeds().never_says("timed out");
    assert_all_ended(&sandbox);
}

#[test]
fn a_daemon_that_holds_the_pipes_does_not_stall_the_run() {
    let sandbox = Sandbox::with_test(
        r#"setsid sh -c 'touch "$TMPDIR/left"; while [ -e in.spv ]; do sleep 0.1; done' &
           until [ -e "$TMPDIR/left" ]; do sleep 0.01; done"#,
    );
    sandbox.reduce(&["--step-limit=1"]).succeeds().never_says("timed out");
}

#[test]
fn endless_output_takes_bounded_memory() {
    let sandbox = Sandbox::with_test(
        "head -c 200000000 /dev/zero; head -c 1000000 /dev/zero >&2; ps -o rss= -p $PPID >kilobytes",
    );
    sandbox.reduce(&["--step-limit=0"]).succeeds();
    assert!(sandbox.text("kilobytes").trim().parse::<u32>().unwrap() < 100_000);
}

#[test]
fn a_test_that_wrecks_its_candidate_and_litters_harms_nothing() {
    let sandbox = Sandbox::with_test(DIVIDES);
    sandbox.reduce(&["--step-limit=12"]).succeeds();
    let expected = sandbox.read("out.spv");
    for wreck in [r#"echo garbage >"$1""#, r#"rm -r "$(dirname "$1")""#] {
        let litter = r#"mkdir -p "$TMPDIR/a/b"; touch "$TMPDIR/a/b/c"; chmod 500 "$TMPDIR/a/b""#;
        let body = format!("{DIVIDES}; verdict=$?; {wreck}; {litter}; exit $verdict");
        sandbox.script("test.sh", &body);
        sandbox.reduce(&["--step-limit=12"]).succeeds();
        assert_eq!(sandbox.read("out.spv"), expected);
        assert_eq!(sandbox.read("in.spv"), PARTICLES);
        assert!(sandbox.list("tmp").is_empty());
    }
}

#[test]
fn a_signal_stops_the_tests_and_says_how_to_go_on() {
    for (signal, status, name) in
        [(Signal::INT, 130, "SIGINT"), (Signal::TERM, 143, "SIGTERM"), (Signal::HUP, 129, "SIGHUP")]
    {
        let sandbox = hanging_after_a_gain();
        let running = sandbox.start_reducing(&["--timeout=1h", "--no-cancel", "--report=r.json"]);
        sandbox.wait_for("pids");
        running.signal(signal);
        let run = running.finish().exits(status).says(&format!("stopped by {name}"));
        let run = run.says("result: out.spv").never_says("error").never_says("flaky");
        assert_all_ended(&sandbox);
        assert!(sandbox.list("tmp").is_empty());
        let report = sandbox.json("r.json");
        assert_eq!(report["ending"], "signal");
        assert_eq!(report["after"]["bytes"], sandbox.read("out.spv").len());

        let saved = sandbox.read("out.spv");
        let resume = run.stderr.split("to go on: ").nth(1).unwrap().trim();
        sandbox.shell(&format!("{resume} --step-limit=0")).succeeds().says("resuming from");
        assert!(saved.len() < PARTICLES.len() && saved == sandbox.read("out.spv"));
    }
}

#[test]
fn a_signal_during_the_first_run_writes_nothing() {
    let sandbox = Sandbox::with_test(STUBBORN);
    let running = sandbox.start_reducing(&[]);
    sandbox.wait_for("pids");
    running.signal(Signal::INT);
    running.finish().exits(130).says("nothing was written");
    assert_all_ended(&sandbox);
    assert!(!sandbox.exists("out.spv"));
}

#[test]
fn under_nohup_a_hangup_is_ignored() {
    let sandbox = Sandbox::with_test("kill -HUP $PPID; sleep 0.1");
    let mut nohup = sandbox.command("nohup");
    nohup.args([PROGRAM, "in.spv", "--test", "./test.sh", "--step-limit=1"]);
    Running::start(&mut nohup).finish().succeeds();
}

#[test]
fn after_sigkill_out_holds_the_best_result() {
    let kill_after_a_gain = "cmp -s out.spv in.spv || { kill -KILL $PPID; exit 1; }";
    let sandbox = Sandbox::with_test(&format!(
        "{PASS_INPUT}\n{kill_after_a_gain}\n{DIVIDES} && cp \"$1\" accepted.spv"
    ));
    assert_eq!(sandbox.reduce(&[]).status.code(), None);
    assert_eq!(sandbox.read("out.spv"), sandbox.read("accepted.spv"));
}

#[test]
fn a_closed_standard_error_does_not_end_the_run() {
    let sandbox =
        Sandbox::with_test(&format!("until [ -e closed ]; do sleep 0.01; done; {DIVIDES}"));
    let reduce = "$REDUCE in.spv --test ./test.sh --step-limit=5 -v 2>&1; echo $? >status";
    sandbox.shell(&format!("{{ {reduce}; }} | {{ exec <&-; touch closed; }}")).succeeds();
    assert_eq!(sandbox.text("status"), "0\n");
}

#[test]
fn after_sigkill_the_test_ends_too_and_the_next_run_clears_up() {
    // `timeout` starts a process group of its own.
    let sandbox = Sandbox::with_test(&format!(
        "timeout 600 sh -c 'echo $$ >>pids; exec sleep 600' &\n{STUBBORN}"
    ));
    let running = sandbox.start_reducing(&["--validator=builtin"]);
    wait_until("both children", || {
        sandbox.exists("pids") && sandbox.text("pids").lines().count() == 2
    });

    let other = sandbox.run(&["in.spv", "--test=true", "--step-limit=0"]).succeeds();
    assert_eq!(sandbox.list("tmp").len(), 1, "{}", other.stderr);

    running.signal(Signal::KILL);
    running.finish();
    wait_until("the test to end", || !sandbox.text("pids").lines().any(is_running));
    sandbox.run(&["in.spv", "--test=true", "--step-limit=0"]).succeeds();
    assert!(sandbox.list("tmp").is_empty());
}

#[test]
fn an_ignored_sigchld_does_no_harm() {
    let sandbox = Sandbox::with_test(DIVIDES);
    sandbox.shell("env --ignore-signal=CHLD $REDUCE in.spv --test ./test.sh -o out.spv").succeeds();
    assert!(sandbox.instruction_count("out.spv") < 20);
}

#[test]
fn taking_all_memory_is_a_failure_of_its_own() {
    // `tail` holds the endless line in memory.
    let sandbox = Sandbox::with_test(&format!(
        "{DIVIDES} || exit 1\nulimit -v 4000000; timeout 60 tail /dev/zero"
    ));
    let limited = ["in.spv", "-o", "out.spv", "--memory-limit=100M"];
    sandbox
        .run(&[&limited[..], &["--crash", "./test.sh"]].concat())
        .succeeds()
        .says("signature: out of memory\n");
    let result = sandbox.disassemble("out.spv");
    assert!(result.contains("OpFDiv") && result.lines().count() < 20, "{result}");

    sandbox.reduce(&["--memory-limit=100M"]).exits(1).says("passed the memory limit");
    sandbox.reduce(&["--memory-limit=100"]).exits(2).says("such as 500M");
}

#[test]
fn a_slow_first_test_shows_what_it_prints() {
    let sandbox = Sandbox::with_test(
        "echo early; printf 'waiting for a device'; until [ -e go ]; do sleep 0.05; done",
    );
    let running = sandbox.start_reducing(&["--step-limit=1"]);
    wait_until("the test's output", || {
        running.stderr().contains("    early\n    waiting for a device\n")
    });
    sandbox.write("go", "");
    assert_eq!(running.finish().succeeds().stderr.matches("early").count(), 1);
}
