//! VkRunner scripts and VkScript, on real drivers.

use crate::support::{PROGRAM, Run, Running, Sandbox};

/// Two texts of one stage, each layout, and push constants that change between two dispatches.
const COMPUTE: &str = "\
[compute shader]
#version 450
layout(push_constant, std140) uniform Push { float factors[2]; };
layout(set = 1, binding = 2, row_major) uniform Input { mat2 turn; };
layout(binding = 0) buffer Output { vec2 sums[2]; };
float twice(float x);
void main() { sums[int(factors[1])] = turn[0] * twice(factors[0]); }

[compute shader]
#version 450
float twice(float x) { return 2 * x; }

[test]
ssbo 0 16
ubo layout row_major
ubo 1:2 subdata mat2 0  1 2 \\
                        3 4
push layout std140
push float 0  1 0
compute 1 1 1
push float 0  10 1
compute 1 1 1
probe ssbo vec2 0 0 == 2 4
tolerance 1% 10% 0% 0%
probe ssbo vec2 0 8 ~= 20.1 43
";

/// A strip that restarts, a depth test and blending.
const DRAW: &str = "\
[require]
fbsize 8 8
depthstencil D16_UNORM

[vertex shader]
#version 450
layout(location = 0) in vec3 position;
layout(location = 1) in vec4 tint;
layout(location = 0) out vec4 color;
void main() { gl_Position = vec4(position, 1); color = tint; }

[fragment shader]
#version 450
layout(location = 0) in vec4 color;
layout(location = 0) out vec4 result;
void main() { result = color; }

[vertex data]
0/float/vec3  1/R8G8B8A8_UNORM
-1 -1 0.25  255 0 0 0
-1  1 0.25  255 0 0 0
 0 -1 0.25  255 0 0 0
 0  1 0.25  255 0 0 0
-1 -1 0.75  0 255 0 0
-1  3 0.75  0 255 0 0
 3 -1 0.75  0 255 0 0

[indices]
0 1 2 3 65535 4 5 6

[test]
clear color 0 0 1 1
clear
primitiveRestartEnable true
depthTestEnable true
depthWriteEnable true
blendEnable 1
srcColorBlendFactor VK_BLEND_FACTOR_ONE
dstColorBlendFactor VK_BLEND_FACTOR_ONE
draw arrays indexed TRIANGLE_STRIP 0 8
probe rect rgb (0, 0, 4, 8) (1, 0, 1)
relative probe rect rgba (0.5, 0, 0.5, 1) (0, 1, 1, 0)
";

/// Holds for VkRunner, whose first corner is the top left, and not for Amber.
const CORNERS: &str = "\
[require]
vertexPipelineStoresAndAtomics

[vertex shader]
#version 450
layout(location = 0) in vec4 position;
layout(binding = 0) buffer Corners { vec2 corners[4]; };
void main() { gl_Position = position; corners[gl_VertexIndex] = position.xy; }

[test]
ssbo 0 32
draw rect ortho 0 0 125 250
probe ssbo vec2 0 0 == -1 -1  0 -1  -1 1  0 1
";

fn on_lavapipe(sandbox: &Sandbox, args: &[&str]) -> Run {
    let mut command = sandbox.command(PROGRAM);
    let manifest = format!("/usr/share/vulkan/icd.d/lvp_icd.{}.json", std::env::consts::ARCH);
    command
        .env("VK_ICD_FILENAMES", manifest)
        .env("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation");

    let run = Running::start(command.args(args)).finish();
    assert!(!run.stdout.contains("Validation Error"), "{}", run.stdout);
    run
}

fn run(name: &str, script: &str) -> Run {
    let sandbox = Sandbox::new();
    sandbox.write(name, script);
    on_lavapipe(&sandbox, &["vulkan", name])
}

#[test]
fn a_compute_script_passes_until_its_probe_is_falsified() {
    run("a.shader_test", COMPUTE).succeeds();

    let falsified = COMPUTE.replace("20.1 43", "21 43");
    run("a.shader_test", &falsified)
        .exits(5)
        .says("ssbo_0_0 at byte 8: expected 21.0 within 1.0%, got 20.0");
}

#[test]
fn a_draw_passes_until_its_state_is_changed() {
    run("a.vk_shader_test", DRAW).succeeds();

    let changed = DRAW.replace("depthTestEnable true", "depthTestEnable false");
    run("a.vk_shader_test", &changed)
        .exits(5)
        .says("at pixel (0, 0): expected (1, 0, 1), got (1, 1, 1)");
}

#[test]
fn the_extension_chooses_the_dialect() {
    run("a.shader_test", CORNERS).succeeds();
    run("a.amber", CORNERS).exits(5).says("at byte 4: expected -1.0, got 1.0");
}

#[test]
fn a_script_may_be_saved_on_windows() {
    for script in [COMPUTE, DRAW] {
        let saved = script.trim_end().replace('\n', "\r\n").replace("  ", "\t");
        run("a.shader_test", &format!("\u{feff}{saved}")).succeeds();
    }
}

#[test]
fn a_clear_needs_no_shader() {
    let script = "[test]\nclear color 0 1 0 1\nclear\nprobe all rgb 0 1 0\n";
    run("a.shader_test", script).succeeds();
}

#[test]
fn a_malformed_script_gets_its_line() {
    let script = COMPUTE.replace("ssbo 0 16", "ssbo 0 sixteen");
    run("a.shader_test", &script)
        .exits(1)
        .says("line 14: expected subdata or a size, found 'sixteen'");
}

#[test]
fn a_script_means_the_same_once_it_is_written_in_any_format() {
    let sandbox = Sandbox::new();
    sandbox.write("compute.shader_test", COMPUTE);
    sandbox.write("corners.shader_test", CORNERS);
    sandbox.write("draw.shader_test", DRAW);
    let passes = format!("'{PROGRAM}' vulkan {{}} && test -s {{}}");

    let conversions = [
        ("compute.shader_test", "compute.vkscript"),
        ("compute.vkscript", "compute.vk_shader_test"),
        ("corners.shader_test", "corners.vkscript"),
        ("draw.shader_test", "draw.vk_shader_test"),
    ];
    for (input, output) in conversions {
        let args = [
            input,
            "--test",
            &passes,
            "--passes",
            "remove-instruction",
            "--step-limit",
            "1",
            "-o",
            output,
        ];
        on_lavapipe(&sandbox, &args).succeeds();

        assert!(sandbox.text(output).contains("\nprobe "), "{output} has no probe");
        on_lavapipe(&sandbox, &["vulkan", output]).succeeds();
    }
}
