//! `spv-reduce run` catches each kind of undefined behaviour, and passes its harmless twin.

use crate::interpreted::{COLOUR, WORDS, compute_script, interpret, shader};
use crate::support::Sandbox;

const FOUR: &str = "layout(local_size_x = 4) in;\n#define me gl_LocalInvocationIndex\n";

/// `body` is undefined where `w[0]` is 0, and defined where it is 1.
#[track_caller]
fn depends_on_data(declarations: &str, body: &str, reason: &str) {
    let sandbox = shader("comp", &format!("{WORDS}\n{declarations}"), body);

    interpret(&sandbox, "--data 0.0=0,0,0,0,0,0").exits(6).says("undefined behaviour").says(reason);
    interpret(&sandbox, "--data 0.0=1,0,0,0,0,0").succeeds();
}

#[test]
fn a_fault_names_its_instruction_its_line_and_its_invocation() {
    let sandbox = shader("comp", &format!("{FOUR}{WORDS}"), "w[me] = 9 / (me - 2);");

    interpret(&sandbox, "")
        .exits(6)
        .says("a division by zero\n    at %")
        .says("OpUDiv")
        .says("(s.comp:15)")
        .says("in invocation [2, 0, 0]");
}

#[test]
fn an_undefined_value_where_it_matters() {
    let start = "uint x; if (w[0] == 1) x = 1;";

    depends_on_data(
        "",
        &format!("{start} if (x > 0) w[1] = 1;"),
        "uninitialised variable decides a branch",
    );
    depends_on_data("", &format!("{start} w[x] = 1;"), "uninitialised variable reaches an address");
    depends_on_data(
        "",
        &format!("{start} uint unused = 7 / x;"),
        "uninitialised variable reaches a divisor",
    );
    depends_on_data(
        "",
        &format!("{start} w[1] = x + 1;"),
        "uninitialised variable reaches an output",
    );
    depends_on_data("shared uint s;", "if (w[0] == 1) s = 1; w[1] = s;", "uninitialised variable");
}

#[test]
fn an_index_out_of_range() {
    depends_on_data("", "w[6 - w[0]] = 1;", "index out of range");
    depends_on_data(
        "",
        "uint list[2] = uint[](1, 2); w[1] = list[2 - w[0]];",
        "index out of range",
    );
    depends_on_data("", "w[1] = uvec2(w[2], 2)[2 - w[0]];", "index out of range");
    let image = "layout(binding = 1, r32ui) uniform uimage2D image;";
    depends_on_data(image, "w[1] = imageLoad(image, ivec2(16 - w[0], 0)).x;", "index out of range");
}

#[test]
fn a_bad_operand() {
    let cases = [
        ("w[1] = 7 % w[0];", "division by zero"),
        ("w[1] = (int(w[0]) + (-2147483647 - 1)) / (int(w[2]) - 1);", "division that overflows"),
        ("w[1] = (int(w[0]) - 1) % 3;", "remainder of a negative number"),
        ("w[1] = 1u << (32 - w[0]);", "shift by the width"),
        ("w[1] = bitfieldExtract(w[2], 30, 3 - int(w[0]));", "bit field that does not fit"),
        ("w[1] = uint(float(w[0]) * 4.0 - 4.0);", "conversion out of range"),
        ("w[1] = clamp(w[2], 1, w[0]);", "clamp whose bounds"),
        ("w[1] = uint(ldexp(1e-37, 129 - int(w[0])) > 1.0);", "outside a function's domain"),
        ("w[1] = uint(sqrt(float(w[0]) - 0.5));", "outside a function's domain"),
    ];

    for (body, reason) in cases {
        depends_on_data("", body, reason);
    }
}

#[test]
fn a_race() {
    depends_on_data(FOUR, "w[1 + me * w[0]] = me;", "a data race");
    let shared = format!("{FOUR} shared uint tile[4];");
    depends_on_data(
        &shared,
        "tile[me] = 9; barrier(); tile[me] = me; if (w[0] == 1) barrier(); w[1 + me] = tile[me ^ 1];",
        "a data race",
    );
    depends_on_data(
        FOUR,
        "if (me == 0 && w[0] == 0) w[1] = 5; else atomicAdd(w[1], 1);",
        "a data race",
    );
}

#[test]
fn a_barrier_of_too_few_invocations() {
    let body = "if (me == 0) s = 1; barrier(); uint seen = s;
        if (w[0] == 1) barrier(); else subgroupBarrier(); if (me == 0) s = seen + 1;";
    let declarations = FOUR.replace('4', "256") + "shared uint s;";

    depends_on_data(&declarations, body, "a data race");
}

#[test]
fn a_memory_barrier_that_does_not_cover_the_write() {
    let passing = |writing: &str| {
        let body = format!("{writing} barrier(); if (me == 1) w[1] = w[0];");
        let declarations = FOUR.replace('4', "64");
        interpret(&shader("comp", &format!("{declarations} coherent {WORDS}"), &body), "")
    };

    passing("if (me == 63) { w[0] = 50; memoryBarrierBuffer(); }").succeeds();
    passing("if (me == 63) { memoryBarrierBuffer(); w[0] = 50; }").exits(6);
    passing("if (me == 63) w[0] = 50; else memoryBarrierBuffer();").exits(6);
    passing("if (me == 63) { w[0] = 50; subgroupMemoryBarrierBuffer(); }").exits(6);
}

#[test]
fn an_atomic_of_too_narrow_a_scope() {
    let adding = |scope: &str| {
        let glsl = format!(
            "#extension GL_KHR_memory_scope_semantics : enable\n{WORDS}
            void main() {{ atomicAdd(w[0], 1, gl_Scope{scope}, 0, 0); }}"
        );
        compute_script(&glsl, "", "", "RUN only 2 1 1").run(&["run", "s.amber"])
    };

    adding("Workgroup").exits(6).says("a data race");
    adding("Device").succeeds();
}

#[test]
fn an_operand_that_must_be_uniform() {
    for value in ["subgroupQuadBroadcast(me, varied)", "subgroupInverseBallot(uvec4(varied))"] {
        let body = format!("uint varied = me * (1 - w[0]); w[1 + me] = uint({value});");
        depends_on_data(FOUR, &body, "must be uniform");
    }
}

#[test]
fn an_address_that_is_less_aligned_than_promised() {
    let declarations =
        "layout(buffer_reference, buffer_reference_align = 16) buffer Far { uint x; };
        layout(push_constant) uniform Push { Far far; };";

    depends_on_data(declarations, "w[1] = Far(uint64_t(far) + 4 - 4 * w[0]).x;", "less aligned");
}

#[test]
fn an_image_of_another_format_than_declared() {
    let reading = |format: &str| {
        let sandbox = compute_script(
            "layout(binding = 0) buffer Out { vec4 o; };
            layout(binding = 1, rgba8) uniform image2D t;
            void main() { o = imageLoad(t, ivec2(0)); }",
            &format!("IMAGE t FORMAT {format} DIM_2D WIDTH 2 HEIGHT 2 FILL 0"),
            "BIND BUFFER t AS storage_image DESCRIPTOR_SET 0 BINDING 1",
            "RUN only 1 1 1",
        );
        sandbox.run(&["run", "s.amber"])
    };

    reading("R32_SFLOAT").exits(6).says("another format than the shader declares");
    reading("B8G8R8A8_UNORM").succeeds().says("undefined by the letter");
    reading("R8G8B8A8_UNORM").succeeds();
}

#[test]
fn restricted_memory_that_is_bound_twice_is_not_called_defined() {
    let writing = |qualifier: &str| {
        let glsl = format!(
            "layout(binding = 0) {qualifier} buffer A {{ uint a[2]; }};
            layout(binding = 1) buffer B {{ uint b; }};
            void main() {{ a[0] = 1; b = 2; a[1] = a[0]; }}"
        );
        let again = "BIND BUFFER out AS storage DESCRIPTOR_SET 0 BINDING 1";
        compute_script(&glsl, "", again, "RUN only 1 1 1").run(&["run", "s.amber"])
    };

    writing("restrict").exits(7).says("Restrict");
    writing("").succeeds();
}

#[test]
fn a_result_that_is_up_to_the_driver() {
    depends_on_data(FOUR, "w[2 + me] = atomicAdd(w[1], 1) * (1 - w[0]);", "order of atomics");
    depends_on_data("", "w[1] = gl_SubgroupSize * (1 - w[0]);", "depends on the subgroup size");
    depends_on_data(
        FOUR,
        "if (me < 2 + 2 * w[0]) w[1 + me] = subgroupShuffleXor(me, 2);",
        "not active",
    );
}

#[test]
fn a_barrier_that_not_all_reach() {
    depends_on_data(FOUR, "if (me < 3 + w[0]) barrier();", "barrier in non-uniform control flow");
}

#[test]
fn a_derivative_that_not_all_reach() {
    let declarations = format!(
        "{COLOUR} layout(binding = 0) uniform U {{ float edge; }}; layout(binding = 1) uniform sampler2D t;"
    );

    for value in ["vec4(dFdx(gl_FragCoord.x))", "texture(t, vec2(0.53))"] {
        let body = format!("colour = vec4(0); if (gl_FragCoord.x < edge) colour = {value};");
        let sandbox = shader("frag", &declarations, &body);

        interpret(&sandbox, "--size 4x4 --data 0.0=1")
            .exits(6)
            .says("derivative in non-uniform")
            .says("in pixel (0, ");
        interpret(&sandbox, "--size 4x4 --data 0.0=2").succeeds();
    }
}

#[test]
fn a_missing_decoration() {
    let picking = |index: &str| {
        let declarations =
            format!("{FOUR} layout(binding = 0) buffer Cell {{ uint value; }} cells[4];");
        interpret(&shader("comp", &declarations, &format!("cells[{index}].value = 100;")), "")
    };
    picking("me").exits(6).says("without NonUniform");
    picking("nonuniformEXT(me)").succeeds();

    let lists = format!("{FOUR} layout(binding = 1) buffer List {{ uint all[]; }} lists[4];");
    depends_on_data(
        &lists,
        "w[1 + me] = lists[me * (1 - w[0])].all.length();",
        "without NonUniform",
    );

    let passing = |qualifier: &str| {
        let body = "w[me] = me; memoryBarrierBuffer(); barrier(); w[4 + me] = w[me ^ 1];";
        interpret(&shader("comp", &format!("{FOUR} {qualifier} {WORDS}"), body), "")
    };
    passing("").exits(6).says("without Coherent");
    passing("coherent").succeeds();
}

#[test]
fn a_loop_that_does_not_end() {
    depends_on_data("", "for (uint i = w[0]; i != 5; i += 2) {}", "a loop that does not end");

    let copying = "uint a[20000], b[20000]; while (w[0] == 0) { b = a; a = b; }";
    depends_on_data("", copying, "a loop that does not end");
}

#[test]
fn a_colour_or_a_position_that_is_not_written() {
    let body = "if (gl_FragCoord.x < 3.0) colour = vec4(1);";
    interpret(&shader("frag", COLOUR, body), "--size 4x1")
        .exits(6)
        .says("reaches an output")
        .says("pixel (3, 0)");
    interpret(&shader("frag", COLOUR, body), "--size 3x1").succeeds();

    interpret(&shader("vert", "", "if (gl_VertexIndex != 2) gl_Position = vec4(1);"), "")
        .exits(6)
        .says("the position")
        .says("vertex 2");
}

/// `$` stands for a constant that is 2, and then for one that is 3.
#[track_caller]
fn is_undefined_for_two(code: &str, reason: &str) {
    let sandbox = Sandbox::new();
    let with = |constant: &str| {
        let start = r#"OpCapability Shader
            OpCapability ExpectAssumeKHR
            OpExtension "SPV_KHR_expect_assume"
            OpMemoryModel Logical GLSL450
            OpEntryPoint GLCompute %main "main"
            OpExecutionMode %main LocalSize 1 1 1
            %void = OpTypeVoid
            %bool = OpTypeBool
            %int = OpTypeInt 32 1
            %fn = OpTypeFunction %void
            %one = OpConstant %int 1
            %two = OpConstant %int 2
            %three = OpConstant %int 3
            %undefined = OpUndef %bool
            %main = OpFunction %void None %fn
            %entry = OpLabel
            %is_three = OpIEqual %bool $ %three"#;
        sandbox.assemble(
            "s.spv",
            "spv1.4",
            &format!("{start}\n{code}\nOpReturn\nOpFunctionEnd").replace('$', constant),
        );
        interpret(&sandbox, "")
    };

    with("%two").exits(6).says(reason);
    with("%three").succeeds();
}

#[test]
fn a_false_promise() {
    is_undefined_for_two("OpAssumeTrueKHR %is_three", "a false assumption");

    let counting = "OpBranch %loop
        %loop = OpLabel
        %i = OpPhi %int %one %entry %next %loop
        %next = OpIAdd %int %i %one
        %more = OpSLessThan %bool %i $
        OpLoopMerge %end %loop MinIterations 3
        OpBranchConditional %more %loop %end
        %end = OpLabel";
    is_undefined_for_two(counting, "a loop's iterations");

    let branching = |other: &str| {
        format!(
            "OpSelectionMerge %end None\nOpBranchConditional %is_three %end %other\n%other = OpLabel\n{other}\n%end = OpLabel"
        )
    };
    is_undefined_for_two(&branching("OpUnreachable"), "OpUnreachable is reached");
    is_undefined_for_two(
        &branching("OpAssumeTrueKHR %undefined\nOpBranch %end"),
        "an undefined value",
    );
}
