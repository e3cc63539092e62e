//! The flags that limit and steer the search.

use std::collections::HashSet;
use std::fmt::Write;

use crate::support::{DIVIDES, Sandbox};

#[test]
fn the_step_limit_counts_candidates_and_not_rechecks() {
    let sandbox = Sandbox::with_test(&format!(r#"cksum <"$1" >>seen; {DIVIDES}"#));
    sandbox.reduce(&["--step-limit=4", "--report=r.json"]).succeeds().says("step limit");
    assert_eq!(sandbox.json("r.json")["steps"], 4);
    assert_eq!(sandbox.text("seen").lines().collect::<HashSet<_>>().len(), 1 + 4);
}

#[test]
fn the_time_limit_ends_a_running_test_and_gives_a_result() {
    let sandbox = Sandbox::with_test(r#"cmp -s "$1" in.spv || sleep 600"#);
    sandbox.reduce(&["--time-limit=1", "--timeout=1h"]).succeeds().says("reached the time limit");
    assert_eq!(sandbox.read("out.spv"), sandbox.read("in.spv"));
}

#[test]
fn no_candidate_fails_twice_and_a_seed_repeats_its_result() {
    let sandbox =
        Sandbox::with_test(&format!(r#"{DIVIDES} || {{ cksum <"$1" >>failed; false; }}"#));
    sandbox.reduce(&["--seed=7"]).succeeds();
    let (first, failed) = (sandbox.read("out.spv"), sandbox.text("failed"));
    assert_eq!(failed.lines().collect::<HashSet<_>>().len(), failed.lines().count());
    sandbox.reduce(&["--seed=7"]).succeeds();
    assert_eq!(sandbox.read("out.spv"), first);
    assert_eq!(sandbox.text("failed"), failed.repeat(2));
}

#[test]
fn listed_passes_can_be_chosen_and_skipped() {
    let sandbox = Sandbox::with_test(DIVIDES);
    let list = sandbox.run(&["--list-passes"]).succeeds().prints("remove-instruction  ").stdout;
    let names: Vec<_> = list.lines().map(|line| line.split(' ').next().unwrap()).collect();
    assert!(list.lines().all(|line| line.split_whitespace().count() > 3), "{list}");
    let others: Vec<_> =
        names.iter().copied().filter(|&name| name != "remove-instruction").collect();
    for flags in [["--passes", "remove-instruction"], ["--skip-passes", &others.join(",")]] {
        let run = sandbox.reduce(&[&flags[..], &["-v", "--step-limit=5"]].concat()).succeeds();
        let steps: Vec<_> = run.stderr.lines().filter(|line| line.starts_with("step ")).collect();
        assert!(
            steps.len() == 5 && steps.iter().all(|step| step.contains(": remove-instruction,"))
        );
    }
    sandbox.reduce(&["--skip-passes", &names.join(",")]).succeeds();
    assert_eq!(sandbox.read("out.spv"), sandbox.read("in.spv"));
}

#[test]
fn a_chain_of_arithmetic_collapses_to_its_ends() {
    let mut assembly = String::from(
        r#"OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main "main"
        OpExecutionMode %main LocalSize 1 1 1
        %void = OpTypeVoid
        %fn = OpTypeFunction %void
        %int = OpTypeInt 32 1
        %three = OpConstant %int 3
        %main = OpFunction %void None %fn
        %entry = OpLabel
        %v0 = OpIMul %int %three %three
        "#,
    );
    for link in 1..=60 {
        writeln!(assembly, "%v{link} = OpIAdd %int %v{} %three", link - 1).unwrap();
    }
    assembly += "%end = OpSNegate %int %v60\nOpReturn\nOpFunctionEnd";
    // The negation must still depend on the product.
    let sandbox = Sandbox::with_test(
        r#"spirv-dis --raw-id "$1" | awk '
            $3 == "OpIMul" || $5 in fed || $6 in fed { fed[$1]; if ($3 == "OpSNegate") found = 1 }
            END { exit !found }'"#,
    );
    sandbox.assemble("in.spv", "spv1.0", &assembly);
    sandbox.reduce(&["--passes", "operand-to-dominating-id,remove-instruction"]).succeeds();
    let result = sandbox.disassemble("out.spv");
    assert!(result.contains("OpSNegate") && !result.contains("OpIAdd"), "{result}");
}

/// The text of each function of a module.
fn functions(assembly: &str) -> Vec<String> {
    let mut functions = Vec::new();
    for line in assembly.lines().map(str::trim) {
        if line.contains("= OpFunction ") {
            functions.push(String::new());
        }
        if let Some(function) = functions.last_mut() {
            writeln!(function, "{line}").unwrap();
        }
    }
    functions
}

#[test]
fn only_the_target_function_changes() {
    let sandbox = Sandbox::with_test(DIVIDES);
    let input = sandbox.disassemble("in.spv");
    let before = functions(&input);
    let target = before[1].split(' ').next().unwrap().trim_start_matches('%');
    sandbox.reduce(&[&format!("--target-function={target}")]).succeeds();
    let result = sandbox.disassemble("out.spv");
    let after = functions(&result);
    assert_eq!([&after[0], &after[2]], [&before[0], &before[2]]);
    assert!(after[1].lines().count() < before[1].lines().count() / 2, "{}", after[1]);
    let globals = input.lines().take_while(|line| !line.contains("= OpFunction "));
    for line in globals.filter(|line| line.contains(" = ")) {
        assert!(result.contains(line.trim()), "lost {line}");
    }
    sandbox.reduce(&["--target-function=9999"]).exits(1).says("no function with id 9999");
}

#[test]
fn keep_interface_keeps_resources_and_their_layout() {
    let sandbox = Sandbox::with_test(DIVIDES);
    let interface = |name| {
        let reflection = sandbox.tool("spirv-cross", &[name, "--reflect"]).succeeds().stdout;
        let keys =
            ["\"binding\"", "\"set\"", "\"offset\"", "\"array_stride\"", "\"push_constant\""];
        let facts = reflection.lines().filter(|line| keys.iter().any(|key| line.contains(key)));
        facts.map(|line| line.trim_matches([' ', ',']).to_owned()).collect::<Vec<_>>()
    };
    sandbox.reduce(&["--keep-interface"]).succeeds();
    assert!(interface("in.spv").len() > 10);
    assert_eq!(interface("out.spv"), interface("in.spv"));
    assert!(sandbox.instruction_count("out.spv") < 70);
}

#[test]
fn keep_defined_adds_no_undefined_value() {
    let sandbox =
        Sandbox::with_test(&format!(r#"spirv-dis "$1" | grep OpUndef >>undefined; {DIVIDES}"#));
    sandbox.reduce(&["--keep-defined"]).succeeds();
    assert_eq!(sandbox.text("undefined"), "");
    assert!(sandbox.instruction_count("out.spv") < 60);
}

#[test]
fn a_result_cannot_be_reduced_again() {
    let sandbox =
        Sandbox::with_test(&format!(r#"{DIVIDES} && spirv-dis "$1" | grep -q OpLoopMerge"#));
    sandbox.reduce(&[]).succeeds();
    sandbox.run(&["out.spv", "--test", "./test.sh", "-o", "again.spv"]).succeeds();
    assert_eq!(sandbox.read("again.spv"), sandbox.read("out.spv"));
}

#[test]
fn an_opcode_survives_although_its_result_is_unused() {
    let sandbox = Sandbox::with_test(DIVIDES);
    sandbox.reduce(&["--report=r.json"]).succeeds();
    assert!(!sandbox.disassemble("out.spv").contains("OpStore"));
    assert!(sandbox.instruction_count("out.spv") <= 14);
    assert!(sandbox.json("r.json")["tests"].as_u64() < Some(30));
}
