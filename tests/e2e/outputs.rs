//! OUT, the kept original, the history and the report.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::support::{DIVIDES, PARTICLES, Sandbox};

#[test]
fn the_default_output_is_beside_the_input() {
    let sandbox = Sandbox::new();
    for (input, output) in
        [("a/b.frag.spv", "a/b.frag.reduced.spv"), ("c.vert", "c.vert.reduced.spv")]
    {
        sandbox.write(input, PARTICLES);
        sandbox.run(&[input, "--test", "true", "--step-limit=0"]).succeeds();
        assert_eq!(sandbox.read(output), PARTICLES);
    }
}

#[test]
fn reducing_in_place_keeps_every_original() {
    let sandbox = Sandbox::with_test(DIVIDES);
    sandbox.reduce(&["-o", "./in.spv", "--step-limit=10"]).succeeds().says("in.spv.orig");
    let first_result = sandbox.read("in.spv");
    assert!(first_result.len() < PARTICLES.len());
    sandbox.reduce(&["-o", "in.spv", "--step-limit=0"]).succeeds().says("in.spv.orig.1");
    assert_eq!(sandbox.read("in.spv.orig"), PARTICLES);
    assert_eq!(sandbox.read("in.spv.orig.1"), first_result);
}

#[test]
fn a_link_to_the_input_counts_as_the_input() {
    let sandbox = Sandbox::with_test(DIVIDES);
    symlink("in.spv", sandbox.path("out.spv")).unwrap();
    sandbox.reduce(&["--step-limit=10"]).succeeds();
    assert!(sandbox.path("out.spv").is_symlink());
    assert_eq!(sandbox.read("in.spv.orig"), PARTICLES);
}

#[test]
fn a_file_that_cannot_be_written_is_an_error_before_the_first_test() {
    let sandbox = Sandbox::with_test("touch ran");
    for flags in [
        ["-o", "missing/out.spv"],
        ["-o", "tmp"],
        ["-o", "new/"],
        ["-o", "in.spv/out.spv"],
        ["--report", "missing/r.json"],
        ["--history", "in.spv"],
        ["--temp-file-prefix", "missing/temp_"],
    ] {
        sandbox.reduce(&flags).exits(1).says("cannot write").says(flags[1]);
    }
    sandbox.reduce(&["--report", "in.spv"]).exits(1).says("a file of its own");
    assert_eq!(sandbox.list("."), ["in.spv", "test.sh", "tmp"]);
}

#[test]
fn a_write_that_fails_midway_ends_the_run_with_the_last_saved_result() {
    let fill_disk = "[ ! -e out.spv ] || cmp -s out.spv in.spv || { cp out.spv saved.spv; prlimit --pid $PPID --fsize=0; }";
    let sandbox = Sandbox::with_test(&format!("{fill_disk}\n{DIVIDES}"));
    let reduce =
        "$REDUCE in.spv --test ./test.sh -o out.spv --validator=builtin 2>&1; echo status $?";
    let run = sandbox.shell(&format!("{{ {reduce}; }} | cat"));
    run.prints("error: cannot write").prints("result: out.spv").prints("status 1");
    assert_eq!(sandbox.read("out.spv"), sandbox.read("saved.spv"));
    assert!(sandbox.list(".").iter().all(|name| !name.starts_with('.')));
}

#[test]
fn out_keeps_its_permissions() {
    let sandbox = Sandbox::with_test("true");
    let mode = || fs::metadata(sandbox.path("out.spv")).unwrap().permissions().mode() & 0o777;
    let reduce = "$REDUCE in.spv --test ./test.sh -o out.spv --step-limit=0";
    sandbox.shell(&format!("umask 022; {reduce}")).succeeds();
    assert_eq!(mode(), 0o644);
    sandbox.shell(&format!("chmod 600 out.spv; {reduce}")).succeeds();
    assert_eq!(mode(), 0o600);
}

#[test]
fn a_pipe_gets_the_result_once() {
    let sandbox = Sandbox::with_test(DIVIDES);
    sandbox.reduce(&["--step-limit=10"]).succeeds();
    let reduce = "$REDUCE /dev/stdin --test ./test.sh --step-limit=10 -o /dev/stdout";
    sandbox.shell(&format!("cat in.spv | {reduce} | cmp - out.spv")).succeeds();
}

#[test]
fn the_history_holds_every_accepted_step() {
    let sandbox = Sandbox::with_test(DIVIDES);
    let run = sandbox.reduce(&["--history", "a/steps", "--step-limit=20"]).succeeds();
    let steps = sandbox.list("a/steps");
    assert_eq!(steps.len(), 1 + run.stderr.matches(" bytes: ").count());
    assert_eq!(sandbox.read("a/steps/0000-input.spv"), PARTICLES);
    assert_eq!(
        sandbox.read(&format!("a/steps/{}", steps.last().unwrap())),
        sandbox.read("out.spv")
    );
    sandbox.shell("for step in a/steps/*; do ./test.sh $step || exit 1; done").succeeds();

    sandbox.reduce(&["--history", "a/steps", "--step-limit=0"]).succeeds();
    assert_eq!(sandbox.list("a/steps")[steps.len()..], [format!("{:04}-input.spv", steps.len())]);
}

#[test]
fn the_report_matches_what_happened() {
    let sandbox = Sandbox::with_test(&format!("echo >>runs; {DIVIDES}"));
    sandbox.reduce(&["--report", "r.json"]).succeeds();
    let report = sandbox.json("r.json");
    assert_eq!(report["format_version"], 1);
    assert_eq!(report["command"], "./test.sh {}");
    assert_eq!(report["ending"], "minimal");
    assert!(report["signature"].is_null() && report["seconds"].as_f64().unwrap() > 0.0);
    assert!(report["tool_versions"]["spirv-val"].as_str().unwrap().starts_with("SPIRV-Tools v20"));
    assert_eq!(report["tests"], sandbox.read("runs").len());
    for (key, file) in [("before", "in.spv"), ("after", "out.spv")] {
        assert_eq!(report[key]["bytes"], sandbox.read(file).len());
        assert_eq!(report[key]["instructions"], sandbox.instruction_count(file));
    }
    let passes = report["passes"].as_array().unwrap();
    let total = |key: &str| passes.iter().map(|pass| pass[key].as_u64().unwrap()).sum::<u64>();
    assert!(0 < total("gains") && total("gains") <= total("tests"));
    assert!(total("tests") < report["tests"].as_u64().unwrap());
}

#[test]
fn a_dangling_link_gets_its_file() {
    let sandbox = Sandbox::with_test("true");
    sandbox
        .shell("mkdir results; ln -s results/link out.spv; ln -s first.spv results/link")
        .succeeds();
    sandbox.reduce(&["--step-limit=0"]).succeeds();
    assert!(sandbox.path("out.spv").is_symlink());
    assert_eq!(sandbox.read("results/first.spv"), PARTICLES);
}

#[test]
fn a_name_that_promises_another_format_gets_a_word() {
    let sandbox = Sandbox::with_test("true");
    let write = |name| sandbox.reduce(&["--step-limit=0", "-q", "-o", name]).succeeds();
    for name in ["out.h", "out.glsl"] {
        write(name).says("will hold a SPIR-V binary");
    }
    write("out.txt").says("will hold SPIR-V assembly");
    for name in ["out", "out.bin", "out.spvasm"] {
        write(name).never_says("warning");
    }
}
