//! `--resume`, and the journal behind it.

use crate::support::{DIVIDES, PARTICLES, Run, Sandbox};

/// Counts its runs, and kills the reducer in the run whose number is in `kill-at`.
const KILLER: &str = r#"echo >>runs
    [ "$(wc -l <runs)" != "$(cat kill-at 2>/dev/null)" ] || { kill -KILL "$(cat pid)"; exit 1; }"#;

fn with_killer() -> Sandbox {
    let sandbox = Sandbox::with_test(&format!(
        r#"{KILLER}; {DIVIDES} && spirv-dis "$1" | grep -q OpLoopMerge"#
    ));
    sandbox.script("crash.sh", r#"./test.sh "$1" || exit 0; echo 'error: no divider' >&2; exit 1"#);
    sandbox
}

fn run(sandbox: &Sandbox, flags: &str) -> Run {
    sandbox.shell(&format!("echo $$ >pid; exec $REDUCE in.spv --validator=builtin {flags}"))
}

fn runs(sandbox: &Sandbox) -> usize {
    sandbox.read("runs").len()
}

/// Starts from nothing, and is killed in that run of the test.
fn run_until(sandbox: &Sandbox, kill_at: usize, flags: &str) {
    sandbox.shell("rm -rf runs out.* steps").succeeds();
    sandbox.write("kill-at", kill_at.to_string());
    assert_eq!(run(sandbox, flags).status.code(), None);
}

const USUAL: &str = "--test ./test.sh -o out.spv";

#[test]
fn a_killed_run_ends_as_an_unbroken_one_with_few_more_tests() {
    for flags in [USUAL, "--crash ./crash.sh -o out.spv"] {
        let flags = format!("{flags} --history steps");
        let sandbox = with_killer();
        run(&sandbox, &flags).succeeds();
        assert!(!sandbox.exists("out.spv.journal"));
        let expected = (sandbox.read("out.spv"), sandbox.list("steps"));
        let unbroken = runs(&sandbox);

        for kill_at in [5, unbroken / 2, unbroken - 1] {
            run_until(&sandbox, kill_at, &flags);
            run(&sandbox, &format!("{flags} --resume")).succeeds().says("resuming from");
            assert_eq!((sandbox.read("out.spv"), sandbox.list("steps")), expected);
            assert!(runs(&sandbox) <= unbroken + 5, "{} after {unbroken}", runs(&sandbox));
        }
    }
}

#[test]
fn retracing_spends_no_tests_on_guesses_and_a_finished_run_can_be_resumed() {
    let sandbox = with_killer();
    run(&sandbox, &format!("{USUAL} --resume")).succeeds().never_says("warning");
    let expected = sandbox.read("out.spv");
    let before = runs(&sandbox);

    run(&sandbox, &format!("{USUAL} --resume -j8 --report r.json")).succeeds();
    assert_eq!(sandbox.read("out.spv"), expected);
    assert!(runs(&sandbox) <= before + 5);
    assert_eq!(sandbox.json("r.json")["tests"], runs(&sandbox) - before);
}

#[test]
fn out_never_goes_back_to_a_larger_module() {
    let sandbox = with_killer();
    run_until(&sandbox, 15, USUAL);
    let saved = sandbox.read("out.spv");
    run(&sandbox, &format!("{USUAL} --resume --step-limit 2 --report r.json")).succeeds();
    assert_eq!(sandbox.read("out.spv"), saved);
    assert_eq!(sandbox.json("r.json")["after"]["bytes"], saved.len());

    run(&sandbox, &format!("{USUAL} --resume --passes renumber-ids"))
        .succeeds()
        .says("smaller result");
    assert_eq!(sandbox.read("out.spv.orig"), saved);
}

#[test]
fn a_torn_journal_costs_only_the_verdicts_that_it_lost() {
    let sandbox = with_killer();
    run(&sandbox, USUAL).succeeds();
    let expected = sandbox.read("out.spv");

    let damages: [fn(&mut Vec<u8>); 4] = [
        |journal| journal.truncate(journal.len() - 9),
        |journal| journal.extend([0; 500]),
        |journal| journal.truncate(40),
        |journal| journal.iter_mut().rev().skip(400).take(30).for_each(|byte| *byte = 0xff),
    ];
    for damage in damages {
        run_until(&sandbox, 20, USUAL);
        let mut journal = sandbox.read("out.spv.journal");
        damage(&mut journal);
        sandbox.write("out.spv.journal", journal);
        run(&sandbox, &format!("{USUAL} --resume")).succeeds();
        assert_eq!(sandbox.read("out.spv"), expected);
    }
}

#[test]
fn a_foreign_journal_is_set_aside_with_its_result() {
    for (change, flags, reason) in [
        ("echo '# new' >>test.sh", USUAL, "./test.sh has changed"),
        ("export VK_ICD_FILENAMES=new.json", USUAL, "VK_ICD_FILENAMES has changed"),
        (":", "--test ./test.sh --require true -o out.spv", "another test"),
        ("spirv-opt --strip-debug in.spv -o in.spv", USUAL, "another input"),
        (r#"sed -i 's/"format_version":1/"format_version":7/' out.spv.journal"#, USUAL, "format 7"),
    ] {
        let sandbox = with_killer();
        run_until(&sandbox, 15, USUAL);
        let saved = sandbox.read("out.spv");

        let line = format!(
            "{change}; cp out.spv.journal copy; $REDUCE in.spv {flags} --resume --report r.json"
        );
        sandbox.shell(&line).succeeds().says(reason);
        assert_eq!(sandbox.json("r.json")["recalled"], 0);
        assert_eq!(sandbox.read("out.spv.orig"), saved);
        assert_eq!(sandbox.read("out.spv.journal.old"), sandbox.read("copy"));
    }
}

#[test]
fn a_reduction_in_place_resumes_from_its_original() {
    let sandbox = with_killer();
    run(&sandbox, USUAL).succeeds();
    let expected = sandbox.read("out.spv");

    run_until(&sandbox, 20, "--test ./test.sh -o in.spv");
    run(&sandbox, "--test ./test.sh -o in.spv --resume").succeeds().says("resuming from");
    assert_eq!(sandbox.read("in.spv"), expected);
    assert_eq!(sandbox.read("in.spv.orig"), PARTICLES);
    assert!(!sandbox.exists("in.spv.orig.1"));

    // The journal is still there when a new input takes the result's place.
    sandbox.shell("spirv-opt --strip-debug in.spv.orig -o new.spv; cp new.spv in.spv").succeeds();
    run(&sandbox, "--test ./test.sh -o in.spv --resume --step-limit=3")
        .succeeds()
        .says("another input");
    assert_eq!(sandbox.read("in.spv.orig.1"), sandbox.read("new.spv"));
}

#[test]
fn the_verdicts_of_a_broken_rig_are_not_resumed() {
    let sandbox = with_killer();
    run(&sandbox, USUAL).succeeds();
    let expected = sandbox.read("out.spv");

    // From its tenth run the test fails, and the machine is reset once the input has failed too.
    let outage = r#"[ -e reset ] || [ "$(wc -l <runs)" -lt 10 ] || {
        [ -e input-failed ] && touch reset && kill -KILL "$(cat pid)"
        cmp -s "$1" in.spv && touch input-failed; exit 1; }"#;
    sandbox.script("rig.sh", &format!("{outage}\n./test.sh \"$1\""));
    sandbox.write("runs", "");
    assert_eq!(run(&sandbox, "--test ./rig.sh -o out.spv").status.code(), None);
    run(&sandbox, "--test ./rig.sh -o out.spv --resume").succeeds().never_says("warning");
    assert_eq!(sandbox.read("out.spv"), expected);
}

#[test]
fn candidates_that_were_passed_over_do_not_throw_a_resumed_run_off_its_way() {
    let sandbox = with_killer();
    sandbox.script("busy.sh", r#"./test.sh "$1"; verdict=$?; case $(wc -l <runs) in [2-6]) exit 125 ;; esac; exit $verdict"#);
    let flags = "--test ./busy.sh -o out.spv";
    run(&sandbox, flags).succeeds();
    let expected = sandbox.read("out.spv");
    let unbroken = runs(&sandbox);

    run_until(&sandbox, unbroken - 4, flags);
    run(&sandbox, &format!("{flags} --resume")).succeeds();
    assert_eq!(sandbox.read("out.spv"), expected);
    assert!(runs(&sandbox) <= unbroken + 5);
}
