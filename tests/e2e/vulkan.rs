//! `spv-reduce vulkan` and `--vulkan`, on lavapipe and on RADV's null device.

use std::os::unix::process::ExitStatusExt;

use crate::support::{PROGRAM, Run, Running, Sandbox};

#[derive(Clone, Copy, Debug)]
enum Driver {
    Lavapipe,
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
    layout(push_constant) uniform Push { Cell cell; };
    layout(binding = 0) buffer Data { float x[]; };
    void main() { x[0] = sin(x[1]) * x[2]; cell.value = 1; }";

fn compile_stage(sandbox: &Sandbox, stage: &str) {
    let (direction, body) = if stage == "frag" { ("in", FRAGMENT) } else { ("out", VERTEX) };
    let source = format!("#version 450\n{}{body}", INPUTS.replace('$', direction));
    sandbox.compile(&format!("{stage}.spv"), stage, &source);
}

fn on(driver: Driver, sandbox: &Sandbox, args: &[&str], layers: &str) -> Run {
    let start = match driver {
        Driver::Lavapipe => "lvp_icd",
        Driver::Radv => "radeon_icd",
    };
    let manifests =
        std::fs::read_dir("/usr/share/vulkan/icd.d").unwrap().map(|e| e.unwrap().path());
    let manifests = manifests.filter(|path| path.to_string_lossy().contains(start));
    let mut command = sandbox.command(PROGRAM);
    command.env("VK_ICD_FILENAMES", std::env::join_paths(manifests).unwrap());
    command.env("RADV_FORCE_FAMILY", "navi21").env("VK_INSTANCE_LAYERS", layers);
    Running::start(
        command.env("VK_LOADER_DEBUG", if layers.is_empty() { "" } else { "layer" }).args(args),
    )
    .finish()
}

fn run(sandbox: &Sandbox, args: &[&str]) -> Run {
    on(Driver::Lavapipe, sandbox, args, "")
}

/// The validation layers, which also check generated partners, must be loaded and say nothing.
#[track_caller]
fn validated(driver: Driver, sandbox: &Sandbox, args: &[&str]) -> String {
    let run = on(driver, sandbox, &[&["vulkan"], args].concat(), "VK_LAYER_KHRONOS_validation");
    let output = run.succeeds().says("libVkLayer_khronos_validation.so").stdout;
    assert!(!output.contains("Validation"), "{driver:?}: {output}");
    output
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
fn what_cannot_be_set_up_is_named() {
    let sandbox = Sandbox::new();
    let shader =
        "#version 450\nlayout(points) in; layout(points, max_vertices = 1) out; void main() {}";
    sandbox.compile("geom.spv", "geom", shader);
    run(&sandbox, &["vulkan", "geom.spv"]).exits(3).says("Geometry");
    let shader = "#version 450
        layout(binding = 4, r32f) uniform image1D line; void main() { imageStore(line, 0, vec4(1)); }";
    sandbox.compile("image.spv", "comp", shader);
    run(&sandbox, &["vulkan", "image.spv", "--run"]).exits(3).says("binding 4 is a StorageImage");
    sandbox.compile("wild.spv", "comp", WILD);
    run(&sandbox, &["vulkan", "wild.spv", "--run"]).exits(3).says("physical pointers");
    let text = sandbox.disassemble("in.spv").replace("OpIAdd", "OpFAdd");
    sandbox.assemble("invalid.spv", "spv1.0", &text);
    run(&sandbox, &["vulkan", "invalid.spv"]).exits(3).says("invalid for Vulkan");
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
    run(&sandbox, &args).succeeds().says("signature: SIGSEGV");
    assert!(sandbox.instruction_count("wild.reduced.spv") < sandbox.instruction_count("wild.spv"));
    let status = run(&sandbox, &["vulkan", "wild.reduced.spv", "--run", "--force"]).status;
    assert_eq!(status.signal(), Some(libc::SIGSEGV));
}
