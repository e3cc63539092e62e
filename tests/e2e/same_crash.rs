//! `--crash` keeps to the input's bug, and lets go of everything else.

use crate::support::{DIVIDES, Run, Sandbox};

/// Few steps from its minimum, since a step may cost a run of gdb.
const SMALL: &str = r#"
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %10 "main"
    OpExecutionMode %10 LocalSize 1 1 1
    OpName %10 "shade_pixel(vf3;"
    %20 = OpTypeVoid
    %30 = OpTypeFunction %20
    %40 = OpTypeFloat 32
    %50 = OpConstant %40 0
    %10 = OpFunction %20 None %30
    %60 = OpLabel
    %70 = OpFDiv %40 %50 %50
    %80 = OpFMul %40 %50 %50
    OpReturn
    OpFunctionEnd"#;

/// The instructions of a Vulkan module with one division.
const SMALLEST: usize = 13;

const MULTIPLIES: &str = r#"spirv-dis "$1" | grep -q OpFMul"#;

fn with_small_input(script: &str) -> Sandbox {
    let sandbox = Sandbox::with_test(script);
    sandbox.assemble("in.spv", "spv1.0", SMALL);
    sandbox
}

fn with_two_bugs(flags: &[&str]) -> Sandbox {
    let sandbox =
        with_small_input(r#"timeout 60 ./two_bugs "$@" || { echo "build failed"; exit 9; }"#);
    sandbox.write("two_bugs.cpp", include_str!("tools/two_bugs.cpp"));
    sandbox.tool("c++", &[&["-w", "two_bugs.cpp", "-o", "two_bugs"], flags].concat()).succeeds();
    sandbox
}

fn reduce(sandbox: &Sandbox, command: &str, flags: &[&str]) -> Run {
    let usual =
        ["in.spv", "-o", "out.spv", "--report=r.json", "--validator=builtin", "--crash", command];
    sandbox.run(&[&usual, flags].concat())
}

/// The result has the division and nothing else, and no doubt is left.
#[track_caller]
fn keeps_its_bug(sandbox: &Sandbox, command: &str) -> Run {
    let run = reduce(sandbox, command, &[]).succeeds().never_says("warning");
    let result = sandbox.disassemble("out.spv");
    assert!(
        result.contains("OpFDiv") && result.lines().count() == SMALLEST,
        "{command}\n{result}{}",
        run.stderr
    );
    run
}

#[test]
fn faults_are_told_apart_by_their_callers_and_lines() {
    let sandbox = with_two_bugs(&["-g"]);
    for how in ["quoted", "handled", "handler", "switch", "overflow"] {
        keeps_its_bug(&sandbox, &format!("./two_bugs {how} {{}}"));
    }
}

#[test]
fn a_tool_that_gives_up_is_known_by_where_it_does() {
    let sandbox = with_two_bugs(&["-g", "-D_GLIBCXX_ASSERTIONS"]);
    for how in ["exit", "helpers", "uncaught", "index", "wrapped"] {
        keeps_its_bug(&sandbox, &format!("./two_bugs {how} {{}}"));
    }
    keeps_its_bug(&sandbox, "./two_bugs caught {}").says("exit status 1 in fail < lower_division");
}

#[test]
fn a_stripped_tool_behind_a_wrapper_is_still_told_apart() {
    let sandbox = with_two_bugs(&["-s"]);
    keeps_its_bug(&sandbox, "./test.sh segv {}").says("exit status 9 in two_bugs+0x");
    keeps_its_bug(&sandbox, "timeout 60 ./two_bugs helpers {}").says("SIGABRT in two_bugs+0x");
}

#[test]
fn a_sanitizer_is_known_by_the_frames_below_its_interceptor() {
    let sandbox = with_two_bugs(&["-g", "-fsanitize=address"]);
    keeps_its_bug(&sandbox, "./two_bugs memcpy {}")
        .says("in fail < lower_division")
        .says("heap-buffer-overflow");
}

#[test]
fn a_traceback_and_a_panic_are_known_by_their_callers() {
    let sandbox = with_small_input("");
    sandbox.write("two_bugs.py", include_str!("tools/two_bugs.py"));
    keeps_its_bug(&sandbox, "python3 two_bugs.py {}")
        .says("in register < lower_division < <module>: KeyError");

    sandbox.write("two_bugs.rs", include_str!("tools/two_bugs.rs"));
    sandbox.tool("rustc", &["two_bugs.rs"]).succeeds();
    for setting in ["env -u RUST_BACKTRACE", "env RUST_BACKTRACE=0"] {
        let line = format!("{setting} $REDUCE in.spv --crash ./two_bugs -o out.spv");
        sandbox.shell(&line).succeeds().says("two_bugs::register < two_bugs::lower_division");
        assert!(sandbox.disassemble("out.spv").contains("OpFDiv"));
    }
}

#[test]
fn the_cause_counts_wherever_it_stands_among_generic_lines() {
    for lines in [
        "echo $cause >&2; echo Compilation failed >&2",
        "echo $cause; echo 'error: 1 error generated' >&2",
        r"printf 'Error: bad module\n\nCaused by:\n  0: while lowering\n  1: %s\n' $cause >&2",
        "echo 'error: no display' >&2; echo error: $cause >&2; seq -f 'see manual page %g' 9 >&2",
        r"printf 'no %s\none\ntwo\nthree\nCompilation failed\n' $cause >&2",
        r"printf 'a\nb\nc\nd\ne\nno %s\n' $cause; echo Compilation failed >&2",
    ] {
        let script =
            format!("if {DIVIDES}; then cause=divider; else cause=emitter; fi; {lines}; exit 1");
        keeps_its_bug(&with_small_input(&script), "./test.sh");
    }
}

#[test]
fn what_the_tool_prints_for_a_module_that_it_accepts_is_no_part_of_the_crash() {
    let sandbox = with_small_input(&format!(
        "echo 'error: no display' >&2
         {MULTIPLIES} && echo 'error: no fast multiplier, using the slow one' >&2
         {DIVIDES} || exit 0
         echo 'error: no divider' >&2; exit 1"
    ));
    keeps_its_bug(&sandbox, "./test.sh").never_says("display").says("no part of the crash");
    assert_eq!(sandbox.json("r.json")["signature"], "exit status 1: error: no divider");
}

#[test]
fn names_and_ids_in_the_message_are_free_to_go() {
    let sandbox = with_small_input(
        r#"text=$(spirv-dis --raw-id "$1")
           id=$(echo "$text" | sed -n 's/ *%\(.*\) = OpFDiv.*/\1/p')
           name=$(echo "$text" | sed -n 's/.*OpName.*"\(.*\)(.*/\1/p')
           [ "$id" ] || exit 0
           echo "error: no divider for value$id in ${name:-<anonymous>}" >&2; exit 1"#,
    );
    keeps_its_bug(&sandbox, "./test.sh").says("no divider for valueN in NAME");
    assert!(!sandbox.disassemble("out.spv").contains("%70"));
}

#[test]
fn a_line_that_changes_with_every_run_is_left_out() {
    let noise = "echo trace $(od -An -N9 -tx1 /dev/urandom | tr -d ' ' | tr 0-9 g-p) >&2";
    let sandbox = with_small_input(&format!(
        "{DIVIDES} || exit 0; echo 'error: no divider' >&2; {noise}; exit 1"
    ));
    reduce(&sandbox, "./test.sh", &[]).succeeds();
    assert_eq!(sandbox.instruction_count("out.spv"), SMALLEST);
}

#[test]
fn a_result_that_has_slid_under_a_loose_pattern_is_reported() {
    let sandbox = with_two_bugs(&["-g"]);
    let run = reduce(&sandbox, "./two_bugs quoted {}", &["--match", "cannot select"]).succeeds();
    let run = run
        .says("check that it is the same bug")
        .says("only the result prints: error: cannot select 'OpFunction'");
    run.says("lower_division at two_bugs.cpp").says("abort_function at two_bugs.cpp");
    assert_eq!(sandbox.json("r.json")["differences"].as_array().unwrap().len(), 4);
}

#[test]
fn a_failure_with_neither_cause_nor_stack_gets_a_warning() {
    let sandbox = with_small_input(&format!("echo 'error: no display' >&2; ! {DIVIDES}"));
    reduce(&sandbox, "./test.sh", &["--step-limit=0"])
        .succeeds()
        .says("any such exit status 1 counts as the same");
}

#[test]
fn assembly_reaches_a_tool_in_the_form_that_it_reads() {
    let sandbox = with_two_bugs(&[]);
    sandbox.write("in.spvasm", format!("; Version: 1.0\n{SMALL}"));
    let reduce = |command| sandbox.run(&["in.spvasm", "-o", "out.spv", "--crash", command]);

    reduce("./two_bugs exit {}").succeeds().says("so it gets binaries").never_says("no SPIR-V");
    assert!(sandbox.disassemble("out.spv").contains("OpFDiv"));

    reduce("grep -q OpFDiv {} && echo 'no divider' >&2 && exit 1; :")
        .succeeds()
        .never_says("binaries");
    sandbox.script(
        "assembles.sh",
        r#"spirv-as "$1" -o "$TMPDIR/m" && spirv-val "$TMPDIR/m" && ./two_bugs exit "$TMPDIR/m""#,
    );
    let loosely = ["in.spvasm", "--crash", "./assembles.sh", "--match", "error", "--step-limit=0"];
    sandbox.run(&loosely).succeeds().never_says("binaries");

    reduce("spirv-val {}").exits(1).says("does not read this format").says("succeeds");
    reduce("false {}").exits(1).says("does not depend on the module");
}

#[test]
fn a_requirement_holds_with_any_test() {
    let sandbox = with_small_input(DIVIDES);
    sandbox.script("multiplies.sh", MULTIPLIES);
    let required = ["--require", "./multiplies.sh", "--require", "grep -q shade_pixel {}"];
    for test in [["--test", "./test.sh"], ["--crash", "! ./test.sh {} || ! echo no divider"]] {
        sandbox.run(&[&["in.spv", "-o", "out.spv"][..], &test, &required].concat()).succeeds();
        let result = sandbox.disassemble("out.spv");
        assert!(
            ["OpFDiv", "OpFMul", "shade_pixel"].iter().all(|word| result.contains(word)),
            "{result}"
        );
    }

    sandbox.reduce(&["--require", "false"]).exits(1).says("the required command 'false {}'");
    sandbox.write("in.spvasm", SMALL);
    sandbox.run(&["in.spvasm", "--test", "grep -q OpFDiv", "--require", "spirv-val"]).succeeds();
}

#[test]
fn a_busy_device_is_never_taken_for_the_bug() {
    let sandbox = with_two_bugs(&["-g"]);
    // Its first run in gdb is the seventh.
    let busy = "echo >>runs; case $(wc -l <runs) in [1-5] | 7) echo busy >&2; exit 125 ;; esac";
    sandbox.script("test.sh", &format!(r#"{busy}; ./two_bugs helpers "$1""#));
    keeps_its_bug(&sandbox, "./test.sh");

    reduce(&sandbox, "exit 125; : {}", &[]).exits(1).says("cannot tell");
}

#[test]
fn a_candidate_that_names_a_cause_is_not_an_input_that_names_none() {
    let sandbox = with_small_input(&format!(
        "{DIVIDES} || echo no emitter >&2; echo Compilation failed >&2; exit 1"
    ));
    reduce(&sandbox, "./test.sh", &[]).succeeds().says("prints no cause");
    assert!(sandbox.disassemble("out.spv").contains("OpFDiv"));
}
