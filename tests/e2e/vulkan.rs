//! `spv-reduce vulkan` and `--vulkan`, on lavapipe and on RADV's null device.

use std::fs::File;
use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use crate::support::{PROGRAM, Run, Running, Sandbox};

#[derive(Clone, Copy, Debug)]
pub enum Driver {
    Lavapipe,
    /// One with mesh shaders, which `tests/run` installs.
    NewLavapipe,
    /// AMD's real compiler, with no GPU.
    Radv,
}

const DRIVERS: [Driver; 2] = [Driver::Lavapipe, Driver::Radv];

const INPUTS: &str = "
    layout(location = 0) $ vec2 uv;
    layout(location = 0, component = 2) $ float fog;
    layout(location = 1) flat $ ivec3 cell;
    layout(location = 2) $ mat2x3 basis;
    layout(location = 4) flat $ dvec3 precise_point;
    layout(location = 6) $ Light { vec4 colour[2]; layout(location = 9) flat uint kind; } light;";

const FRAGMENT: &str = "
    layout(set = 0, binding = 0) uniform sampler2D textures[3];
    layout(set = 2, binding = 5) uniform texture2D separate;
    layout(set = 2, binding = 5) uniform sampler same_binding;
    layout(set = 2, binding = 6, input_attachment_index = 1) uniform usubpassInput earlier;
    layout(set = 2, binding = 7) uniform samplerBuffer texels;
    layout(set = 2, binding = 8, r32f) uniform image2D image;
    layout(push_constant) uniform Push { layout(offset = 64) mat4 tint; };
    layout(location = 0) out vec4 colour;
    layout(location = 2) out uvec2 id;
    in float gl_ClipDistance[2];
    void main() {
        colour = texture(textures[2], uv) + texture(sampler2D(separate, same_binding), uv);
        colour += tint * light.colour[1] + texelFetch(texels, cell.x) + imageLoad(image, cell.yz);
        id = subpassLoad(earlier).xy + light.kind + uint(precise_point.z);
        gl_FragDepth = fog + basis[1].z + gl_ClipDistance[1];
    }";

const VERTEX: &str = "
    layout(location = 0) in vec3 position;
    layout(location = 1) in mat2 turn;
    layout(location = 5) in uvec2 bone;
    layout(binding = 1) uniform Scene { mat4 view; };
    void main() {
        gl_Position = view * vec4(position, 1);
        uv = turn * position.xy; fog = position.z; cell = ivec3(bone, 1); basis = mat2x3(fog);
        precise_point = position; light.colour[0] = light.colour[1] = view[0]; light.kind = bone.x;
    }";

/// Writes through a null pointer, in code that the driver compiled.
const WILD: &str = "#version 450
    #extension GL_EXT_buffer_reference : require
    layout(buffer_reference) buffer Cell { uint value; };
    layout(buffer_reference) buffer Holder { uint padding[64]; };
    layout(buffer_reference) buffer Alias { Cell cell; };
    layout(push_constant) uniform Push { Holder holder; };
    layout(binding = 0) buffer Data { float x[]; };
    void main() { x[0] = sin(x[1]) * x[2]; Alias(holder).cell.value = 1; }";

fn compile_stage(sandbox: &Sandbox, stage: &str) {
    let (direction, body) = if stage == "frag" { ("in", FRAGMENT) } else { ("out", VERTEX) };
    let source = format!("#version 450\n{}{body}", INPUTS.replace('$', direction));
    sandbox.compile(&format!("{stage}.spv"), stage, &source);
}

/// Writes `endless.spv`. Inlining its calls would make 2^40 copies of the first function.
pub fn compile_endless(sandbox: &Sandbox) -> Vec<u8> {
    let calls: String =
        (1..=40).map(|n| format!("void f{n}() {{ f{0}(); f{0}(); }}\n", n - 1)).collect();
    let first = "#version 450\nshared uint x; void f0() { x *= x; }\n";
    sandbox.compile("endless.spv", "comp", &format!("{first}{calls}void main() {{ f40(); }}"));
    sandbox.read("endless.spv")
}

pub fn on(driver: Driver, sandbox: &Sandbox, args: &[&str], layers: &str) -> Run {
    Running::start(command(driver, sandbox, layers).args(args)).finish()
}

fn command(driver: Driver, sandbox: &Sandbox, layers: &str) -> Command {
    let installed = |start| {
        let all = std::fs::read_dir("/usr/share/vulkan/icd.d").unwrap().map(|e| e.unwrap().path());
        std::env::join_paths(all.filter(|path| path.to_string_lossy().contains(start))).unwrap()
    };
    let manifests = match driver {
        Driver::Lavapipe => installed("lvp_icd"),
        Driver::NewLavapipe => std::env::var_os("SPV_REDUCE_TEST_NEW_LAVAPIPE")
            .expect("run the tests with tests/run, which installs a current lavapipe"),
        Driver::Radv => installed("radeon_icd"),
    };

    let mut command = sandbox.command(PROGRAM);
    command.env("VK_ICD_FILENAMES", manifests).env("RADV_FORCE_FAMILY", "navi21");
    command.env("VK_INSTANCE_LAYERS", layers).env("VK_LAYER_VALIDATE_SYNC", "1");
    command.env("VK_LOADER_DEBUG", if layers.is_empty() { "" } else { "layer" });
    command
}

pub fn run(sandbox: &Sandbox, args: &[&str]) -> Run {
    on(Driver::Lavapipe, sandbox, args, "")
}

/// The validation layer, which also checks generated partners, must be loaded and find no fault.
#[track_caller]
pub fn under_layer(driver: Driver, sandbox: &Sandbox, args: &[&str]) -> Run {
    let run = on(driver, sandbox, &[&["vulkan"], args].concat(), "VK_LAYER_KHRONOS_validation");
    assert!(!run.stdout.contains("Validation Error"), "{driver:?}: {}", run.stdout);
    run.says("libVkLayer_khronos_validation.so")
}

#[track_caller]
fn validated(driver: Driver, sandbox: &Sandbox, args: &[&str]) -> String {
    under_layer(driver, sandbox, args).succeeds().stdout
}

/// The width, the height and the pixels.
pub fn read_picture(sandbox: &Sandbox, name: &str) -> (u32, u32, Vec<u8>) {
    let file = std::io::Cursor::new(sandbox.read(name));
    let mut reader = png::Decoder::new(file).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    let frame = reader.next_frame(&mut pixels).unwrap();
    (frame.width, frame.height, pixels)
}

#[test]
fn each_stage_gets_a_pipeline_that_the_validation_layers_accept() {
    let sandbox = Sandbox::new();
    compile_stage(&sandbox, "frag");
    compile_stage(&sandbox, "vert");
    for driver in DRIVERS {
        for args in [&["in.spv"][..], &["frag.spv"], &["vert.spv"]] {
            assert_eq!(validated(driver, &sandbox, args), "");
        }
    }
}

#[test]
fn a_partner_of_the_users_joins_the_layout_and_must_be_the_other_stage() {
    let sandbox = Sandbox::new();
    compile_stage(&sandbox, "frag");
    compile_stage(&sandbox, "vert");
    validated(Driver::Radv, &sandbox, &["frag.spv", "--partner", "vert.spv"]);
    validated(Driver::Radv, &sandbox, &["vert.spv", "--partner", "frag.spv"]);
    let args = ["vulkan", "frag.spv", "--partner", "in.spv"];
    run(&sandbox, &args).exits(3).says("the partner has no vertex entry point");
}

#[test]
fn the_extensions_and_features_that_a_module_needs_are_enabled() {
    let sandbox = Sandbox::new();
    let shader = "#version 450
        #extension GL_EXT_shader_atomic_float : require
        #extension GL_EXT_shader_realtime_clock : require
        #extension GL_EXT_shader_explicit_arithmetic_types : require
        layout(location = 0) in f16vec3 narrow;
        layout(location = 1) flat in i16vec2 pair;
        layout(binding = 0) buffer Data { float x; };
        void main() { atomicExchange(x, vec3(narrow).y + ivec2(pair).x + clockRealtime2x32EXT().x); }";
    sandbox.compile("frag.spv", "frag", shader);
    validated(Driver::Radv, &sandbox, &["frag.spv"]);
}

#[test]
fn a_run_prints_the_words_that_changed() {
    let sandbox = Sandbox::new();
    let shader = "#version 450
        layout(local_size_x = 2) in;
        layout(set = 1, binding = 3) buffer Data { uint words[]; } data[2];
        layout(binding = 0) uniform Scale { uint unused; uint scale; };
        layout(binding = 1) buffer Large { uint padding[2000]; uint last; };
        layout(push_constant) uniform Push { uint zero; };
        void main() {
            data[1].words[gl_LocalInvocationIndex] *= scale + zero;
            if (gl_LocalInvocationIndex == 0) last = 77;
        }";
    sandbox.compile("comp.spv", "comp", shader);
    let changes = validated(Driver::Lavapipe, &sandbox, &["comp.spv", "--run"]);
    assert_eq!(changes, "0.1[2000]=77\n1.3.1[0]=30\n1.3.1[1]=100\n");
}

#[test]
fn what_the_device_lacks_is_named_and_is_no_driver_bug() {
    let sandbox = Sandbox::new();
    let text = sandbox.disassemble("in.spv").replacen(
        "OpCapability Shader",
        "OpCapability Shader\nOpExtension \"SPV_NV_shader_sm_builtins\"",
        1,
    );
    sandbox.assemble("nv.spv", "spv1.0", &text);
    run(&sandbox, &["vulkan", "nv.spv"]).exits(3).says("lacks VK_NV_shader_sm_builtins");
    run(&sandbox, &["vulkan", "nv.spv", "--force"]).succeeds();
    run(&sandbox, &["nv.spv", "--vulkan"]).exits(1).says("lacks VK_NV_shader_sm_builtins");
    let by_hand = format!("{PROGRAM} vulkan {{}}");
    run(&sandbox, &["nv.spv", "--crash", &by_hand]).exits(1).says("not handed to the driver");

    let shader = "#version 450\nshared vec4 big[9000]; void main() { big[1] = big[8999]; }";
    sandbox.compile("big.spv", "comp", shader);
    run(&sandbox, &["vulkan", "big.spv"]).exits(3).says("maxComputeSharedMemorySize of 144000");
}

#[test]
fn an_invalid_module_is_refused() {
    let sandbox = Sandbox::new();
    let text = sandbox.disassemble("in.spv").replace("OpIAdd", "OpFAdd");
    sandbox.assemble("invalid.spv", "spv1.0", &text);
    run(&sandbox, &["vulkan", "invalid.spv"]).exits(3).says("it is invalid for Vulkan");

    compile_stage(&sandbox, "frag");
    let args = ["vulkan", "frag.spv", "invalid.spv"];
    run(&sandbox, &args).exits(3).says("invalid.spv is invalid for Vulkan");
}

#[test]
fn specialisation_values_reach_the_driver_as_the_types_of_their_constants() {
    let sandbox = Sandbox::new();
    let shader = "#version 450
        layout(constant_id = 1) const int whole = 0;
        layout(constant_id = 2) const float real = 0;
        layout(constant_id = 7) const bool truth = false;
        layout(binding = 0) buffer Data { uint words[]; };
        void main() { words[0] = whole; words[1] = uint(real * 100); words[2] = truth ? 50 : 60; }";
    sandbox.compile("comp.spv", "comp", shader);
    let args = ["comp.spv", "--run", "--spec", "1=0x20", "--spec", "2=0.5", "--spec", "7=true"];
    let changes = validated(Driver::Lavapipe, &sandbox, &args);
    assert_eq!(changes, "0.0[0]=32\n0.0[1]=50\n0.0[2]=50\n");
    run(&sandbox, &["vulkan", "comp.spv", "--spec", "1"]).exits(2).says("ID=VALUE");
}

#[test]
fn a_run_reaches_images_and_buffers_behind_addresses() {
    let sandbox = Sandbox::new();
    let shader = "#version 450
        #extension GL_EXT_buffer_reference : require
        layout(buffer_reference) buffer Cell { uint value; };
        layout(push_constant) uniform Push { Cell cell; };
        layout(binding = 4, r32ui) uniform uimage2D image;
        void main() { imageStore(image, ivec2(1, 0), uvec4(1000)); cell.value = 2000; }";
    sandbox.compile("comp.spv", "comp", shader);
    let changes = validated(Driver::Lavapipe, &sandbox, &["comp.spv", "--run"]);
    let lines: Vec<_> = changes.lines().collect();
    assert!(matches!(lines[..], ["0.4[1]=1000", cell] if cell.ends_with("[0]=2000")), "{changes}");
}

#[test]
fn a_fragment_shader_is_drawn_and_its_picture_is_told_from_others() {
    let sandbox = Sandbox::new();
    let shader = "#version 450
        layout(constant_id = 0) const float edge = 1;
        layout(location = 0) out vec4 colour;
        void main() { colour = gl_FragCoord.x < edge ? vec4(1, 0, 0, 1) : vec4(0, 0, 1, 1); }";
    sandbox.compile("frag.spv", "frag", shader);
    let draw = |more: &[&str]| {
        let args = [&["frag.spv", "--run", "--size", "3x2"], more].concat();
        validated(Driver::Lavapipe, &sandbox, &args)
    };

    let line = draw(&["--picture", "out.png"]);
    assert!(line.starts_with("color 0=") && line.lines().count() == 1, "{line}");
    let row = [[255, 0, 0, 255], [0, 0, 255, 255], [0, 0, 255, 255]].concat();
    assert_eq!(read_picture(&sandbox, "out.png"), (3, 2, row.repeat(2)));
    assert_eq!(draw(&["--spec", "0=1.25"]), line);
    assert_ne!(draw(&["--spec", "0=2"]), line);

    run(&sandbox, &["vulkan", "frag.spv", "--picture", "no.png"]).exits(1).says("needs --run");
    run(&sandbox, &["vulkan", "frag.spv", "--run", "--size", "0x4"]).exits(2);
}

#[test]
fn a_draw_binds_every_kind_of_descriptor() {
    let sandbox = Sandbox::new();
    compile_stage(&sandbox, "frag");
    let results = validated(Driver::Lavapipe, &sandbox, &["frag.spv", "--run", "--size", "4x4"]);
    let names: Vec<_> = results.lines().filter_map(|line| line.split('=').next()).collect();
    assert_eq!(names, ["depth", "color 0", "color 2"]);
}

#[test]
fn task_and_mesh_shaders_draw() {
    let sandbox = Sandbox::new();
    let task =
        "taskPayloadSharedEXT float green; void main() { green = 1; EmitMeshTasksEXT(1, 1, 1); }";
    let mesh = "taskPayloadSharedEXT float green;
        layout(triangles, max_vertices = 3, max_primitives = 1) out;
        layout(location = 0) out vec4 tint[];
        void main() {
            SetMeshOutputsEXT(3, 1);
            for (int i = 0; i < 3; i++) {
                gl_MeshVerticesEXT[i].gl_Position = vec4(i % 2 * 4 - 1, i / 2 * 4 - 1, 0, 1);
                tint[i] = vec4(0, green, 0, 1);
            }
            gl_PrimitiveTriangleIndicesEXT[0] = uvec3(0, 1, 2);
        }";
    let frag = "layout(location = 0) in vec4 tint; layout(location = 0) out vec4 colour;
        void main() { colour = tint; }";
    for (stage, body) in [("task", task), ("mesh", mesh), ("frag", frag)] {
        let (source, module) = (format!("a.{stage}"), format!("{stage}.spv"));
        sandbox.write(
            &source,
            format!("#version 460\n#extension GL_EXT_mesh_shader : enable\n{body}"),
        );
        let flags = ["--target-env", "vulkan1.2", &source, "-o", &module];
        sandbox.tool("glslangValidator", &flags).succeeds();
    }

    let args = ["task.spv", "mesh.spv", "frag.spv", "--run", "--size=1x1", "--picture=out.png"];
    validated(Driver::NewLavapipe, &sandbox, &args);
    assert_eq!(read_picture(&sandbox, "out.png"), (1, 1, vec![0, 255, 0, 255]));
}

#[test]
fn a_description_names_the_driver_and_only_the_features_in_use() {
    let sandbox = Sandbox::new();
    let shader =
        "#version 450\nlayout(binding = 0) buffer B { double x; }; void main() { x *= x; }";
    sandbox.compile("comp.spv", "comp", shader);
    let text = run(&sandbox, &["vulkan", "comp.spv", "--describe"]).succeeds().stdout;
    let description: serde_json::Value = serde_json::from_str(&text).unwrap();

    let starts = [
        ("device", "llvmpipe"),
        ("driver", "llvmpipe"),
        ("driver_version", "Mesa"),
        ("api_version", "1."),
    ];
    for (key, start) in starts {
        assert!(description[key].as_str().unwrap().starts_with(start), "{text}");
    }
    assert_eq!(description["features"], serde_json::json!(["shaderFloat64"]));
    assert_eq!(description["extensions"], serde_json::json!([]));
}

#[test]
fn a_device_is_chosen_by_index_or_name() {
    let sandbox = Sandbox::new();
    for device in ["0", "LLVMpipe"] {
        run(&sandbox, &["vulkan", "in.spv", "--device", device]).succeeds().says("llvmpipe");
    }
    run(&sandbox, &["vulkan", "in.spv", "--device", "1"]).exits(1).says("0: llvmpipe");
    run(&sandbox, &["in.spv", "--vulkan", "--device", "1"]).exits(1).says("cannot be reached");
    run(&sandbox, &["in.spv", "--vulkan"]).exits(1).says("the driver accepts the module");
    sandbox.shell("VK_ICD_FILENAMES=/nowhere $REDUCE vulkan in.spv").exits(1).says("install");
}

#[test]
fn a_crash_in_the_driver_kills_the_process_and_can_be_reduced() {
    let sandbox = Sandbox::new();
    sandbox.compile("wild.spv", "comp", WILD);
    let status = run(&sandbox, &["vulkan", "wild.spv", "--run", "--force"]).status;
    assert_eq!(status.signal(), Some(libc::SIGSEGV));
    // The empty pattern spares the test gdb, which is slow to read the driver.
    let args = ["wild.spv", "--vulkan", "--run", "--force", "--match", "", "--step-limit", "25"];
    run(&sandbox, &args).succeeds().says("signature: SIGSEGV").says("the result reproduced in");
    assert!(sandbox.instruction_count("wild.reduced.spv") < sandbox.instruction_count("wild.spv"));
    let status = run(&sandbox, &["vulkan", "wild.reduced.spv", "--run", "--force"]).status;
    assert_eq!(status.signal(), Some(libc::SIGSEGV));
}

#[test]
fn a_harness_that_starts_ahead_runs_nothing_until_it_is_released() {
    let sandbox = Sandbox::new();
    sandbox.compile("wild.spv", "comp", WILD);
    let gated = |stdin: &str| {
        sandbox.write("stdin", stdin);
        let mut command = command(Driver::Lavapipe, &sandbox, "");
        command.args(["vulkan", "wild.spv", "--run", "--force"]);
        command.env("SPV_REDUCE_GATE", "1").stdin(File::open(sandbox.path("stdin")).unwrap());
        command.output().unwrap()
    };

    let abandoned = gated("");
    assert!(String::from_utf8_lossy(&abandoned.stderr).contains("device: llvmpipe"));
    assert_eq!(abandoned.status.code(), Some(1));
    assert_eq!(gated("\n").status.signal(), Some(libc::SIGSEGV));
}
