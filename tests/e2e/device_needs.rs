//! The device is opened with what a case needs and no more, and a case that it cannot take is refused.

use crate::support::{Run, Sandbox};
use crate::vulkan::{Driver, on, under_layer};

fn vulkan(sandbox: &Sandbox, args: &[&str]) -> Run {
    on(Driver::NewLavapipe, sandbox, &[&["vulkan"], args].concat(), "")
}

#[track_caller]
fn validated(sandbox: &Sandbox, args: &[&str]) -> Run {
    under_layer(Driver::NewLavapipe, sandbox, args)
}

/// The extensions and then the features.
#[track_caller]
fn enabled(sandbox: &Sandbox, file: &str) -> Vec<String> {
    let output = vulkan(sandbox, &[file, "--describe"]).succeeds().stdout;
    let description: serde_json::Value = serde_json::from_str(&output).unwrap();

    let lists = ["extensions", "features"].map(|key| description[key].as_array().unwrap());
    lists.into_iter().flatten().map(|name| name.as_str().unwrap().to_owned()).collect()
}

#[track_caller]
fn assert_enables(sandbox: &Sandbox, file: &str, names: &[&str]) {
    assert_eq!(enabled(sandbox, file), names);
    validated(sandbox, &[file]).succeeds();
}

#[track_caller]
fn assert_refused(sandbox: &Sandbox, args: &[&str], cause: &str) {
    vulkan(sandbox, args).exits(3).says(cause);
}

/// A sandbox with `shader.spv`.
fn shader(stage: &str, extensions: &[&str], body: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let enable = |name| format!("#extension GL_{name} : require\n");
    let source = format!("shader.{stage}");
    let preamble: String = extensions.iter().map(enable).collect();

    sandbox.write(&source, format!("#version 460\n{preamble}{body}"));
    let flags = ["-V", "--target-env", "vulkan1.2", &source, "-o", "shader.spv"];
    sandbox.tool("glslangValidator", &flags).succeeds();
    sandbox
}

#[track_caller]
fn assert_shader_enables(stage: &str, extensions: &[&str], body: &str, names: &[&str]) {
    assert_enables(&shader(stage, extensions, body), "shader.spv", names);
}

#[test]
fn a_plain_module_enables_nothing() {
    assert_enables(&Sandbox::new(), "in.spv", &[]);
}

#[test]
fn only_a_writable_buffer_needs_the_stores_of_its_stage() {
    let body = |access| {
        format!(
            "layout(binding = 0) {access} buffer Data {{ vec4 data; }};
             layout(location = 0) out vec4 colour;
             void main() {{ colour = data; }}"
        )
    };

    assert_shader_enables("frag", &[], &body("readonly"), &[]);
    assert_shader_enables("frag", &[], &body(""), &["fragmentStoresAndAtomics"]);
    assert_shader_enables("vert", &[], &body(""), &["vertexPipelineStoresAndAtomics"]);
}

#[test]
fn a_block_gets_the_loosest_layout_that_it_needs() {
    let blocks: [(&str, &[&str]); 6] = [
        ("std140) uniform Data { float x[2]; vec3 v; float after; mat3 m; }", &[]),
        ("scalar) buffer Data { float x[1]; vec2 v; }", &[]),
        ("std430) uniform Data { float x[2]; }", &["uniformBufferStandardLayout"]),
        ("scalar) buffer Data { float x[2]; vec3 v; }", &["scalarBlockLayout"]),
        ("scalar) buffer Data { float x[4]; vec3 v[2]; }", &["scalarBlockLayout"]),
        ("scalar) buffer Data { float x[4]; mat3 m; }", &["scalarBlockLayout"]),
    ];

    for (block, names) in blocks {
        let body = format!(
            "layout(binding = 0, {block};
             layout(binding = 1) buffer Result {{ float result; }};
             void main() {{ result = x[0]; }}"
        );
        assert_shader_enables("comp", &["EXT_scalar_block_layout"], &body, names);
    }
}

#[test]
fn an_atomic_needs_the_feature_for_its_memory_and_type() {
    assert_shader_enables(
        "comp",
        &["ARB_gpu_shader_int64", "EXT_shader_atomic_int64"],
        "shared uint64_t sum; void main() { atomicAdd(sum, 1ul); }",
        &["shaderInt64", "shaderSharedInt64Atomics"],
    );
    assert_shader_enables(
        "comp",
        &["EXT_shader_atomic_float"],
        "layout(binding = 0, r32f) uniform image2D sums;
         void main() { imageAtomicAdd(sums, ivec2(0), 1.0); }",
        &["VK_EXT_shader_atomic_float", "shaderImageFloat32AtomicAdd"],
    );
}

#[test]
fn an_extension_brings_those_that_it_depends_on() {
    assert_shader_enables(
        "comp",
        &["EXT_shader_atomic_float2"],
        "layout(binding = 0) buffer Data { float x; }; void main() { atomicMin(x, 1.0); }",
        &[
            "VK_EXT_shader_atomic_float",
            "VK_EXT_shader_atomic_float2",
            "shaderBufferFloat32AtomicMinMax",
        ],
    );
}

#[test]
fn features_that_no_capability_declares_are_found() {
    assert_shader_enables(
        "comp",
        &[
            "EXT_shader_explicit_arithmetic_types_int16",
            "KHR_shader_subgroup_arithmetic",
            "EXT_shader_subgroup_extended_types_int16",
        ],
        "layout(binding = 0) buffer Data { int16_t x; }; void main() { x = subgroupAdd(x); }",
        &["shaderInt16", "shaderSubgroupExtendedTypes", "storageBuffer16BitAccess"],
    );
    assert_shader_enables(
        "comp",
        &["EXT_null_initializer", "EXT_shader_realtime_clock"],
        "shared uvec2 time = {}; void main() { time += clockRealtime2x32EXT(); }",
        &["VK_KHR_shader_clock", "shaderDeviceClock", "shaderZeroInitializeWorkgroupMemory"],
    );
    assert_shader_enables(
        "comp",
        &[],
        "layout(binding = 0) buffer Data { uint x; } all[2];
         void main() { all[gl_WorkGroupID.x].x = 1; }",
        &["shaderStorageBufferArrayDynamicIndexing"],
    );
}

#[test]
fn buffer_references_can_be_run() {
    let sandbox = shader(
        "comp",
        &["EXT_buffer_reference"],
        "layout(buffer_reference) buffer Cell { uint value; };
         layout(push_constant) uniform Push { Cell cell; };
         void main() { cell.value = 1; }",
    );

    assert_eq!(enabled(&sandbox, "shader.spv"), ["bufferDeviceAddress"]);
    validated(&sandbox, &["shader.spv", "--run"]).succeeds();
}

#[test]
fn a_mesh_shader_enables_its_stage() {
    assert_shader_enables(
        "mesh",
        &["EXT_mesh_shader"],
        "layout(triangles, max_vertices = 3, max_primitives = 1) out;
         void main() { SetMeshOutputsEXT(0, 0); }",
        &["VK_EXT_mesh_shader", "meshShader"],
    );
}

#[test]
fn limits_hold_after_specialisation() {
    let sandbox = shader(
        "comp",
        &[],
        "layout(local_size_x_id = 0) in;
         layout(constant_id = 1) const int LENGTH = 4;
         shared float cells[LENGTH];
         void main() { cells[gl_LocalInvocationIndex] = 1; }",
    );

    validated(&sandbox, &["shader.spv", "--spec", "0=64"]).succeeds();
    let wide = ["shader.spv", "--spec", "0=100000"];
    assert_refused(&sandbox, &wide, "maxComputeWorkGroupSize[0] of 100000");
    let long = ["shader.spv", "--spec", "1=1000000"];
    assert_refused(&sandbox, &long, "maxComputeSharedMemorySize of 4000000");
}

#[test]
fn a_limit_that_is_exceeded_is_named() {
    let shaders = [
        (
            "frag",
            "layout(binding = 0) uniform sampler2D image; layout(location = 0) out vec4 colour;
             void main() { colour = textureGatherOffsets(image, vec2(0),
                 ivec2[](ivec2(0), ivec2(1), ivec2(2), ivec2(3, -200))); }",
            "minTexelGatherOffset of -200",
        ),
        (
            "frag",
            "layout(location = 40) in vec4 far; layout(location = 0) out vec4 colour;
             void main() { colour = far; }",
            "maxFragmentInputComponents of 164",
        ),
        (
            "geom",
            "layout(points) in; layout(points, max_vertices = 256) out;
             layout(location = 0) out vec4 many[8];
             void main() { many[7] = vec4(1); EmitVertex(); }",
            "maxGeometryTotalOutputComponents of 8192",
        ),
        (
            "comp",
            "layout(push_constant) uniform Push { vec4 words[1024]; }; shared vec4 copy;
             void main() { copy = words[1]; }",
            "maxPushConstantsSize of 16384",
        ),
    ];

    for (stage, body, cause) in shaders {
        assert_refused(&shader(stage, &[], body), &["shader.spv"], cause);
    }
}

/// A sandbox with a compute shader `shader.spv` that has these lines before and after its entry point.
fn assembled(declarations: &str, modes: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let assembly = format!(
        r#"OpCapability Shader
           {declarations}
           OpMemoryModel Logical GLSL450
           OpEntryPoint GLCompute %main "main"
           OpExecutionMode %main LocalSize 1 1 1
           {modes}
           %void = OpTypeVoid
           %signature = OpTypeFunction %void
           %main = OpFunction %void None %signature
           %entry = OpLabel
           OpReturn
           OpFunctionEnd"#
    );
    sandbox.assemble("shader.spv", "vulkan1.2", &assembly);
    sandbox
}

#[test]
fn what_the_device_lacks_is_named() {
    let modules = [
        (
            "OpCapability RoundingModeRTZ",
            "OpExecutionMode %main RoundingModeRTZ 64",
            "shaderRoundingModeRTZFloat64",
        ),
        (r#"OpExtension "SPV_AMD_gcn_shader""#, "", "lacks VK_AMD_gcn_shader"),
        (r#"OpExtension "SPV_XYZ_unheard_of""#, "", "no way is known to enable SPV_XYZ_unheard_of"),
    ];

    for (declarations, modes, cause) in modules {
        assert_refused(&assembled(declarations, modes), &["shader.spv"], cause);
    }
}

#[test]
fn the_older_extension_for_addresses_gets_its_own_feature() {
    let sandbox = assembled(
        r#"OpCapability PhysicalStorageBufferAddresses
           OpExtension "SPV_EXT_physical_storage_buffer""#,
        "",
    );

    let run = under_layer(Driver::Radv, &sandbox, &["shader.spv", "--describe"]).succeeds();
    run.prints("VK_EXT_buffer_device_address").prints("bufferDeviceAddressEXT");

    // The layer takes only the core feature for this capability, which excludes the extension.
    on(Driver::Radv, &sandbox, &["vulkan", "shader.spv"], "").succeeds();
}

fn drawing_script(requirements: &str, state: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let script = format!(
        "#!amber
{requirements}
SHADER vertex corners PASSTHROUGH
SHADER fragment red GLSL
#version 450
layout(location = 0) out vec4 colour;
void main() {{ colour = vec4(1, 0, 0, 1); }}
END
BUFFER picture FORMAT R8G8B8A8_UNORM
PIPELINE graphics paint
  ATTACH corners
  ATTACH red
  BIND BUFFER picture AS color LOCATION 0
  {state}
END
RUN paint DRAW_RECT POS 0 0 SIZE 4 4
"
    );
    sandbox.write("case.amber", script);
    sandbox
}

#[test]
fn state_and_stated_requirements_are_enabled() {
    let stated =
        "DEVICE_FEATURE robustBufferAccess\nDEVICE_EXTENSION VK_KHR_shader_draw_parameters";
    let sandbox = drawing_script(stated, "POLYGON_MODE line");

    assert_enables(
        &sandbox,
        "case.amber",
        &[
            "VK_KHR_shader_draw_parameters",
            "fillModeNonSolid",
            "robustBufferAccess",
            "shaderDrawParameters",
        ],
    );
}

#[test]
fn a_script_is_refused_for_what_it_states() {
    let sandbox = drawing_script("DEVICE_EXTENSION VK_XYZ_unheard_of", "");
    assert_refused(&sandbox, &["case.amber"], "the device lacks VK_XYZ_unheard_of");
}

/// Of three rays, one hits the triangle, one the box, and one nothing. The box's shaders are a library's.
const RAYS: &str = "#!amber
SHADER ray_generation start GLSL TARGET_ENV spv1.4
#version 460
#extension GL_EXT_ray_tracing : require
layout(binding = 0) uniform accelerationStructureEXT scene;
layout(binding = 1) buffer Results { uint results[]; };
layout(location = 0) rayPayloadEXT uint found;
void main() {
    vec3 origin = vec3(gl_LaunchIDEXT.x * 10, 0, 0);
    traceRayEXT(scene, 0, 0xff, 0, 0, 0, origin, 0, vec3(0, 0, 1), 9, 0);
    results[gl_LaunchIDEXT.x] = found;
}
END
SHADER miss nothing GLSL TARGET_ENV spv1.4
#version 460
#extension GL_EXT_ray_tracing : require
layout(location = 0) rayPayloadInEXT uint found;
void main() { found = 1; }
END
SHADER closest_hit identify GLSL TARGET_ENV spv1.4
#version 460
#extension GL_EXT_ray_tracing : require
layout(location = 0) rayPayloadInEXT uint found;
void main() { found = gl_InstanceCustomIndexEXT + uint(gl_HitTEXT + 0.5); }
END
SHADER intersection solid GLSL TARGET_ENV spv1.4
#version 460
#extension GL_EXT_ray_tracing : require
void main() { reportIntersectionEXT(5, 0); }
END
BUFFER results DATA_TYPE uint32 SIZE 3 FILL 0

ACCELERATION_STRUCTURE BOTTOM_LEVEL triangle
  GEOMETRY TRIANGLES
    -1.0 -1.0 2.0  2.0 -1.0 2.0  -1.0 2.0 2.0
  END
END
ACCELERATION_STRUCTURE BOTTOM_LEVEL box
  GEOMETRY AABBS
    -1.0 -1.0 4.0  1.0 1.0 6.0
  END
END
ACCELERATION_STRUCTURE TOP_LEVEL scene
  BOTTOM_LEVEL_INSTANCE triangle
    INDEX 100
  END
  BOTTOM_LEVEL_INSTANCE box
    INDEX 200
    OFFSET 1
    TRANSFORM
      1.0 0.0 0.0 10.0  0.0 1.0 0.0 0.0  0.0 0.0 1.0 0.0
    END
  END
END

PIPELINE raytracing boxes
  FLAGS LIBRARY
  MAX_RAY_PAYLOAD_SIZE 4
  MAX_RAY_HIT_ATTRIBUTE_SIZE 8
  MAX_RAY_RECURSION_DEPTH 1
  BIND ACCELERATION_STRUCTURE scene DESCRIPTOR_SET 0 BINDING 0
  BIND BUFFER results AS storage DESCRIPTOR_SET 0 BINDING 1
  SHADER_GROUP box_hit identify solid
END
PIPELINE raytracing rays
  USE_LIBRARY boxes
  MAX_RAY_PAYLOAD_SIZE 4
  MAX_RAY_HIT_ATTRIBUTE_SIZE 8
  MAX_RAY_RECURSION_DEPTH 1
  BIND ACCELERATION_STRUCTURE scene DESCRIPTOR_SET 0 BINDING 0
  BIND BUFFER results AS storage DESCRIPTOR_SET 0 BINDING 1
  SHADER_GROUP generate start
  SHADER_GROUP missed nothing
  SHADER_GROUP triangle_hit identify
  SHADER_BINDING_TABLE generation
    generate
  END
  SHADER_BINDING_TABLE misses
    missed
  END
  SHADER_BINDING_TABLE hits
    triangle_hit box_hit
  END
END
RUN rays RAYGEN generation MISS misses HIT hits 3 1 1
EXPECT results IDX 0 EQ 102 205 1
";

#[test]
fn rays_hit_the_scene_through_a_library() {
    let sandbox = Sandbox::new();
    sandbox.write("rays.amber", RAYS);
    sandbox.write("falsified.amber", RAYS.replace("102 205 1", "102 1 1"));

    validated(&sandbox, &["rays.amber"]).succeeds();
    vulkan(&sandbox, &["falsified.amber"]).exits(5);
}

#[test]
fn a_ray_past_the_end_of_a_table_calls_no_shader() {
    let sandbox = shader(
        "rgen",
        &["EXT_ray_tracing"],
        "layout(binding = 0) uniform accelerationStructureEXT scene;
         layout(binding = 1) buffer Result { uint result; };
         layout(location = 0) rayPayloadEXT uint found;
         void main() {
             found = 1234;
             traceRayEXT(scene, 0, 0xff, 0, 0, 7, vec3(0), 0, vec3(0, 0, -1), 9, 0);
             result = found;
         }",
    );

    validated(&sandbox, &["shader.spv", "--run"]).succeeds().prints("=1234");
}
