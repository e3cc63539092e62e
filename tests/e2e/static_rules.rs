//! With no data, `--keep-defined` still ends on a module that the interpreter finds defined.
//!
//! Each test asks only for some instructions to stay, as a driver's bug would.

use crate::interpreted::{WORDS, interpret, shader};
use crate::support::Sandbox;

const FOUR: &str = "layout(local_size_x = 4) in;\n#define me gl_LocalInvocationIndex\n";

/// Reduces `s.spv` in place, and keeps each candidate that the test saw.
fn reduce(sandbox: &Sandbox, opcodes: &[&str]) -> String {
    let checks: Vec<_> =
        opcodes.iter().map(|op| format!(r#"spirv-dis "$1" | grep -q '{op}'"#)).collect();
    sandbox.script("test.sh", &checks.join(" && "));

    let flags = "--keep-defined --validator builtin --temp-file-prefix seen- -o out.spv";
    sandbox
        .shell(&format!("$REDUCE s.spv --test ./test.sh {flags}"))
        .succeeds()
        .says("static rules");
    assert!(sandbox.instruction_count("out.spv") < sandbox.instruction_count("s.spv"));

    sandbox.disassemble("out.spv")
}

#[track_caller]
fn no_candidate_is_undefined(declarations: &str, body: &str, opcodes: &[&str], data: &str) {
    let sandbox = shader("comp", declarations, body);
    interpret(&sandbox, data).succeeds();
    reduce(&sandbox, opcodes);

    for name in sandbox.list("").iter().filter(|name| name.starts_with("seen-")) {
        let run = sandbox.shell(&format!("$REDUCE run {name} {data}"));
        assert_ne!(run.status.code(), Some(6), "{}{}", run.stderr, sandbox.disassemble(name));
    }
}

#[test]
fn a_barrier_stays_between_a_write_and_its_readers() {
    let body = "tile[me] = 0; barrier(); do { if (me == 0) tile[1] = 5; barrier(); w[me] = tile[1]; } while (false);";
    let declarations = format!("{FOUR} {WORDS} shared uint tile[4];");

    no_candidate_is_undefined(
        &declarations,
        body,
        &["OpLoopMerge", "OpControlBarrier", "OpIEqual", "StorageBuffer"],
        "",
    );
}

#[test]
fn an_index_stays_with_its_own_buffer() {
    let buffers = format!("{WORDS} layout(binding = 1) buffer Long {{ uint long_list[]; }};");
    let data = "--data 0.0=0 --data 0.1=1,2,3,4,5,6";

    no_candidate_is_undefined(
        &buffers,
        "w[0] = long_list[5];",
        &["OpLoad", "OpStore", "int_5"],
        data,
    );
}

#[test]
fn non_uniform_and_coherent_stay() {
    let cells = format!("{FOUR} layout(binding = 0) buffer Cell {{ uint value; }} cells[4];");
    no_candidate_is_undefined(
        &cells,
        "cells[nonuniformEXT(me)].value += 3;",
        &["OpIAdd", "OpStore"],
        "",
    );

    let body = "w[me] = me; memoryBarrierBuffer(); barrier(); w[4 + me] = w[me ^ 1];";
    no_candidate_is_undefined(
        &format!("{FOUR} coherent {WORDS}"),
        body,
        &["OpBitwiseXor", "OpIAdd", "OpStore"],
        "",
    );
}

#[test]
fn a_shuffle_keeps_the_invocation_that_it_reads() {
    let body = "atomicAdd(w[0], subgroupShuffleXor(me * 9, 1));";
    no_candidate_is_undefined(
        &format!("{FOUR} {WORDS}"),
        body,
        &["ShuffleXor", "OpAtomicIAdd"],
        "",
    );
}

#[test]
fn a_loop_runs_as_often_as_it_promises() {
    let attributes = "#extension GL_EXT_control_flow_attributes : require\n";
    let sandbox = shader(
        "comp",
        &format!("{attributes}{WORDS}"),
        "[[unroll]] for (int i = 0; i < 8; i++) w[0] += i;",
    );
    sandbox.shell("spirv-dis s.spv | sed 's/Unroll/MinIterations 6/' | spirv-as --target-env spv1.5 -o s.spv -").succeeds();

    reduce(&sandbox, &["MinIterations"]);
    sandbox.run(&["run", "out.spv"]).succeeds();
}

#[test]
fn outputs_that_invocations_share_keep_their_places() {
    let control = "layout(vertices = 3) out; layout(location = 0) out int mirrored[];";
    let sandbox = shader("tesc", control, "mirrored[gl_InvocationID] = 2 - gl_InvocationID;");
    let result = reduce(&sandbox, &["OpISub"]);

    let index = result
        .lines()
        .find(|line| line.contains("OpAccessChain"))
        .unwrap()
        .split(' ')
        .next_back()
        .unwrap();
    assert!(result.contains(&format!("{index} = OpLoad")), "{result}");

    let mesh = "#extension GL_EXT_mesh_shader : require
        layout(local_size_x = 1) in; layout(points, max_vertices = 1, max_primitives = 1) out;
        layout(location = 0) out float shade[];";
    let sandbox = shader("mesh", mesh, "SetMeshOutputsEXT(1, 1); shade[0] = 0.5;");
    assert!(reduce(&sandbox, &["OpStore"]).contains("OpSetMeshOutputsEXT"));
}
