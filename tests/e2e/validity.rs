//! Which rules and which validator a reduction keeps to.

use crate::support::{DIVIDES, Sandbox};

/// A buffer with a `vec2` at `offset`, after a `float`.
fn buffer_shader(offset: u32, vector_size: u32) -> String {
    format!(
        r#"OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main"
        OpExecutionMode %main LocalSize 1 1 1
        OpDecorate %block Block
        OpMemberDecorate %block 0 Offset 0
        OpMemberDecorate %block 1 Offset {offset}
        OpDecorate %buffer DescriptorSet 0
        OpDecorate %buffer Binding 0
        %void = OpTypeVoid
        %fn = OpTypeFunction %void
        %float = OpTypeFloat 32
        %vector = OpTypeVector %float {vector_size}
        %block = OpTypeStruct %float %vector
        %pointer = OpTypePointer Uniform %block
        %buffer = OpVariable %pointer Uniform
        %main = OpFunction %void None %fn
        %entry = OpLabel
        OpReturn
        OpFunctionEnd"#
    )
}

const KERNEL: &str = r#"OpCapability Addresses
    OpCapability Kernel
    OpMemoryModel Physical64 OpenCL
    OpEntryPoint Kernel %main "main"
    %void = OpTypeVoid
    %fn = OpTypeFunction %void
    %main = OpFunction %void None %fn
    %entry = OpLabel
    OpReturn
    OpFunctionEnd"#;

const LIBRARY: &str = "OpCapability Shader\nOpCapability Linkage\nOpMemoryModel Logical GLSL450";

#[test]
fn the_strictest_rules_that_the_input_passes_are_chosen() {
    let sandbox = Sandbox::with_test("true");
    let aligned = buffer_shader(16, 4);
    let subgroups = format!("OpCapability GroupNonUniform\n{aligned}");
    for (env, assembly, rules) in [
        ("spv1.0", &*aligned, "Vulkan (vulkan1.0)"),
        ("spv1.3", &subgroups, "Vulkan (vulkan1.1)"),
        ("spv1.4", &aligned, "Vulkan (vulkan1.1spv1.4)"),
        ("spv1.5", &aligned, "Vulkan (vulkan1.2)"),
        ("spv1.6", &aligned, "Vulkan (vulkan1.3)"),
        ("spv1.0", &buffer_shader(4, 2), "Vulkan (vulkan1.0) with --relax-block-layout"),
        ("spv1.3", &buffer_shader(4, 2), "Vulkan (vulkan1.1)"),
        ("spv1.0", &buffer_shader(4, 4), "Vulkan (vulkan1.0) with --scalar-block-layout"),
        ("spv1.0", KERNEL, "OpenCL (opencl1.2)"),
        ("spv1.2", KERNEL, "OpenCL (opencl2.2)"),
        ("spv1.0", LIBRARY, "plain SPIR-V"),
    ] {
        sandbox.assemble("in.spv", env, assembly);
        let run = sandbox.reduce(&["--step-limit=0"]).succeeds().never_says("rejects");
        run.says(&format!("rules: {rules}\n")).says("spirv-val\n");
        if rules.starts_with("Vulkan") {
            let run = sandbox.reduce(&["--step-limit=0", "--validator=builtin"]).succeeds();
            run.says(&format!("rules: {rules}\n")).says("validator: built-in\n");
        }
    }
}

#[test]
fn the_user_s_environment_and_flags_reach_the_validator() {
    let sandbox = Sandbox::with_test("true");
    sandbox.script("val", r#"echo "$@" >>calls; exec spirv-val "$@""#);
    let flags = ["--target-env=vulkan1.2", "--scalar-block-layout", "--relax-struct-store"];
    let run = sandbox.reduce(&[&["--validator=./val", "--step-limit=1"][..], &flags].concat());
    run.succeeds().says("rules: Vulkan (vulkan1.2) with --scalar-block-layout");
    let calls = sandbox.text("calls");
    let expected = "--target-env vulkan1.2 --scalar-block-layout --relax-struct-store /";
    assert!(calls.lines().count() > 1 && calls.lines().all(|call| call.starts_with(expected)));
}

#[test]
fn a_usual_input_costs_one_run_of_the_validator() {
    let sandbox = Sandbox::with_test("true");
    sandbox.script(
        "val",
        r#"for last; do :; done; cmp -s "$last" in.spv && echo >>calls; exec spirv-val "$@""#,
    );
    sandbox.reduce(&["--validator=./val", "--step-limit=0"]).succeeds();
    assert_eq!(sandbox.text("calls"), "\n");
}

#[test]
fn every_candidate_is_valid_with_either_validator() {
    let audit = r#"spirv-val --target-env vulkan1.0 "$1" >>complaints 2>&1"#;
    for validator in ["spirv-val", "builtin"] {
        let sandbox = Sandbox::with_test(&format!("{audit}; {DIVIDES}"));
        sandbox.reduce(&["--validator", validator]).succeeds().never_says("warning");
        assert_eq!(sandbox.text("complaints"), "");
        let result = sandbox.disassemble("out.spv");
        assert!(
            result.contains("OpEntryPoint GLCompute") && result.contains("\"main\""),
            "{result}"
        );
    }
}

/// A validator that also rejects modules in which `spirv-dis` shows (`&&`) or lacks (`||`) a text.
fn picky_validator(sandbox: &Sandbox, text: &str, connective: &str) {
    let check = format!(
        r#"spirv-dis "$last" | grep -q {text} {connective} {{ echo picky about {text}; exit 1; }}"#
    );
    sandbox.script("val", &format!("for last; do :; done\n{check}\nexec spirv-val \"$@\""));
}

#[test]
fn what_the_validator_rejects_is_never_tested() {
    let sandbox = Sandbox::with_test(&format!(
        r#"spirv-dis "$1" | grep -q OpDot || touch tested; {DIVIDES}"#
    ));
    picky_validator(&sandbox, "OpDot", "||");
    sandbox.reduce(&["--validator=./val", "--step-limit=15"]).succeeds();
    assert!(!sandbox.exists("tested") && sandbox.disassemble("out.spv").contains("OpDot"));

    let alone = sandbox.read("out.spv");
    sandbox.reduce(&["--validator=./val", "--step-limit=15", "-j4"]).succeeds();
    assert!(!sandbox.exists("tested") && sandbox.read("out.spv") == alone);
    sandbox
        .reduce(&["--validator=./val", "--fail-on-validation-error"])
        .exits(1)
        .says("picky about OpDot");
}

#[test]
fn an_old_validator_is_required_from_the_first_result_that_it_accepts() {
    let sandbox = Sandbox::with_test(DIVIDES);
    picky_validator(&sandbox, "OpDot", "&&");
    let run = sandbox.reduce(&["--validator=./val"]).succeeds().says("rules: Vulkan");
    run.says("spirv-val rejects the input").says("picky about OpDot").says("required from now on");
    sandbox.tool("./val", &["--target-env", "vulkan1.0", "out.spv"]).succeeds();
}

#[test]
fn an_environment_that_the_validator_lacks_falls_back_to_the_one_before() {
    let sandbox = Sandbox::with_test("true");
    sandbox.script("val", r#"exec spirv-val $(echo "$@" | sed s/vulkan1.4/unheard-of/)"#);
    let run = sandbox.reduce(&["--validator=./val", "--target-env=vulkan1.4", "--step-limit=0"]);
    run.succeeds().says("does not know vulkan1.4").says("(vulkan1.3)").never_says("rejects");
}

#[test]
fn a_missing_validator_is_an_error() {
    let sandbox = Sandbox::with_test("true");
    sandbox.reduce(&["--validator=./nowhere"]).exits(1).says("./nowhere is missing");
}

#[test]
fn an_invalid_module_reduces() {
    let sandbox = Sandbox::with_test(r#"spirv-val "$1" 2>&1 | grep -q "Expected floating.*FDiv""#);
    let invalid = sandbox.disassemble("in.spv").replacen("OpIAdd", "OpFDiv", 1);
    sandbox.assemble("in.spv", "spv1.0", &invalid);
    sandbox.reduce(&[]).succeeds().says("rejects the input").says("Expected floating");
    assert!(sandbox.instruction_count("out.spv") < 20);
    sandbox.reduce(&["--no-validate"]).succeeds().says("validation is off").never_says("rejects");
    assert!(sandbox.instruction_count("out.spv") < 20);
}

#[test]
fn what_the_validator_rejects_late_is_never_accepted() {
    let sandbox = Sandbox::new();
    // Strings that the test needs keep every candidate too large to validate before its test.
    let padding = (0..5).map(|n| format!("%pad{n} = OpString \"{}\"\n", "x".repeat(60_000)));
    let padded = padding.collect::<String>() + "OpSource ";
    sandbox.assemble(
        "in.spv",
        "spv1.0",
        &sandbox.disassemble("in.spv").replacen("OpSource ", &padded, 1),
    );
    sandbox.script("test.sh", &format!(r#"[ $(wc -c <"$1") -gt 300000 ] && {DIVIDES}"#));
    picky_validator(&sandbox, "OpDot", "||");
    let flags = [
        "--validator=./val",
        "--skip-passes=remove-debug-info",
        "--history=steps",
        "--step-limit=60",
    ];
    sandbox.reduce(&flags).succeeds();
    sandbox.shell("for s in steps/*; do spirv-dis $s | grep -q OpDot || exit 1; done").succeeds();
    assert!(sandbox.list("steps").len() > 2);
}

#[test]
fn a_likely_result_that_the_validator_rejects_is_not_rechecked() {
    // Only the last step, which renumbers the ids, makes the bound this small.
    let is_renumbered = r#"spirv-dis "$last" | grep -Eq '^; Bound: 1?[0-9]$'"#;
    let sandbox = Sandbox::with_test(&format!(
        "last=$1; {is_renumbered} && touch tested; sleep 0.05; {DIVIDES}"
    ));
    let check = format!("{is_renumbered} && {{ sleep 0.1; touch rejected; exit 1; }}");
    sandbox.script("val", &format!("for last; do :; done\n{check}\nexec spirv-val \"$@\""));

    sandbox.reduce(&["--validator=./val", "-j8"]).succeeds().says("in 2 of 2 rechecks");
    assert!(sandbox.exists("rejected") && !sandbox.exists("tested"));
}
