//! `spv-reduce inspect`.

use serde_json::json;

use crate::support::Sandbox;

/// A counted loop around one whose continue target cannot be reached.
fn nest() -> Sandbox {
    let sandbox = Sandbox::new();
    let assembly = r#"OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %4 "main"
        OpExecutionMode %4 LocalSize 1 1 1
        OpName %4 "a\"b"
        %void = OpTypeVoid
        %fn = OpTypeFunction %void
        %int = OpTypeInt 32 1
        %bool = OpTypeBool
        %zero = OpConstant %int 0
        %one = OpConstant %int 1
        %ten = OpConstant %int 10
        %4 = OpFunction %void None %fn
        %5 = OpLabel
        OpBranch %10
        %10 = OpLabel
        %i = OpPhi %int %zero %5 %next %13
        %more = OpSLessThan %bool %i %ten
        OpLoopMerge %12 %13 None
        OpBranchConditional %more %20 %12
        %20 = OpLabel
        OpLoopMerge %22 %21 None
        OpBranch %22
        %21 = OpLabel
        OpBranch %20
        %22 = OpLabel
        OpBranch %13
        %13 = OpLabel
        %next = OpIAdd %int %i %one
        OpBranch %10
        %12 = OpLabel
        OpReturn
        OpFunctionEnd"#;

    sandbox.assemble("in.spv", "spv1.0", assembly);
    sandbox
}

#[test]
fn json_gives_dominators_and_loops_by_id() {
    let text = nest().run(&["inspect", "in.spv", "--json"]).succeeds().stdout;
    let report: serde_json::Value = serde_json::from_str(&text).unwrap();
    let function = &report["functions"][0];

    assert_eq!(function["id"], 4);
    assert_eq!(function["name"], "a\"b");
    assert_eq!(function["idom"], json!({"10": 5, "20": 10, "22": 20, "13": 22, "12": 10}));

    let expected = json!([
        {"header": 10, "merge": 12, "continue": 13, "latch": 13, "preheader": 5, "parent": null,
         "depth": 1, "blocks": [10, 20, 21, 22, 13], "trip_count": 10, "register_pressure": 2},
        {"header": 20, "merge": 22, "continue": 21, "latch": 21, "preheader": null, "parent": 10,
         "depth": 2, "blocks": [20, 21], "trip_count": null, "register_pressure": 1},
    ]);
    assert_eq!(function["loops"], expected);
}

#[test]
fn the_summary_names_each_loop_and_what_is_unreachable() {
    let run = nest().run(&["inspect", "in.spv"]).succeeds();
    run.prints("7 blocks, 2 loops")
        .prints("  loop %10: 5 blocks, 10 trips")
        .prints("no preheader, continue %21")
        .prints("unreachable: %21");
}

#[test]
fn graphviz_draws_the_picture() {
    let run = nest().shell("$REDUCE inspect in.spv --dot | dot -Tsvg").succeeds();
    assert_eq!(run.prints("loop %10, 10 trips").prints("b13&#45;&gt;b10").stderr, "");
}
