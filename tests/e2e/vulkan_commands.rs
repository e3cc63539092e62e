//! `spv-reduce vulkan` on scripts: their commands, their resources and their expectations.

use crate::support::{Run, Sandbox};
use crate::vulkan::{Driver, read_picture, run, under_layer};

const DOUBLING: &str = "SHADER compute twice GLSL
#version 450
layout(binding = 0) buffer Data { uint value; };
void main() { value *= 2; }
END
BUFFER data DATA_TYPE uint32 DATA 1 END
PIPELINE compute doubling
  ATTACH twice
  BIND BUFFER data AS storage DESCRIPTOR_SET 0 BINDING 0
END
";

/// The shaders `corners` and `green`.
const GREEN: &str = "SHADER vertex corners PASSTHROUGH
SHADER fragment green GLSL
#version 450
layout(location = 0) out vec4 colour;
void main() { colour = vec4(0, 1, 0, 1); }
END
";

/// The script is `#!amber` and these parts.
fn script_on(driver: Driver, sandbox: &Sandbox, parts: &[&str], flags: &[&str]) -> Run {
    sandbox.write("case.amber", format!("#!amber\n{}\n", parts.concat()));
    under_layer(driver, sandbox, &[&["case.amber"], flags].concat())
}

#[track_caller]
fn holds(parts: &[&str]) {
    script_on(Driver::Lavapipe, &Sandbox::new(), parts, &[]).succeeds();
}

#[test]
fn each_failed_expectation_gets_one_line_however_often_it_is_repeated() {
    let commands = "REPEAT 3
        RUN doubling 1 1 1
        EXPECT data IDX 0 EQ 2
        END
        EXPECT data IDX 0 EQ 8
        EXPECT data IDX 0 LT 8";
    let run = script_on(Driver::Lavapipe, &Sandbox::new(), &[DOUBLING, commands], &[]).exits(5);
    let errors = run.stderr.lines().filter_map(|line| line.strip_prefix("error: "));
    let starts: Vec<_> = errors.filter_map(|line| line.split(':').next()).collect();
    assert_eq!(starts, ["expectation failed at line 14", "expectation failed at line 17"]);
}

#[test]
fn a_command_that_never_ends_is_a_hang() {
    let sandbox = Sandbox::new();
    let commands = "REPEAT 4000000\nRUN doubling 65535 65535 1\nEND\n";
    sandbox.write("case.amber", ["#!amber\n", DOUBLING, commands].concat());
    run(&sandbox, &["vulkan", "case.amber", "--timeout", "3s"]).exits(4).says("error: hang in ");
}

#[test]
fn a_device_that_only_compiles_builds_a_script_but_judges_no_expectation() {
    let (sandbox, command) = (Sandbox::new(), "RUN doubling 1 1 1\n");
    script_on(Driver::Radv, &sandbox, &[DOUBLING, command], &[])
        .succeeds()
        .says("no memory to run");
    let parts = [DOUBLING, command, "EXPECT data IDX 0 EQ 2"];
    script_on(Driver::Radv, &sandbox, &parts, &[]).exits(3).says("no memory to run");
}

#[test]
fn contents_last_from_an_attachment_to_a_buffer_to_a_texture() {
    let rest = "SHADER compute swap GLSL
        #version 450
        layout(binding = 0) buffer Pixels { uint pixels[]; };
        void main() { pixels[1] = pixels[0] >> 8; }
        END
        SHADER fragment mirror GLSL
        #version 450
        layout(binding = 0) uniform sampler2D before;
        layout(location = 0) out vec4 colour;
        void main() { colour = texelFetch(before, ivec2(1 - int(gl_FragCoord.x), 0), 0); }
        END
        BUFFER frame FORMAT R8G8B8A8_UNORM
        SAMPLER nearest
        PIPELINE graphics fill
          ATTACH corners
          ATTACH green
          FRAMEBUFFER_SIZE 2 1
          BIND BUFFER frame AS color LOCATION 0
        END
        PIPELINE compute edit
          ATTACH swap
          BIND BUFFER frame AS storage DESCRIPTOR_SET 0 BINDING 0
        END
        PIPELINE graphics flip
          ATTACH corners
          ATTACH mirror
          FRAMEBUFFER_SIZE 2 1
          BIND BUFFER frame AS color LOCATION 0
          BIND BUFFER frame AS combined_image_sampler SAMPLER nearest DESCRIPTOR_SET 0 BINDING 0
        END
        BUFFER copy FORMAT R8G8B8A8_UNORM
        RUN fill DRAW_GRID POS 0 0 SIZE 2 1 CELLS 2 3
        RUN edit 1 1 1
        COPY frame TO copy
        RUN flip DRAW_RECT POS 0 0 SIZE 2 1
        EXPECT copy IDX 1 0 SIZE 1 1 EQ_RGBA 255 0 255 0";
    let sandbox = Sandbox::new();
    script_on(Driver::Lavapipe, &sandbox, &[GREEN, rest], &["--picture", "out.png"]).succeeds();
    assert_eq!(read_picture(&sandbox, "out.png"), (2, 1, vec![255, 0, 255, 0, 0, 255, 0, 255]));
}

#[test]
fn mip_levels_are_drawn_to_and_samples_are_resolved() {
    let rest = "SHADER fragment fetch GLSL
        #version 450
        layout(binding = 0) uniform sampler2D levels;
        layout(location = 0) out vec4 colour;
        void main() { colour = texelFetch(levels, ivec2(0), int(gl_FragCoord.x)); }
        END
        BUFFER levels FORMAT R8G8B8A8_UNORM MIP_LEVELS 2
        IMAGE samples FORMAT R8G8B8A8_UNORM DIM_2D WIDTH 2 HEIGHT 2 SAMPLES 4
        IMAGE resolved FORMAT R8G8B8A8_UNORM DIM_2D WIDTH 2 HEIGHT 2
        SAMPLER nearest
        PIPELINE graphics large
          ATTACH corners
          ATTACH green
          FRAMEBUFFER_SIZE 4 4
          BIND BUFFER levels AS color LOCATION 0
        END
        PIPELINE graphics small
          ATTACH corners
          ATTACH green
          FRAMEBUFFER_SIZE 2 2
          BIND BUFFER levels AS color LOCATION 0 BASE_MIP_LEVEL 1
        END
        PIPELINE graphics show
          ATTACH corners
          ATTACH fetch
          FRAMEBUFFER_SIZE 2 2
          BIND BUFFER samples AS color LOCATION 0
          BIND BUFFER resolved AS resolve
          BIND BUFFER levels AS combined_image_sampler SAMPLER nearest DESCRIPTOR_SET 0 BINDING 0
        END
        CLEAR_COLOR large 255 0 0 255
        CLEAR large
        RUN small DRAW_RECT POS 0 0 SIZE 2 2
        RUN show DRAW_RECT POS 0 0 SIZE 2 2
        EXPECT resolved IDX 0 0 SIZE 1 2 EQ_RGBA 255 0 0 255
        EXPECT resolved IDX 1 0 SIZE 1 2 EQ_RGBA 0 255 0 255";
    holds(&[GREEN, rest]);
}

#[test]
fn depth_and_stencil_survive_the_way_through_the_host() {
    for format in ["D24_UNORM_S8_UINT", "D32_SFLOAT_S8_UINT"] {
        let rest = "BUFFER frame FORMAT R8G8B8A8_UNORM
            BUFFER first FORMAT $
            BUFFER second FORMAT $
            PIPELINE graphics clearing
              ATTACH corners
              ATTACH green
              FRAMEBUFFER_SIZE 3 1
              BIND BUFFER frame AS color LOCATION 0
              BIND BUFFER first AS depth_stencil
            END
            PIPELINE graphics testing
              ATTACH corners
              ATTACH green
              FRAMEBUFFER_SIZE 3 1
              VIEWPORT 0 0 SIZE 3 1 MIN_DEPTH 0.5 MAX_DEPTH 1
              DEPTH
                TEST on
                COMPARE_OP less
              END
              STENCIL front_and_back
                TEST on
                COMPARE_OP equal
                COMPARE_MASK 255
                REFERENCE 77
              END
              BIND BUFFER frame AS color LOCATION 0
              BIND BUFFER second AS depth_stencil
            END
            ";
        let round = |depth, stencil, green| {
            format!(
                "CLEAR_DEPTH clearing {depth}\nCLEAR_STENCIL clearing {stencil}\nCLEAR clearing
                COPY first TO second\nRUN testing DRAW_RECT POS 0 0 SIZE 3 1
                EXPECT frame IDX 0 0 SIZE 3 1 EQ_RGB 0 {green} 0\n"
            )
        };
        let rounds = [round(0.51, 77, 255), round(0.49, 77, 0), round(0.51, 78, 0)].concat();
        holds(&[GREEN, &rest.replace('$', format), &rounds]);
    }
}

#[test]
fn arrays_dynamic_offsets_texel_buffers_and_push_constants_are_bound() {
    holds(&["SHADER compute gather GLSL
        #version 450
        layout(binding = 0) buffer Result { uint result[4]; };
        layout(binding = 1) buffer Part { uint value; } parts[2];
        layout(set = 2, binding = 0) uniform usamplerBuffer texels;
        layout(push_constant) uniform Push { uint pushed; };
        void main() { result = uint[](parts[0].value, parts[1].value, texelFetch(texels, 3).x, pushed); }
        END
        BUFFER result DATA_TYPE uint32 SIZE 4 FILL 0
        BUFFER low DATA_TYPE uint32 SIZE 256 SERIES_FROM 0 INC_BY 1
        BUFFER high DATA_TYPE uint32 SIZE 256 SERIES_FROM 1000 INC_BY 1
        BUFFER pushed DATA_TYPE uint32 DATA 42 END
        PIPELINE compute gathering
          ATTACH gather
          BIND BUFFER result AS storage DESCRIPTOR_SET 0 BINDING 0
          BIND BUFFER_ARRAY low high AS storage_dynamic DESCRIPTOR_SET 0 BINDING 1 OFFSET 256 512
          BIND BUFFER high AS uniform_texel_buffer DESCRIPTOR_SET 2 BINDING 0
          BIND BUFFER pushed AS push_constant
        END
        RUN gathering 1 1 1
        EXPECT result IDX 0 EQ 64 1128 1003 42"]);
}

#[test]
fn indexed_instances_pass_through_tessellation_and_geometry() {
    let rest = "DEVICE_FEATURE tessellationShader
        DEVICE_FEATURE geometryShader
        SHADER vertex place GLSL
        #version 450
        layout(location = 0) in vec2 corner;
        layout(location = 1) in float shift;
        void main() { gl_Position = vec4(corner.x + shift, corner.y, 0, 1); }
        END
        SHADER tessellation_control control GLSL
        #version 450
        layout(vertices = 3) out;
        void main() {
            gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
            gl_TessLevelOuter = float[](1, 1, 1, 1); gl_TessLevelInner = float[](1, 1);
        }
        END
        SHADER tessellation_evaluation evaluation GLSL
        #version 450
        layout(triangles) in;
        void main() {
            gl_Position = mat3x4(gl_in[0].gl_Position, gl_in[1].gl_Position, gl_in[2].gl_Position) * gl_TessCoord;
        }
        END
        SHADER geometry mirror GLSL
        #version 450
        layout(triangles) in;
        layout(triangle_strip, max_vertices = 3) out;
        void main() {
            for (int i = 0; i < 3; i++) { gl_Position = gl_in[i].gl_Position * vec4(-1, 1, 1, 1); EmitVertex(); }
        }
        END
        BUFFER points DATA_TYPE vec2<float> DATA 9 9  9 9  -1 -1  -0.5 -1  -0.75 1 END
        BUFFER shifts DATA_TYPE float DATA 0.5 0 1 END
        BUFFER indices DATA_TYPE uint16 DATA 3 1 2 0 END
        BUFFER frame FORMAT R8G8B8A8_UNORM
        PIPELINE graphics drawing
          ATTACH place
          ATTACH control
          ATTACH evaluation
          ATTACH mirror
          ATTACH green
          VERTEX_DATA points LOCATION 0
          VERTEX_DATA shifts LOCATION 1 RATE instance
          INDEX_DATA indices
          FRAMEBUFFER_SIZE 4 1
          BIND BUFFER frame AS color LOCATION 0
        END
        RUN drawing DRAW_ARRAY AS PATCH_LIST INDEXED START_IDX 1 COUNT 3 START_INSTANCE 1 INSTANCE_COUNT 2";
    let sandbox = Sandbox::new();
    script_on(Driver::Lavapipe, &sandbox, &[GREEN, rest], &["--picture", "out.png"]).succeeds();
    assert_eq!(read_picture(&sandbox, "out.png").2, [0, 0, 0, 0, 0, 255, 0, 255].repeat(2));
}

#[test]
fn a_format_or_a_size_that_the_device_lacks_is_refused() {
    let sandbox = Sandbox::new();
    let refusals = [
        ("FORMAT R64G64B64_SFLOAT", "lacks VK_FORMAT_R64G64B64_SFLOAT for attachments"),
        ("FORMAT R8G8B8A8_UNORM MIP_LEVELS 9", "mip level"),
    ];
    for (buffer, reason) in refusals {
        let rest = format!(
            "BUFFER frame {buffer}
            PIPELINE graphics fill
              ATTACH corners
              ATTACH green
              FRAMEBUFFER_SIZE 4 4
              BIND BUFFER frame AS color LOCATION 0
            END
            RUN fill DRAW_RECT POS 0 0 SIZE 4 4"
        );
        script_on(Driver::Lavapipe, &sandbox, &[GREEN, &rest], &[]).exits(3).says(reason);
    }
}

#[test]
fn a_pipeline_that_no_command_runs_is_built_unless_it_is_unfit() {
    let rest = "SHADER vertex tinted GLSL
        #version 450
        layout(location = 3) in ivec2 cell;
        layout(binding = 0) uniform Scale { float scale; };
        void main() { gl_Position = vec4(cell, 0, scale); }
        END
        BUFFER scale DATA_TYPE float DATA 1 END
        PIPELINE graphics unbound
          ATTACH tinted
          ATTACH green
        END
        DERIVE_PIPELINE bound FROM unbound
          BIND BUFFER scale AS uniform DESCRIPTOR_SET 0 BINDING 0
        END
        ";
    let sandbox = Sandbox::new();
    script_on(Driver::Radv, &sandbox, &[GREEN, rest], &[])
        .succeeds()
        .says("not built, since no command runs it: unbound: nothing is bound")
        .never_says(": bound:");

    let parts = ["#!amber\n", GREEN, rest, "RUN unbound DRAW_RECT POS 0 0 SIZE 1 1"];
    sandbox.write("case.amber", parts.concat());
    run(&sandbox, &["vulkan", "case.amber"]).exits(3).says("unbound: nothing is bound");
}

#[test]
fn a_sampler_that_vulkan_forbids_is_refused() {
    let script = |modes: &str| {
        format!(
            "#!amber
            SHADER compute idle GLSL
            #version 450
            void main() {{}}
            END
            SAMPLER texels UNNORMALIZED_COORDS {modes}
            PIPELINE compute sampling
              ATTACH idle
              BIND SAMPLER texels DESCRIPTOR_SET 0 BINDING 0
            END
            RUN sampling 1 1 1"
        )
    };
    let sandbox = Sandbox::new();
    sandbox.write("wraps.amber", script("ADDRESS_MODE_U repeat"));
    run(&sandbox, &["vulkan", "wraps.amber"]).exits(3).says("settings that do not go together");
    sandbox
        .write("clamps.amber", script("ADDRESS_MODE_U clamp_to_edge ADDRESS_MODE_V clamp_to_edge"));
    under_layer(Driver::Lavapipe, &sandbox, &["clamps.amber"]).succeeds();
}

#[test]
fn flags_for_modules_are_not_ignored_with_a_script() {
    let sandbox = Sandbox::new();
    sandbox.write("case.amber", ["#!amber\n", DOUBLING].concat());
    run(&sandbox, &["vulkan", "case.amber", "--spec", "1=1"]).exits(1).says("for modules");
    run(&sandbox, &["vulkan", "case.amber", "--partner", "in.spv"]).exits(1).says("for modules");
    run(&sandbox, &["vulkan", "case.amber", "--picture", "a.png"])
        .exits(1)
        .says("nothing was drawn");
}
