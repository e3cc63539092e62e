//! Amber scripts, on a real driver.

use crate::support::{Run, Sandbox};
use crate::vulkan::{Driver, under_layer};

/// A struct, a data file, push constants, an array of buffers and two specialisations of one shader.
const COMPUTE: &str = "\
#!amber
DEVICE_FEATURE shaderStorageBufferArrayDynamicIndexing

SHADER compute add GLSL
#version 450
layout(constant_id = 4) const float factor = 0;
layout(push_constant) uniform Push { uint which; };
layout(binding = 0) uniform Input { vec3 step; int sign; };
layout(binding = 1) buffer Output { vec3 sum; } outputs[2];
void main() { outputs[which].sum += step * factor * sign; }
END

STRUCT Input
  vec3<float> step
  int32 sign
END

BUFFER input DATA_TYPE Input STD140 DATA 1 2 3 -1 END
BUFFER first DATA_TYPE vec3<float> SIZE 1 FILE TEXT start.txt
BUFFER second DATA_TYPE vec3<float> SIZE 1 FILL 0.5
BUFFER zero DATA_TYPE uint32 DATA 0 END
BUFFER one DATA_TYPE uint32 DATA 1 END

PIPELINE compute twice
  ATTACH add SPECIALIZE 4 AS float 2
  BIND BUFFER input AS uniform DESCRIPTOR_SET 0 BINDING 0
  BIND BUFFER_ARRAY first second AS storage DESCRIPTOR_SET 0 BINDING 1
  BIND BUFFER zero AS push_constant
END

DERIVE_PIPELINE elsewhere FROM twice
  BIND BUFFER one AS push_constant
END

REPEAT 3
  RUN twice 1 1 1
END
RUN elsewhere 1 1 1
EXPECT first IDX 0 EQ 94 188 282
EXPECT second IDX 0 TOLERANCE 0.1 EQ -1.45 -3.5 -5.5
EXPECT input IDX 0 EQ 1 2 3 -1
";

/// A depth test in one pass, whose picture a second pass samples with a shader in HLSL.
const DRAW: &str = "\
#!amber
VIRTUAL_FILE \"lib/tint.hlsl\"
float4 tint(float4 color) { return color.bgra; }
END

SHADER vertex corners PASSTHROUGH

SHADER fragment red GLSL
#version 450
layout(location = 0) out vec4 color;
void main() { color = vec4(1, 0, 0, 1); }
END

SHADER fragment swap HLSL
#include \"lib/tint.hlsl\"
[[vk::binding(0)]] Texture2D picture;
float4 main(float4 at : SV_Position) : SV_Target { return tint(picture.Load(int3(at.xy, 0))); }
END

BUFFER positions DATA_TYPE vec3<float> SIZE 4 FILE TEXT positions.txt
BUFFER indices DATA_TYPE uint16 DATA 0 1 2 2 1 3 END
BUFFER picture FORMAT R8G8B8A8_UNORM
BUFFER depth FORMAT D16_UNORM
BUFFER framebuffer FORMAT B8G8R8A8_UNORM

PIPELINE graphics first
  ATTACH corners
  ATTACH red
  VERTEX_DATA positions LOCATION 0
  INDEX_DATA indices
  DEPTH
    TEST on
    COMPARE_OP less
  END
  BIND BUFFER picture AS color LOCATION 0
  BIND BUFFER depth AS depth_stencil
  FRAMEBUFFER_SIZE 8 8
END

PIPELINE graphics second
  ATTACH corners
  ATTACH swap
  BIND BUFFER picture AS sampled_image DESCRIPTOR_SET 0 BINDING 0
  FRAMEBUFFER_SIZE 8 8
END

CLEAR_COLOR first 0 255 0 255
CLEAR_DEPTH first 0.5
CLEAR first
RUN first DRAW_ARRAY AS TRIANGLE_LIST INDEXED
CLEAR second
RUN second DRAW_RECT POS 0 0 SIZE 8 4
EXPECT framebuffer IDX 0 0 SIZE 4 4 EQ_RGBA 0 0 255 255
EXPECT framebuffer IDX 4 0 SIZE 4 4 EQ_RGB 0 255 0
EXPECT framebuffer IDX 0 4 SIZE 8 4 EQ_RGBA 0 0 0 0
";

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("start.txt", "100 200 300\n");
    sandbox.write("positions.txt", "-1 -1 0\n1 -1 1\n-1 1 0\n1 1 1\n");
    sandbox
}

#[track_caller]
fn run(sandbox: &Sandbox, script: &str) -> Run {
    sandbox.write("test.amber", script);
    under_layer(Driver::Lavapipe, sandbox, &["test.amber"])
}

fn line_of(script: &str, text: &str) -> usize {
    script.lines().position(|line| line.contains(text)).unwrap() + 1
}

#[test]
fn a_script_passes_until_an_expectation_is_falsified() {
    let sandbox = sandbox();
    for (script, right, wrong) in [(COMPUTE, "188", "189"), (DRAW, "RGB 0 255", "RGB 0 250")] {
        run(&sandbox, script).succeeds();

        let line = line_of(script, right);
        run(&sandbox, &script.replace(right, wrong)).exits(5).says(&format!("line {line}"));
    }
}

#[test]
fn a_written_script_needs_no_other_file_and_does_the_same() {
    for script in [COMPUTE, DRAW] {
        let sandbox = sandbox();
        sandbox.write("test.amber", script);

        // The first run is of the whole case.
        let seen = sandbox.path("seen.amber");
        sandbox.script("test.sh", &format!("[ -e {0} ] || cp \"$1\" {0}", seen.display()));
        sandbox
            .run(&["test.amber", "--test", "./test.sh", "--step-limit", "1", "-o", "out.amber"])
            .succeeds();
        let written = sandbox.text("seen.amber");
        assert!(!written.contains("GLSL\n") && !written.contains("FILE"), "{written}");
        assert!(written.contains("\nEXPECT "), "{written}");

        run(&Sandbox::new(), &written).succeeds();
    }
}

#[test]
fn a_shader_that_does_not_compile_is_reported_at_its_line() {
    let sandbox = sandbox();
    sandbox.write("test.amber", COMPUTE.replace("* sign;", "* sine;"));

    let line = line_of(COMPUTE, "* sign;");
    let message = format!("test.amber: line {line}: 'sine' : undeclared identifier");
    sandbox.run(&["vulkan", "test.amber"]).exits(1).says(&message);
}

#[test]
fn a_data_file_outside_the_folder_is_refused() {
    let sandbox = sandbox();
    sandbox.write("below/test.amber", COMPUTE.replace("start.txt", "../start.txt"));

    sandbox.run(&["vulkan", "below/test.amber"]).exits(1).says("outside the script's folder");
}
