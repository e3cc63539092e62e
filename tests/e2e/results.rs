//! What a finished result holds, and what it cost.

use crate::interpreted::{WORDS, shader};
use crate::support::Sandbox;

/// Returns the result as text. `condition` is shell, with the candidate's text in `$text`.
fn reduce(sandbox: &Sandbox, condition: &str) -> String {
    sandbox.script("test.sh", &format!(r#"text=$(spirv-dis "$1") && {condition}"#));
    let flags = "--test ./test.sh -o out.spv --report r.json --validator builtin";

    sandbox.shell(&format!("$REDUCE s.spv {flags}")).succeeds();
    readable(sandbox, "out.spv")
}

fn readable(sandbox: &Sandbox, name: &str) -> String {
    sandbox.tool("spirv-dis", &[name]).succeeds().stdout
}

fn tests(sandbox: &Sandbox) -> u64 {
    sandbox.json("r.json")["tests"].as_u64().unwrap()
}

#[test]
fn a_loop_that_ended_still_ends() {
    let sandbox = shader("comp", WORDS, "for (uint i = 0; i < w[0]; i++) w[1] += i;");

    for also in ["OpLoopMerge", "'OpBranchConditional %[0-9]'"] {
        reduce(
            &sandbox,
            &format!(
                r#"echo "$text" | grep -q OpLoopMerge && echo "$text" | grep -q OpULessThan && echo "$text" | grep -q {also}"#
            ),
        );
        sandbox.run(&["run", "out.spv"]).never_says("does not end");
    }
}

#[test]
fn a_computed_length_does_not_wrap() {
    let constant = "layout(constant_id = 0) const uint base = 3;";
    let sandbox = shader("comp", constant, "uint list[base + base - 5u]; list[0] = 1;");

    let text =
        reduce(&sandbox, r#"echo "$text" | grep -q 'ISub' && echo "$text" | grep -q TypeArray"#);
    let fold = "spirv-opt --freeze-spec-const --fold-spec-const-op-composite out.spv -o folded.spv";
    sandbox.shell(fold).succeeds();
    assert!(readable(&sandbox, "folded.spv").contains("OpTypeArray %uint %uint_1\n"), "{text}");
}

#[test]
fn a_long_struct_shrinks_by_halves() {
    let members: String = (0..200).map(|number| format!("uint m{number};")).collect();
    let sandbox = shader("comp", &format!("layout(binding = 0) buffer Wide {{ {members} }};"), "");

    let has_both = r#"[ $(echo "$text" | grep -Ec 'Offset (120|600)$') = 2 ]"#;
    let text = reduce(&sandbox, &format!(r#"{has_both} && echo "$text" | grep -q OpVariable"#));
    assert!(text.contains("OpTypeStruct %uint %uint\n"), "{text}");
    assert!(tests(&sandbox) < 70, "{}", tests(&sandbox));
}

#[test]
fn an_array_and_a_constant_shrink_by_halves() {
    let sandbox = shader("comp", "uint list[5000];", "list[0] = 900000000;");
    let at_least = |pattern: &str, least: u32| {
        format!(
            r#"[ "$(echo "$text" | sed -n 's/.*{pattern}.*%uint_\([0-9]*\)$/\1/p')" -ge {least} ]"#
        )
    };

    let text = reduce(
        &sandbox,
        &format!("{} && {}", at_least("OpTypeArray", 700), at_least("OpStore", 300000)),
    );
    assert!(text.contains("%uint %uint_700\n") && text.contains("%uint_524288\n"), "{text}");
    assert!(tests(&sandbox) < 120, "{}", tests(&sandbox));
}

#[test]
fn an_endless_loop_of_the_input_stays_only_if_the_bug_needs_it() {
    let has_loop = r#"spirv-dis "$1" | grep -q OpLoopMerge"#;
    let has_no_exit = format!(r#"{has_loop} && ! spirv-dis "$1" | grep -q OpBranchConditional"#);

    for (test, is_ended) in [(has_loop, true), (&has_no_exit, false)] {
        let sandbox = Sandbox::with_test(test);
        sandbox.compile("in.spv", "comp", "#version 450\nvoid main() { for (;;) {} }");
        let run = sandbox.reduce(&[]).succeeds();

        let result = sandbox.disassemble("out.spv");
        assert_eq!(result.contains("OpBranchConditional"), is_ended, "{result}");
        assert_eq!(run.stderr.contains("may hang a GPU"), !is_ended, "{}", run.stderr);
    }
}

#[test]
fn a_resumed_run_prefers_a_larger_result_that_ends() {
    let sandbox = Sandbox::with_test(r#"spirv-dis "$1" | grep -q OpLoopMerge"#);
    let endless = "OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main \"main\"
        OpExecutionMode %main LocalSize 1 1 1
        %void = OpTypeVoid
        %type = OpTypeFunction %void
        %main = OpFunction %void None %type
        %entry = OpLabel
        OpBranch %head
        %head = OpLabel
        OpLoopMerge %exit %head None
        OpBranch %head
        %exit = OpLabel
        OpReturn
        OpFunctionEnd";
    sandbox.assemble("in.spv", "spv1.0", endless);

    sandbox.reduce(&["--step-limit=1"]).succeeds().says("15 -> 15 instructions");
    let resumed = sandbox.reduce(&["--resume"]).succeeds().never_says("smaller result");
    resumed.says("15 -> 17 instructions").says("an endless loop has been given an exit");
}
