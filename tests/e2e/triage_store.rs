//! Triage's store answers only what is still true.

use crate::support::{Sandbox, repository};
use crate::triage::{TOOL, TRIAGE, add, bugs, file_of, input_counts, runs, triage, with_findings};

fn with_one_finding(script: &str) -> Sandbox {
    let sandbox = Sandbox::with_test(script);
    add(&sandbox, "divide.spv", "x[1] / x[2]", 2);
    sandbox
}

fn triage_in(sandbox: &Sandbox, environment: &str) {
    sandbox
        .shell(&format!("{environment} $REDUCE triage found --crash ./test.sh -o out"))
        .succeeds();
}

#[test]
fn a_rebuilt_library_behind_a_wrapper_outdates_the_store() {
    let sandbox = with_one_finding(&format!("./is-fixed && exit 0\n{TOOL}"));
    let build_library = |is_fixed: u8| {
        sandbox.write("library.c", format!("int is_fixed(void) {{ return {is_fixed}; }}"));
        sandbox.shell("cc -shared -fPIC library.c -o libtool.so").succeeds();
    };
    build_library(0);
    sandbox.write("main.c", "int is_fixed(void); int main(void) { return !is_fixed(); }");
    sandbox.shell(r#"cc main.c -L. -ltool -Wl,-rpath,"$PWD" -o is-fixed"#).succeeds();

    triage(&sandbox, &[]).succeeds();
    let folder = file_of(&bugs(&sandbox)[0], "");
    let before = runs(&sandbox);
    build_library(0);
    triage(&sandbox, &[]).succeeds();
    assert_eq!(runs(&sandbox), before);

    build_library(1);
    triage(&sandbox, &[]).succeeds().says("libtool.so has changed").says("0 bugs");
    assert!(!sandbox.exists(&folder));
}

#[test]
fn a_bug_that_outlives_a_rebuild_keeps_its_name_and_its_result() {
    let sandbox = with_one_finding(TOOL);
    triage(&sandbox, &[]).succeeds();
    let name = bugs(&sandbox)[0]["name"].clone();
    let result = sandbox.read(&file_of(&bugs(&sandbox)[0], "reduced.spv"));

    sandbox.script("test.sh", &format!("# a new release\n{TOOL}"));
    triage(&sandbox, &["--step-limit=0"]).succeeds().says("test.sh has changed");
    assert_eq!(bugs(&sandbox)[0]["name"], name);
    assert_eq!(sandbox.read(&file_of(&bugs(&sandbox)[0], "reduced.spv")), result);
}

#[test]
fn another_driver_outdates_the_store_and_overrides_the_script() {
    let sandbox = with_one_finding(&format!(
        r#"[ "${{VK_DRIVER_FILES:-$VK_ICD_FILENAMES}}" = old ] || exit 0; {TOOL}"#
    ));
    let no_driver = "unset VK_DRIVER_FILES VK_ICD_FILENAMES;";
    triage_in(&sandbox, &format!("{no_driver} VK_DRIVER_FILES=old"));
    let script = file_of(&bugs(&sandbox)[0], "reproduce.sh");
    for (setting, status) in [("", 7), ("VK_DRIVER_FILES=new", 0), ("VK_ICD_FILENAMES=new", 0)] {
        sandbox.shell(&format!("{no_driver} {setting} {script}")).exits(status);
    }

    triage_in(&sandbox, "VK_DRIVER_FILES=new");
    assert!(bugs(&sandbox).is_empty());
}

#[test]
fn more_retries_give_a_module_that_passed_another_chance() {
    let sandbox = with_one_finding(&format!("[ -e ran ] || {{ touch ran; exit 0; }}\n{TOOL}"));
    triage(&sandbox, &[]).succeeds().says("0 bugs");
    triage(&sandbox, &["--retries=3"]).succeeds().says("1 bug");
}

#[test]
fn a_reduction_that_a_limit_cut_goes_on_once_the_limit_is_lifted() {
    let sandbox = with_one_finding(TOOL);
    triage(&sandbox, &["--step-limit=2"]).succeeds().says("when a limit was reached");
    assert_eq!(bugs(&sandbox)[0]["ending"], "step-limit");
    let before = runs(&sandbox);
    triage(&sandbox, &["--step-limit=2"]).succeeds();
    assert_eq!(runs(&sandbox), before);

    triage(&sandbox, &[]).succeeds();
    let bug = &bugs(&sandbox)[0];
    assert!(bug["ending"] == "minimal" && bug["after"]["instructions"] == 13, "{bug}");
}

#[test]
fn a_triage_that_is_killed_again_and_again_ends_as_an_unbroken_one() {
    let sandbox = with_findings();
    let kill = r#"echo >>count; [ ! -e pid ] || [ $(($(wc -l <count) % 11)) != 0 ] || kill -KILL "$(cat pid)""#;
    sandbox.script("test.sh", &format!("{kill}\n{TOOL}"));
    let results = || {
        let result = |bug: &serde_json::Value| {
            (bug["name"].clone(), bug["inputs"].clone(), sandbox.read(&file_of(bug, "reduced.spv")))
        };
        bugs(&sandbox).iter().map(result).collect::<Vec<_>>()
    };
    triage(&sandbox, &[]).succeeds();
    let expected = results();

    sandbox.shell("rm -r out count").succeeds();
    let line = format!("echo $$ >pid; exec $REDUCE '{}'", TRIAGE.join("' '"));
    let kills = (0..50).take_while(|_| sandbox.shell(&line).status.code().is_none()).count();
    assert!((2..50).contains(&kills), "{kills}");
    assert_eq!(results(), expected);
}

/// The folder was written by the first release, whose `--step-limit` cut one of its two reductions.
#[test]
fn a_store_without_provenance_opens_and_keeps_its_names() {
    let sandbox = Sandbox::with_test(TOOL);
    let stored = repository("tests/stores/triage-1");
    sandbox.tool("cp", &["-r", &format!("{}/.", stored.display()), "."]).succeeds();
    let names = || bugs(&sandbox).iter().map(|bug| bug["name"].clone()).collect::<Vec<_>>();
    let expected = names();
    let notes = file_of(&bugs(&sandbox)[0], "notes.txt");
    sandbox.write(&notes, "mine");

    triage(&sandbox, &[]).succeeds();
    assert_eq!((names(), input_counts(&sandbox)), (expected, vec![2, 1]));
    assert!(sandbox.exists(&notes));
    assert!(bugs(&sandbox).iter().all(|bug| bug["after"]["instructions"].as_u64() < Some(16)));

    let before = runs(&sandbox);
    triage(&sandbox, &[]).succeeds();
    assert_eq!(runs(&sandbox), before);
}

#[test]
fn what_a_wrapper_or_the_command_leads_to_is_watched_too() {
    let sandbox = with_one_finding(TOOL);
    sandbox.script("bin/run.sh", r#"exec python3 "$(dirname "$0")/main.py" "$@""#);
    sandbox.write("bin/main.py", "import sys\nfrom compiler.lower import STATUS\nsys.exit(STATUS if sys.argv[1] == 'on' else 0)");
    let bugs_with = |status: u8, mode: &str| {
        sandbox.write("bin/compiler/lower.py", format!("STATUS = {status}"));
        let line = "$REDUCE triage found --crash 'bin/run.sh $MODE {}' -o out --step-limit=0";
        sandbox.shell(&format!("PYTHONDONTWRITEBYTECODE=1 MODE={mode} {line}")).succeeds();
        bugs(&sandbox).len()
    };
    assert_eq!(
        [bugs_with(3, "on"), bugs_with(3, "off"), bugs_with(3, "on"), bugs_with(0, "on")],
        [1, 0, 1, 0]
    );
}

#[test]
fn a_reduction_that_a_busy_device_held_up_is_taken_up_again() {
    let sandbox = with_one_finding(&format!(
        "[ -e free ] || cmp -s \"$1\" found/divide.spv || exit 125\n{TOOL}"
    ));
    let flags = ["--passes=remove-debug-info"];
    triage(&sandbox, &flags).succeeds().says("free the device");
    sandbox.write("free", "");
    triage(&sandbox, &flags).succeeds();
    assert_eq!(bugs(&sandbox)[0]["ending"], "minimal");
}
