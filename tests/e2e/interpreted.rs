//! `spv-reduce run`: outputs, data, and what it cannot tell.

use crate::support::{Run, Sandbox};

pub const WORDS: &str = "layout(binding = 0) buffer Data { uint w[]; };";
pub const COLOUR: &str = "layout(location = 0) out vec4 colour;";

const EXTENSIONS: [&str; 10] = [
    "KHR_shader_subgroup_ballot",
    "KHR_shader_subgroup_quad",
    "KHR_shader_subgroup_arithmetic",
    "KHR_shader_subgroup_shuffle",
    "KHR_memory_scope_semantics",
    "EXT_nonuniform_qualifier",
    "EXT_buffer_reference",
    "EXT_shader_explicit_arithmetic_types",
    "EXT_demote_to_helper_invocation",
    "EXT_shader_16bit_storage",
];

/// Writes `s.spv`.
pub fn shader(stage: &str, declarations: &str, body: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let extensions: String =
        EXTENSIONS.map(|name| format!("#extension GL_{name} : enable\n")).concat();

    let source = format!("s.{stage}");
    sandbox.write(
        &source,
        format!("#version 450\n{extensions}{declarations}\nvoid main() {{ {body} }}\n"),
    );
    sandbox
        .tool(
            "glslangValidator",
            &["-V", "-g", "--target-env", "vulkan1.2", &source, "-o", "s.spv"],
        )
        .succeeds();

    sandbox
}

pub fn interpret(sandbox: &Sandbox, flags: &str) -> Run {
    sandbox.shell(&format!("$REDUCE run s.spv {flags}"))
}

#[track_caller]
fn computes(declarations: &str, body: &str, flags: &str, expected: &str) {
    let run = interpret(&shader("comp", declarations, body), flags).succeeds();
    assert_eq!(run.stdout.split_whitespace().collect::<Vec<_>>().join(" "), expected);
}

#[test]
fn data_fills_a_block_by_its_layout() {
    let blocks = "layout(binding = 0) buffer Data { uint w[]; };
        layout(binding = 1) uniform In { int a; vec3 v; float list[2]; };
        layout(push_constant) uniform Push { uint8_t small; int64_t large; };";
    let body = "w[0] = a; w[1] = uint(v.z); w[2] = uint(list[1]); w[3] = uint(small) + uint(large >> 32) + w.length();";
    let flags =
        "--data 0.0=9,9,9,9,9 --data '0.1=-1, 0,0,2.5f, 0,0x41800000' --data push=200u,0x300000000";

    computes(blocks, body, flags, "0.0[0]=4294967295 0.0[1]=2 0.0[2]=16 0.0[3]=208");
}

#[test]
fn data_may_be_the_bytes_of_a_file() {
    let sandbox = shader("comp", WORDS, "w[1] = w[0] + w.length();");
    sandbox.write("two words.bin", [5, 1, 0, 0, 0, 0, 0, 0]);

    assert_eq!(
        interpret(&sandbox, "--data '0.0=@two words.bin'").succeeds().stdout,
        "0.0[1]=263\n"
    );
}

#[test]
fn data_that_does_not_fit_is_explained() {
    let sandbox = shader("comp", "layout(binding = 0) buffer Data { uint a, b; };", "a = b;");

    interpret(&sandbox, "--data 0.0=1,2,3").exits(1).says("3 values, but the block has room for 2");
    interpret(&sandbox, "--data 0.0=1,0.5").exits(1).says("value 2, 0.5, is no integer of 32 bits");
    interpret(&sandbox, "--data 0.0=1 --data 0.0=2").exits(1).says("is given twice");
    interpret(&sandbox, "--data 0.0=$(seq -s, 5000)").exits(2).says("give their bytes as @FILE");
    interpret(&sandbox, "--data 0.0=1,0x100000000").exits(1).says("is no integer of 32 bits");
    interpret(&sandbox, "--data 0.0=1,x").exits(2).says("'x' is no integer");
    interpret(&sandbox, "--data 0=1").exits(2).says("a set and a binding");
    interpret(&sandbox, "--data 0.0=@missing").exits(2).says("missing");
    interpret(&sandbox, "--data 1.0=1").succeeds().says("--data 1.0 is not used");
}

#[test]
fn a_float_is_a_range_unless_it_is_exact() {
    let floats = "layout(binding = 0) buffer Data { float f[]; };";
    let run = interpret(
        &shader("comp", floats, "f[1] = f[0] / 3.0; f[2] = f[0] + 0.5;"),
        "--data 0.0=1,0,0",
    );
    let lines: Vec<_> = run.stdout.lines().collect();

    let (low, high) = lines[0].strip_prefix("0.0[1]=").unwrap().split_once("..").unwrap();
    let [low, high] = [low, high].map(|end| end.parse::<f64>().unwrap());
    assert!(low < 1.0 / 3.0 && 1.0 / 3.0 < high && high - low < 1e-6, "{low}..{high}");
    assert_eq!(lines[1], format!("0.0[2]={}", 1.5_f32.to_bits()));
}

#[test]
fn invocations_share_memory_across_a_barrier() {
    let declarations = format!("layout(local_size_x = 3) in; shared uint tile[3]; {WORDS}");
    let body = "uint me = gl_LocalInvocationIndex; tile[me] = me * 10 + 1; barrier(); w[me] = tile[(me + 1) % 3];";

    computes(&declarations, body, "--data 0.0=0,0,0", "0.0[0]=11 0.0[1]=21 0.0[2]=1");
}

#[test]
fn atomics_that_commute_have_one_result() {
    let declarations = format!("layout(local_size_x = 8) in; {WORDS}");
    let body =
        "atomicAdd(w[0], gl_LocalInvocationIndex); atomicMax(w[1], gl_LocalInvocationIndex);";

    computes(&declarations, body, "--data 0.0=0,0", "0.0[0]=28 0.0[1]=7");
}

#[test]
fn a_subgroup_size_can_be_required() {
    let declarations = format!("layout(local_size_x = 16) in; {WORDS}");
    let body = "uint sum = subgroupAdd(gl_LocalInvocationIndex); if (gl_LocalInvocationIndex == 15) w[0] = sum;";

    computes(&declarations, body, "--data 0.0=0 --subgroup-size 8", "0.0[0]=92");
}

#[test]
fn specialisation_values_and_addresses_are_followed() {
    let declarations = "layout(constant_id = 3) const uint step = 1;
        layout(buffer_reference) buffer Cell { uint value; };
        layout(push_constant) uniform Push { Cell cell; };";

    computes(declarations, "cell.value += step * 2;", "--spec 3=20", "memory_0[0]=43");
}

#[test]
fn a_half_written_vector_may_be_copied() {
    computes(
        WORDS,
        "uvec2 part; part.x = 7; uvec2 copy = part; w[0] = copy.x;",
        "--data 0.0=0",
        "0.0[0]=7",
    );
}

#[test]
fn a_picture_is_listed_in_stretches_and_can_be_saved() {
    let body = "if (gl_FragCoord.y > 2.0) discard; colour = vec4(gl_FragCoord.x < 1.0, dFdx(gl_FragCoord.x), 0, 1);";
    let sandbox = shader("frag", COLOUR, body);
    let run = interpret(&sandbox, "--size 3x4 --picture p.png").succeeds();

    let row = |y| format!("color 0[0,{y}]=255,255,0,255\ncolor 0[1,{y}]=0,255,0,255 x2\n");
    assert_eq!(run.stdout, row(0) + &row(1) + "color 0[0,2]=0,0,0,0 x6\n");
    assert!(sandbox.read("p.png").starts_with(b"\x89PNG"));
}

#[test]
fn one_odd_pixel_of_a_large_picture_is_found() {
    let body = "colour = vec4(gl_FragCoord.xy == vec2(201.5, 77.5));";
    let run = interpret(&shader("frag", COLOUR, body), "").succeeds();

    assert_eq!(run.stdout.lines().nth(1), Some("color 0[201,77]=255,255,255,255"));
    assert_eq!(run.stdout.lines().count(), 3);
}

#[test]
fn what_is_not_known_is_never_called_defined() {
    let floats = "layout(binding = 0) buffer Data { float f[]; };";
    let cases = [
        (
            "comp",
            floats,
            "if (f[0] / 3.0 * 3.0 == f[0]) f[1] = 1;",
            "--data 0.0=1,0",
            "depends on rounding decides a branch",
        ),
        (
            "comp",
            floats,
            "f[1] = int(f[0] / 10.0 * 10.0);",
            "--data 0.0=3,0",
            "depends on rounding reaches an output",
        ),
        ("comp", floats, "f[1] = f[0] * f[0];", "--data 0.0=1e30,0", "an infinity or NaN"),
        (
            "comp",
            WORDS,
            "while (atomicAdd(w[0], 0) == 0) {}",
            "--data 0.0=0",
            "waits on an atomic is not modelled",
        ),
        (
            "frag",
            COLOUR,
            "colour = vec4(subgroupAdd(1.0));",
            "",
            "a subgroup in a draw is not modelled",
        ),
        (
            "geom",
            "layout(points) in; layout(points, max_vertices = 1) out;",
            "",
            "",
            "a geometry shader is not modelled",
        ),
    ];

    for (stage, declarations, body, flags, reason) in cases {
        interpret(&shader(stage, declarations, body), flags)
            .exits(7)
            .says("cannot tell")
            .says(reason);
    }
}

#[test]
fn an_expectation_fails_only_if_no_driver_could_meet_it() {
    let sandbox = Sandbox::new();
    let with = |expectation: &str| {
        let script = "#!amber\nSHADER compute third GLSL\n#version 450
            layout(binding = 0) buffer Data { float f; };\nvoid main() { f /= 3.0; }\nEND
            BUFFER data DATA_TYPE float DATA 1.0 END
            PIPELINE compute p\nATTACH third\nBIND BUFFER data AS storage DESCRIPTOR_SET 0 BINDING 0\nEND
            RUN p 1 1 1\nEXPECT data IDX 0 ";
        sandbox.write("case.amber", format!("{script}{expectation}\n"));
        sandbox.run(&["run", "case.amber"])
    };

    with("EQ 0.33333334").succeeds().prints("data[0]=0.3333");
    with("EQ 0.3333333").succeeds();
    with("GT 0.33333334").succeeds();
    with("EQ 0.3334").exits(5).says("expectation failed at line 13");
    with("LT 0.3333").exits(5);
}

#[test]
fn a_float_that_does_not_fit_and_a_short_file_are_named() {
    let sandbox = shader("comp", "layout(binding = 0) buffer Data { float x, y; };", "x = y;");
    sandbox.write("short.bin", [0; 4]);

    interpret(&sandbox, "--data 0.0=1e40").exits(1).says("too large for a float of 32 bits");
    interpret(&sandbox, "--data 0.0=@short.bin").exits(6).says("has 4 bytes, and the block 8");
}

#[test]
fn a_computed_zero_may_have_either_sign() {
    let block = "layout(binding = 0) buffer Data { float x; uint sign; };";
    let sandbox = shader("comp", block, "if (floatBitsToUint(0.0 - x) == 0) sign = 1;");

    interpret(&sandbox, "--data 0.0=0").exits(7).says("depends on rounding");
    interpret(&sandbox, "--data 0.0=1").succeeds();
}

/// Writes `s.amber`. The pipeline has the buffer `out` at binding 0.
pub fn compute_script(glsl: &str, resources: &str, bindings: &str, rest: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let script = format!(
        "#!amber\nSHADER compute main GLSL TARGET_ENV spv1.3\n#version 450\n{glsl}\nEND
        BUFFER out DATA_TYPE float SIZE 4 FILL 7\n{resources}
        PIPELINE compute only\nATTACH main
        BIND BUFFER out AS storage DESCRIPTOR_SET 0 BINDING 0\n{bindings}\nEND\n{rest}\n"
    );
    sandbox.write("s.amber", script);

    sandbox
}

#[test]
fn a_border_replaces_only_the_channels_that_the_format_has() {
    for (border, expected) in [("opaque_white", "1 0 0 1"), ("transparent_black", "0 0 0 1")] {
        let sandbox = compute_script(
            "layout(binding = 0) buffer Out { vec4 o; }; layout(binding = 1) uniform sampler2D t;
            void main() { o = textureLod(t, vec2(2.3), 0); }",
            &format!(
                "IMAGE red FORMAT R32_SFLOAT DIM_2D WIDTH 2 HEIGHT 2 FILL 0.5
                SAMPLER s ADDRESS_MODE_U clamp_to_border BORDER_COLOR float_{border}"
            ),
            "BIND BUFFER red AS combined_image_sampler SAMPLER s DESCRIPTOR_SET 0 BINDING 1",
            &format!("RUN only 1 1 1\nEXPECT out IDX 0 EQ {expected}"),
        );

        sandbox.run(&["run", "s.amber"]).succeeds();
    }
}

#[test]
fn an_expectation_near_an_edge_can_be_met_but_never_fails() {
    let expecting = |red: u32| {
        let sandbox = Sandbox::new();
        let script = format!(
            "#!amber\nSHADER vertex corners PASSTHROUGH
            SHADER fragment paint GLSL\n#version 450\n{COLOUR}
            void main() {{ colour = vec4(1); }}\nEND
            BUFFER places DATA_TYPE vec2<float> DATA -1 -1 1.001 -1 -1 1.001 END
            BUFFER picture FORMAT R8G8B8A8_UNORM
            PIPELINE graphics only\nATTACH corners\nATTACH paint\nFRAMEBUFFER_SIZE 1 1
            VERTEX_DATA places LOCATION 0\nBIND BUFFER picture AS color LOCATION 0\nEND
            CLEAR only\nRUN only DRAW_ARRAY AS TRIANGLE_LIST
            EXPECT picture IDX 0 0 SIZE 1 1 EQ_RGB {red} {red} {red}\n"
        );
        sandbox.write("s.amber", script);
        sandbox.run(&["run", "s.amber"])
    };

    expecting(255).succeeds();
    expecting(0).exits(7);
}
