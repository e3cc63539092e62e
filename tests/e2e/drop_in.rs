//! The command line of spirv-reduce.

use crate::support::{DIVIDES, PARTICLES, Sandbox};

#[test]
fn a_pipeline_s_call_works_and_keeps_its_candidates() {
    let sandbox = Sandbox::with_test(&format!(r#"echo "$@" >>calls; shift 2; {DIVIDES}"#));
    let call =
        "in.spv -o out.spv --temp-file-prefix=dir/temp_ --step-limit=10 --relax-block-layout";
    sandbox.shell(&format!("mkdir dir; $REDUCE {call} -- ./test.sh --its-flag x")).succeeds();
    let (calls, kept) = (sandbox.text("calls"), sandbox.list("dir"));
    assert!(kept.len() > 5 && kept.len() == calls.lines().count());
    for (number, call) in calls.lines().enumerate() {
        assert_eq!(call, format!("--its-flag x dir/temp_{number:04}.spv"));
    }
    assert_eq!(sandbox.read("dir/temp_0000.spv"), PARTICLES);
    assert!(sandbox.read("out.spv").len() < PARTICLES.len());
}

#[test]
fn the_dashes_are_optional_and_flags_may_stand_anywhere() {
    let sandbox = Sandbox::with_test(r#"[ "$1" = "two words" ] && cmp "$2" in.spv"#);
    for call in [
        "in.spv ./test.sh 'two words' -o out.spv --step-limit=0",
        "--step-limit=0 -o out.spv in.spv ./test.sh 'two words'",
        "--step-limit=0 -o out.spv -- in.spv sh test.sh 'two words'",
    ] {
        sandbox.shell(&format!("rm -f out.spv; $REDUCE {call} && cmp in.spv out.spv")).succeeds();
    }
}

#[test]
fn every_flag_of_the_installed_spirv_reduce_is_accepted() {
    let sandbox = Sandbox::new();
    let help = sandbox.tool("spirv-reduce", &["--help"]).stdout;
    let flags = help.lines().filter_map(|line| line.strip_prefix("  --"));
    let flags: Vec<_> = flags.map(|flag| format!("--{flag}").replace('=', "=0")).collect();
    assert!(flags.len() >= 11, "{help}");
    for flag in flags {
        sandbox.run(&["in.spv", "-o", "out.spv", "--step-limit=1", &flag, "--", "true"]).succeeds();
    }
}

#[test]
fn the_words_after_the_dashes_go_through_a_shell_where_they_need_one() {
    let sandbox = Sandbox::with_test(r#"[ "$WANTED" = "$1-$2" ] && cmp "$3" in.spv"#);
    for words in [
        "WANTED=a-b ./test.sh a b",
        "env WANTED=a-b ./test.sh 'a b'",
        "true '&&' WANTED=a-b ./test.sh a b",
        "env 'WANTED=a b-$c' ./test.sh 'a b' '$c'",
    ] {
        sandbox.shell(&format!("$REDUCE in.spv --step-limit=0 -- {words}")).succeeds();
    }
    sandbox.shell("$REDUCE in.spv --step-limit=0 -- ./test.sh 'a|true' 'b > written'").exits(1);
    assert!(!sandbox.exists("written"));
    sandbox
        .shell("$REDUCE in.spv --step-limit=0 -- WANTED=c ./test.sh a b")
        .exits(1)
        .says("not interesting");
}

#[test]
fn the_relaxations_of_spirv_val_reach_it() {
    let sandbox = Sandbox::with_test("true");
    sandbox.script("validator", r#"echo "$@" >>calls"#);
    let flags = [
        "--allow-offset-texture-operand",
        "--allow-vulkan-32-bit-bitwise",
        "--uniform-buffer-standard-layout",
        "--workgroup-scalar-block-layout",
    ];
    sandbox
        .reduce(&[&flags[..], &["--validator=./validator", "--step-limit=1"]].concat())
        .succeeds();
    let calls = sandbox.text("calls");
    assert!(
        calls.lines().count() > 1 && calls.lines().all(|call| call.contains(&flags.join(" "))),
        "{calls}"
    );
}
