//! Tests written in a hurry, and files that are not SPIR-V.

use std::fs::File;

use crate::support::{PARTICLES, Run, Sandbox};

fn with_test(sandbox: &Sandbox, test: &str) -> Run {
    let run = sandbox.run(&["in.spv", "--test", test, "-o", "out.spv"]).exits(1);
    assert!(!sandbox.exists("out.spv"));
    run
}

#[test]
fn a_script_that_cannot_start_is_explained() {
    let sandbox = Sandbox::new();
    sandbox.write("plain.sh", "#!/bin/sh\n");
    sandbox.executable("windows.sh", "#!/bin/sh\r\ntrue\r\n");
    sandbox.executable("absolute.sh", "#!/no/such/shell\n");
    sandbox.executable("env.sh", "#!/usr/bin/env no-such-shell\n");
    for (script, explanation) in [
        ("./missing.sh", "./missing.sh does not exist"),
        ("./plain.sh", "chmod +x ./plain.sh"),
        ("./windows.sh", "CRLF"),
        ("./absolute.sh", "interpreter /no/such/shell"),
        ("./env.sh", "interpreter no-such-shell"),
        ("./tmp", "is a directory"),
    ] {
        with_test(&sandbox, script).says(explanation);
        with_test(&sandbox, &format!("{script} --flag {{}}")).says(explanation);
        sandbox.run(&["in.spv", "--", script, "--flag"]).exits(1).says(explanation);
    }
    with_test(&sandbox, "plain.sh").says("chmod +x plain.sh");
    with_test(&sandbox, "sh windows.sh").says("CRLF");
    with_test(&sandbox, " ").says("is empty");
}

#[test]
fn a_script_without_an_interpreter_line_is_run_by_the_shell() {
    let sandbox = Sandbox::new();
    sandbox.executable("test.sh", "cmp \"$1\" in.spv\n");
    sandbox.reduce(&["--step-limit=0", "-o", "fine.spv"]).succeeds();
    sandbox.executable("test.py", "print(1)\n");
    with_test(&sandbox, "./test.py").says("no #! line");
}

#[test]
fn a_command_that_is_not_found_is_named() {
    let sandbox = Sandbox::with_test(r#"no-such-compiler "$1" | grep -q crash"#);
    for test in ["no-such-compiler", "no-such-compiler {} | grep -q crash", "./test.sh"] {
        with_test(&sandbox, test).says("no-such-compiler").says("add its folder to PATH");
    }
    sandbox.run(&["in.spv", "--", "no-such-compiler", "-O"]).exits(1).says("command not found");
}

#[test]
fn a_test_that_is_the_wrong_way_round_gets_a_hint() {
    let sandbox = Sandbox::with_test("kill -SEGV $$");
    with_test(&sandbox, "./test.sh").says("SIGSEGV").says("wrong way round").says("--crash");
}

#[test]
fn a_test_that_times_out_on_the_input_is_an_error() {
    let sandbox = Sandbox::with_test("sleep 600");
    sandbox.reduce(&["--timeout=0.1"]).exits(1).says("timed out").says("raise --timeout");
}

#[test]
fn a_test_that_accepts_anything_gets_a_result_and_a_warning() {
    let sandbox = Sandbox::with_test("spirv-dis in.spv | grep -q OpFDiv");
    sandbox.reduce(&["-q"]).succeeds().says("may ignore its argument");
    assert!(sandbox.instruction_count("out.spv") <= 12);
}

#[test]
fn a_bad_file_is_named_for_what_it_seems_to_be() {
    let sandbox = Sandbox::with_test("touch ran");
    sandbox.shell("gzip <in.spv >packed").succeeds();
    let cases: [(&[u8], &str, &str); 14] = [
        (b"OpCapability Shader\n\0OpMemoryModel", "zero bytes", "UTF-8"),
        (b"00000000: 0302 2307 0000 0100  ..#.....", "hex dump", "xxd -r"),
        (b"1 OpCapability Shader\n2 ; void main() { vec4 a; }", "line numbers", "spirv-dis"),
        (b"", "is empty", "word 0"),
        (&PARTICLES[..12], "cut short at word 3", "again"),
        (&PARTICLES[..24], "instruction at word 5 needs 2 words", "again"),
        (&PARTICLES[..30], "stray bytes at word 7", "first 28 bytes"),
        (&[&PARTICLES[..28], &[0; 8]].concat(), "word 7 has a word count of zero", "corrupt"),
        (&sandbox.read("packed"), "gzip", "gunzip"),
        (b"DXBC\0\0\0\0\0\0\0\0", "DXIL", "dxc -spirv"),
        (b"// a shader\n#version 450\nvoid main() {}\n", "GLSL", "glslangValidator -V"),
        (b"float4 main() : SV_Target { return 0; }\n", "HLSL", "dxc -spirv"),
        (
            b"const uint32_t code[] = { 0x07230203, 0x00010000 };",
            "as numbers",
            "cut short at word 2",
        ),
        (b"\x01\x02\x03\x04\x05", "not a SPIR-V binary: word 0", "Give a SPIR-V binary"),
    ];
    for (contents, kind, remedy) in cases {
        sandbox.write("in.spv", contents);
        sandbox.reduce(&[]).exits(1).says("error: in.spv: ").says(kind).says(remedy);
    }
    sandbox.run(&["nowhere.spv", "--test", "true"]).exits(1).says("nowhere.spv: cannot read");
    sandbox.run(&["tmp", "--test", "true"]).exits(1).says("is a directory");
    assert!(!sandbox.exists("ran") && !sandbox.exists("out.spv"));
}

#[test]
fn a_huge_file_is_refused_unread() {
    let sandbox = Sandbox::with_test("true");
    File::options().write(true).open(sandbox.path("in.spv")).unwrap().set_len(1 << 40).unwrap();
    sandbox.reduce(&[]).exits(1).says("limit of 256 MiB");
}

#[test]
fn control_characters_in_a_test_s_output_do_not_reach_the_terminal() {
    let sandbox = Sandbox::with_test(r"printf '\033]0;title\007'; exit 1");
    sandbox.reduce(&[]).exits(1).says("title").never_says("\x1b");
}
