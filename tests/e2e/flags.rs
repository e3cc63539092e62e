//! `--reduce-flags`.

use crate::interpreted::{WORDS, shader};
use crate::support::{DIVIDES, Sandbox};

#[test]
fn a_recipe_of_spirv_opt_is_expanded_and_cut_to_the_pass_that_matters() {
    // The bug is that the optimiser loses a call.
    let sandbox = Sandbox::new();
    let calls = |file: &str| format!(r#"spirv-dis "{file}" | grep -q OpFunctionCall"#);
    let body = format!(
        r#"[ "$1" != --help ] || exec spirv-opt --help
           for word; do case $word in *.spv) file=$word; esac; done
           spirv-opt "$@" -o "$TMPDIR/out" && {} && ! {} && echo "error: lost a call" >&2 && exit 3
           exit 0"#,
        calls("$file"),
        calls("$TMPDIR/out")
    );
    sandbox.script("opt", &body);

    let flags = ["--crash", "./opt --strip-debug -O {}", "--reduce-flags", "--report", "r.json"];
    let run = sandbox.run(&[&["in.spv", "--validator", "builtin"], &flags[..]].concat()).succeeds();
    run.says("command: ./opt --inline-entry-points-exhaustive {}\n");
    assert_eq!(sandbox.json("r.json")["command"], "./opt --inline-entry-points-exhaustive {}");
}

#[test]
fn a_flag_that_only_the_large_module_needs_goes_after_it() {
    let sandbox = Sandbox::with_test(&format!(
        r#"[ $(wc -c <"$1") -lt 1000 ] || [ "$2" = --large ] || exit 0
           {DIVIDES} && echo "error: no divider" >&2 && exit 3
           exit 0"#
    ));
    let run = sandbox.run(&[
        "in.spv",
        "--crash",
        "./test.sh {} --large",
        "--reduce-flags",
        "--validator",
        "builtin",
    ]);
    run.succeeds().says("command: ./test.sh {}\n").says("reducing it again");
}

#[test]
fn commands_that_differ_keep_their_outputs() {
    // Without --hex the two would still differ, but not for the bug.
    let sandbox = Sandbox::with_test(&format!(
        r#"n=16; case "$*" in *--fast*) {DIVIDES} && n=17; esac
           case "$*" in *--hex*) printf '%x\n' $n;; *) echo $n; esac"#
    ));
    let commands = ["./test.sh {} --hex -v", "./test.sh {} --hex -v --fast"];
    let flags = ["in.spv", "--reduce-flags", "--step-limit", "5", "--report", "r.json", "--differ"];
    sandbox.run(&[&flags[..], &commands].concat()).succeeds();
    assert_eq!(sandbox.json("r.json")["command"], "./test.sh {} --hex\n./test.sh {} --hex --fast");
}

#[test]
fn a_compiler_keeps_the_flag_that_miscompiles() {
    let sandbox = shader("comp", WORDS, "w[1] = w[0] ^ 6;");
    let body = r#"case "$*" in *--fast*) to=And;; *) to=Xor; esac
                  spirv-dis "$1" | sed "s/BitwiseXor/Bitwise$to/" | spirv-as --target-env spv1.5 -o "$2" -"#;
    sandbox.script("cc.sh", body);

    let line = "$REDUCE s.spv --wrong-code --data 0.0=3,0 --reduce-flags --step-limit 3 --through './cc.sh {} {out} -g --fast -v'";
    sandbox.shell(line).succeeds().says("--through './cc.sh {} {out} --fast'");
}

#[test]
fn it_needs_a_command() {
    for flags in [&["--test", "true"][..], &["--vulkan"]] {
        Sandbox::new()
            .run(&[&["in.spv", "--reduce-flags"], flags].concat())
            .exits(2)
            .says("--reduce-flags needs");
    }
}
