//! `--crash`, `--match`, `--hang` and `--differ`.

use crate::support::{DIVIDES, Run, Sandbox};

/// Builds `./faulty`, which crashes without a word in one of two places.
pub fn build_faulty(sandbox: &Sandbox, flags: &[&str]) {
    sandbox.write("faulty.c", include_str!("tools/faulty.c"));
    sandbox.tool("cc", &[&["faulty.c", "-o", "faulty"], flags].concat()).succeeds();
}

fn reduce(sandbox: &Sandbox, flags: &[&str]) -> Run {
    let usual = ["in.spv", "-o", "out.spv", "--report", "report.json", "--validator", "builtin"];
    sandbox.run(&[&usual, flags].concat())
}

#[track_caller]
fn assert_small_and_divides(sandbox: &Sandbox) {
    let result = sandbox.disassemble("out.spv");
    assert!(result.contains("OpFDiv") && result.lines().count() < 30, "{result}");
}

#[test]
fn a_crash_is_known_by_its_line_whatever_the_ids_addresses_and_paths() {
    let sandbox = Sandbox::with_test(&format!(
        r#"if {DIVIDES}; then what=divisor; else what=operand; fi
           echo "tool: /build/$$/fold.cpp:88: Assertion '$what %$$ of $1 at 0x7f$$' failed." >&2
           kill -ABRT $$"#
    ));
    let signature = "SIGABRT: tool: fold.cpp:88: Assertion 'divisor %N of PATH at N' failed.";
    reduce(&sandbox, &["--crash", "./test.sh {}"]).succeeds().says(signature);
    assert_small_and_divides(&sandbox);
    assert_eq!(sandbox.json("report.json")["signature"], signature);
}

#[test]
fn a_real_tools_error_is_kept() {
    let sandbox = Sandbox::new();
    // The reducer's own rules are Vulkan's, so every candidate fails OpenCL's in the same way.
    let run = reduce(&sandbox, &["--crash", "spirv-val --target-env opencl1.2 {}"]).succeeds();
    run.says("signature: exit status 1: error: line N: Capability Shader is not allowed");
    assert!(sandbox.instruction_count("out.spv") <= 12);
}

#[test]
fn silent_crashes_of_a_stripped_program_are_told_apart_by_gdb_but_not_on_every_test() {
    let sandbox = Sandbox::with_test(r#"name=$(basename "$1"); ./faulty "$1"; exit $?"#);
    build_faulty(&sandbox, &["-s"]);
    let gdb = sandbox.shell("command -v gdb").succeeds().stdout;
    sandbox.script("bin/gdb", &format!("echo >> gdb.log; exec {} \"$@\"", gdb.trim()));
    let line =
        "PATH=$PWD/bin:$PATH $REDUCE in.spv --crash ./test.sh -o out.spv --report report.json";
    sandbox.shell(line).succeeds().says("signature: SIGSEGV in faulty+0x").never_says("warning");
    assert_small_and_divides(&sandbox);
    let tests = sandbox.json("report.json")["tests"].as_u64().unwrap();
    assert!((sandbox.text("gdb.log").lines().count() as u64) < tests);
}

#[test]
fn a_frame_with_a_symbol_is_its_name() {
    let sandbox = Sandbox::new();
    build_faulty(&sandbox, &["-g"]);
    let run = reduce(&sandbox, &["--crash", "./faulty {}", "--step-limit", "0"]).succeeds();
    run.says("signature: SIGSEGV in lower_division < main");
}

#[test]
fn without_gdb_a_silent_crash_is_only_its_signal_and_the_user_is_told() {
    let sandbox = Sandbox::new();
    build_faulty(&sandbox, &[]);
    let run = sandbox.shell("PATH=/nowhere $REDUCE in.spv --crash './faulty {}' --step-limit 0");
    run.succeeds().says("signature: SIGSEGV\n").says("install gdb");
}

#[test]
fn a_pattern_replaces_the_learned_line_but_not_the_status() {
    let sandbox = Sandbox::with_test(&format!(
        r#"echo "error: in $(cksum < "$1" | tr 0-9 a-j)"; echo 'bad quotient'
           if {DIVIDES}; then exit 5; else exit 6; fi"#
    ));
    reduce(&sandbox, &["--crash", "./test.sh", "--match", "^bad q.*t$"]).succeeds();
    assert_small_and_divides(&sandbox);
    reduce(&sandbox, &["--crash", "./test.sh", "--match", "product"]).exits(1).says("not match");
}

#[test]
fn a_command_that_does_not_crash_is_explained() {
    let sandbox = Sandbox::new();
    reduce(&sandbox, &["--crash", "true {}"]).exits(1).says("the command succeeds");
    reduce(&sandbox, &["--crash", "no-such-tool {}"]).exits(1).says("was not found");
    reduce(&sandbox, &["--crash", "sleep 60; : {}", "--timeout", "0.1"]).exits(1).says("--hang");
    assert!(!sandbox.exists("out.spv"));
}

#[test]
fn flags_that_do_not_go_together_are_wrong_usage() {
    let sandbox = Sandbox::new();
    for flags in [
        &["--crash", "a", "--test", "b"][..],
        &["--crash", "a", "--match", "("],
        &["--crash", "a", "--force"],
        &["--test", "a", "--match", "b"],
        &["--test", "a", "--partner", "b"],
        &["--hang", "a"],
        &["--differ", "a"],
        &["--differ", "a", "b", "--run"],
    ] {
        reduce(&sandbox, flags).exits(2);
    }
}

#[test]
fn a_hang_is_what_runs_past_the_timeout() {
    let sandbox = Sandbox::with_test(&format!("if {DIVIDES}; then exec sleep 60; fi"));
    reduce(&sandbox, &["--hang", "./test.sh", "--timeout", "1.5", "--step-limit", "8"]).succeeds();
    assert!(sandbox.disassemble("out.spv").contains("OpFDiv"));
    assert!(sandbox.instruction_count("out.spv") < sandbox.instruction_count("in.spv"));
    reduce(&sandbox, &["--hang", "true", "--timeout", "60"]).exits(1).says("does not hang");
}

#[test]
fn outputs_differ_only_while_both_commands_succeed() {
    let sandbox = Sandbox::with_test(&format!(r#"echo "$1"; {DIVIDES} && echo wrong"#));
    reduce(&sandbox, &["--differ", "echo {}", "./test.sh"]).succeeds();
    let result = sandbox.disassemble("out.spv");
    assert!(result.contains("OpFDiv") && !result.contains("OpUndef"), "{result}");
    assert!(sandbox.instruction_count("out.spv") < sandbox.instruction_count("in.spv") / 2);
}

#[test]
fn outputs_that_cannot_be_compared_are_explained() {
    let sandbox = Sandbox::new();
    reduce(&sandbox, &["--differ", "echo {}", "echo {}"]).exits(1).says("print the same");
    reduce(&sandbox, &["--differ", "echo {}", "false {}"]).exits(1).says("must succeed");
    reduce(&sandbox, &["--differ", "echo $$ {}", "echo {}"]).exits(1).says("each time it runs");
}

#[test]
fn lldb_tells_crashes_apart_where_there_is_no_gdb() {
    let sandbox = Sandbox::new();
    build_faulty(&sandbox, &["-g"]);
    let lldb = sandbox.shell("command -v lldb").succeeds().stdout;
    sandbox.script("bin/lldb", &format!("PATH=/usr/bin:/bin exec {} \"$@\"", lldb.trim()));

    let line = "PATH=$PWD/bin $REDUCE in.spv -o out.spv --crash './faulty {}' --target-size 60";
    sandbox
        .shell(line)
        .succeeds()
        .says("signature: SIGSEGV in lower_division < main")
        .never_says("warning");
    assert!(sandbox.disassemble("out.spv").contains("OpFDiv"));
}
