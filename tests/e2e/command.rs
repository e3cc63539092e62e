//! The main command: its test, its output and its messages.

use std::fs;

use crate::support::{DIVIDES, PARTICLES, PROGRAM, Running, Sandbox, repository};

#[test]
fn the_example_reduces_with_no_spirv_tool_installed() {
    let sandbox = Sandbox::new();
    let only_posix = "mkdir bin; for t in od awk grep dirname; do ln -s $(command -v $t) bin; done";
    sandbox.shell(only_posix).succeeds();
    let mut command = sandbox.command(PROGRAM);
    command.env("PATH", sandbox.path("bin")).arg("in.spv").arg("--test");
    Running::start(command.arg(repository("examples/test.sh")))
        .finish()
        .succeeds()
        .says("rules: Vulkan (vulkan1.0)")
        .says("validator: built-in\n")
        .says("result: in.reduced.spv");
    sandbox.tool("spirv-val", &["--target-env", "vulkan1.0", "in.reduced.spv"]).succeeds();
    let result = sandbox.disassemble("in.reduced.spv");
    assert!(result.contains("OpFDiv") && result.contains("OpLoopMerge"), "{result}");
    assert!(result.lines().count() < 30, "{result}");
    assert_eq!(sandbox.read("in.spv"), PARTICLES);
    assert!(sandbox.list("tmp").is_empty());
}

#[test]
fn no_steps_give_back_the_bytes_that_the_test_saw_first() {
    let big_endian: Vec<u8> = PARTICLES.chunks(4).flat_map(|w| w.iter().rev().copied()).collect();
    let unknown_opcode = [PARTICLES, &[0xf0, 0xff, 2, 0, 7, 0, 0, 0]].concat();
    for input in [PARTICLES, &big_endian, &unknown_opcode] {
        let sandbox = Sandbox::with_test(r#"[ -e first ] || cp "$1" first"#);
        sandbox.write("in.spv", input);
        sandbox.reduce(&["--step-limit", "0"]).succeeds().says("reached the step limit");
        assert_eq!(sandbox.read("first"), input);
        assert_eq!(sandbox.read("out.spv"), input);
    }
}

#[test]
fn a_shell_command_gets_the_quoted_path() {
    let sandbox = Sandbox::new();
    let awkward = sandbox.path("it's $(touch injected) \"here\"");
    fs::create_dir(&awkward).unwrap();
    for test in
        ["cmp in.spv", "cmp {} in.spv && cmp in.spv {}", "cmp '{}' in.spv", "cmp \"{}\" in.spv"]
    {
        let mut command = sandbox.command(PROGRAM);
        command.env("TMPDIR", &awkward).args(["in.spv", "--step-limit=0", "--test", test]);
        Running::start(&mut command).finish().succeeds();
    }
    assert!(!sandbox.exists("injected"));
}

#[test]
fn an_executable_is_run_whatever_its_name() {
    let sandbox = Sandbox::new();
    for name in ["plain.sh", "my test; false"] {
        sandbox.script(name, r#"[ $# = 1 ] && cmp "$1" in.spv"#);
        sandbox.run(&["in.spv", "--step-limit=0", "--test", name]).succeeds();
    }
}

#[test]
fn the_test_has_a_clean_environment() {
    let sandbox = Sandbox::with_test(
        r#"echo "$(cat)|$(ls -A "$TMPDIR")|$MESA_SHADER_CACHE_DISABLE|$(ulimit -c)|$SPV_REDUCE_JOB" >seen
           touch "$TMPDIR/litter""#,
    );
    let reduce = "echo typed | $REDUCE in.spv --test ./test.sh --step-limit 2";
    sandbox.shell(&format!("unset MESA_SHADER_CACHE_DISABLE; ulimit -Sc 0; {reduce}")).succeeds();
    assert_eq!(sandbox.text("seen"), "||true|0|0\n");
    sandbox.shell(&format!("export MESA_SHADER_CACHE_DISABLE=false; {reduce}")).succeeds();
    assert!(sandbox.text("seen").starts_with("||false|"));
}

#[test]
fn an_uninteresting_input_is_an_error_that_leaves_out_alone() {
    let sandbox = Sandbox::with_test("seq 1000; echo last words >&2; exit 3");
    sandbox.write("out.spv", "earlier");
    let run = sandbox.reduce(&[]).exits(1).says("not interesting").says("exit status 3");
    run.says("    1000\n").says("last words").never_says("    500\n");
    assert_eq!(sandbox.text("out.spv"), "earlier");
}

#[test]
fn progress_goes_to_standard_error_at_the_chosen_length() {
    let sandbox = Sandbox::with_test(DIVIDES);
    let usual = sandbox.reduce(&["--step-limit=15", "--report=r.json"]).succeeds();
    let report = sandbox.json("r.json");
    let passes = report["passes"].as_array().unwrap();
    let gains: u64 = passes.iter().map(|pass| pass["gains"].as_u64().unwrap()).sum();
    assert!(gains > 0);
    assert_eq!(usual.stderr.matches(" bytes: ").count() as u64, gains, "{}", usual.stderr);
    assert_eq!(usual.stdout, "");
    let (before, after) =
        (sandbox.instruction_count("in.spv"), sandbox.instruction_count("out.spv"));
    usual.says(&format!("{before} -> {after} instructions")).says("tests in").never_says("step 1:");
    sandbox.reduce(&["--step-limit=2", "-v"]).succeeds().says("step 2:");
    assert_eq!(sandbox.reduce(&["--step-limit=2", "-q"]).succeeds().stderr, "");
}

#[test]
fn a_terminal_gets_a_live_line_and_the_small_result() {
    let sandbox = Sandbox::with_test(&format!("[ -e slept ] || sleep 0.3; touch slept; {DIVIDES}"));
    let line =
        r#"TERM=xterm script -qec "stty cols 100; $REDUCE in.spv --test ./test.sh" /dev/null"#;
    sandbox.shell(line).succeeds().prints("\x1b[2K").prints("00:00:0").prints("= OpFDiv %");
}

#[test]
fn wrong_usage_exits_with_2() {
    let sandbox = Sandbox::new();
    sandbox.run(&[]).exits(2);
    sandbox.run(&["in.spv"]).exits(2).says("--test");
    sandbox.run(&["--test", "true"]).exits(2).says("INPUT");
    sandbox.run(&["in.spv", "--test", "true", "--", "true"]).exits(2);
    for flag in [
        "--jobs=0",
        "--timeout=0",
        "--timeout=soon",
        "--time-limit=-1",
        "--time-limit=nan",
        "--retries=0",
        "--passes=nonesuch",
        "--skip-passes=nonesuch",
        "--target-env=metal",
    ] {
        sandbox.run(&["in.spv", "--test", "true", flag]).exits(2).says("invalid value");
    }
}

#[test]
fn times_are_seconds_or_have_a_unit() {
    let sandbox = Sandbox::with_test("true");
    for time in ["60.5", "90s", "2h", "1h30m", "1.5m", "1e18"] {
        sandbox.reduce(&["--step-limit=1", "--timeout", time, "--time-limit", time]).succeeds();
    }
}

#[test]
fn the_program_describes_itself() {
    let sandbox = Sandbox::new();
    sandbox.run(&["--help"]).succeeds().prints("A test exits 0 while").prints("#!/bin/sh");
    sandbox.run(&["--version"]).succeeds().prints(env!("CARGO_PKG_VERSION"));
    sandbox.run(&["man"]).succeeds().prints(".TH spv-reduce 1").prints(r"keep\-defined");
    let complete =
        "source <($REDUCE completions bash); COMP_WORDS=(spv-reduce --keep-d); COMP_CWORD=1
                    $(complete -p spv-reduce | grep -o '_spv[a-z_]*') spv-reduce --keep-d spv-reduce
                    echo ${COMPREPLY[@]}";
    sandbox.write("complete.bash", complete);
    sandbox.shell("bash complete.bash").succeeds().prints("--keep-defined");
}
