//! Fossilize archives: each kind of recorded state reaches the driver, and damage is named.

use serde_json::{Value, json};

use crate::archive_builder::{
    ArchiveBuilder, NULL_HANDLE, attachment, deflate, merged, reference, zeros,
};
use crate::support::{Run, Sandbox};
use crate::vulkan::{Driver, run, under_layer};

const GRAPHICS: &str = "graphicsPipelines";
const COMPUTE: &str = "computePipelines";

const LIBRARY: u32 = 0x800;
const RENDERING: u32 = 1_000_044_002;
const LIBRARY_PARTS: u32 = 1_000_320_002;
const LIBRARIES: u32 = 1_000_290_000;
const D24_S8: u32 = 129;

struct Game {
    sandbox: Sandbox,
    archive: ArchiveBuilder,
}

impl Game {
    fn new() -> Self {
        Self { sandbox: Sandbox::new(), archive: ArchiveBuilder::new() }
    }

    fn code(&self, stage: &str, glsl: &str) -> Vec<u8> {
        let source = format!("shader.{stage}");
        self.sandbox.write(&source, format!("#version 460\n{glsl}"));
        let flags = ["--target-env", "vulkan1.2", &source, "-o", "shader.spv"];
        self.sandbox.tool("glslangValidator", &flags).succeeds();
        self.sandbox.read("shader.spv")
    }

    fn idle(&self) -> Vec<u8> {
        self.code("comp", "void main() {}")
    }

    /// `colour` is the fragment shader's result.
    fn triangles(&mut self, declarations: &str, colour: &str) -> Value {
        let vertex = self.code("vert", "void main() { gl_Position = vec4(gl_VertexIndex); }");
        let main = format!("layout(location = 0) out vec4 c; void main() {{ c = {colour}; }}");
        let fragment = self.code("frag", &format!("{declarations}\n{main}"));
        self.archive.graphics_info(&[("vert", &vertex), ("frag", &fragment)])
    }

    fn vulkan(&self, flags: &[&str]) -> Run {
        self.sandbox.write("game.foz", &self.archive.bytes);
        run(&self.sandbox, &[&["vulkan", "game.foz"], flags].concat())
    }

    #[track_caller]
    fn builds_cleanly(&self, driver: Driver, summary: &str) {
        self.sandbox.write("game.foz", &self.archive.bytes);
        let run = under_layer(driver, &self.sandbox, &["game.foz"]);
        run.succeeds().says(&format!("{summary} built, 0 skipped")).never_says("warning: ");
    }
}

#[test]
fn chained_structures_are_built_with_the_features_that_they_need() {
    let mut game = Game::new();
    let mut info = game.triangles("", "vec4(1)");
    info["rasterizationState"]["pNext"] = json!([
        {"sType": 1_000_102_001, "flags": 0, "depthClipEnable": 0},
        {"sType": 1_000_254_001, "provokingVertexMode": 1},
        {"sType": 1_000_259_001, "lineRasterizationMode": 2, "stippledLineEnable": 1,
            "lineStippleFactor": 2, "lineStipplePattern": 0xf0f0},
    ]);
    info["viewportState"]["pNext"] = json!([{"sType": 1_000_355_001, "negativeOneToOne": 1}]);
    info["colorBlendState"]["pNext"] =
        json!([{"sType": 1_000_381_001, "attachmentCount": 1, "colorWriteEnables": [1]}]);
    info["vertexInputState"] = json!({
        "flags": 0, "attributes": [], "bindings": [{"binding": 0, "stride": 4, "inputRate": 1}],
        "pNext": [{"sType": 1_000_190_001, "vertexBindingDivisorCount": 1,
            "vertexBindingDivisors": [{"binding": 0, "divisor": 0}]}],
    });
    game.archive.add(GRAPHICS, info);

    for driver in [Driver::NewLavapipe, Driver::Radv] {
        game.builds_cleanly(driver, "1 pipeline");
    }
    game.vulkan(&["--describe"]).succeeds().prints("stippledBresenhamLines").prints("ZeroDivisor");
}

#[test]
fn both_versions_of_a_render_pass_are_built_as_they_were_recorded() {
    let mut game = Game::new();
    let input = "layout(binding = 0, input_attachment_index = 1) uniform subpassInput earlier;";
    let info = game.triangles(input, "subpassLoad(earlier)");
    let binding =
        json!({"binding": 0, "descriptorType": 10, "descriptorCount": 1, "stageFlags": 16});
    let layout = game.archive.layout(json!([binding]));

    let presented = merged(attachment(44), json!({"finalLayout": 1_000_001_002}));
    let subpass = |inputs: Value, color: u32| {
        let lists = json!({"inputAttachments": inputs, "colorAttachments": [reference(color, 2)]});
        zeros("flags pipelineBindPoint", lists)
    };
    let input = merged(reference(1, 5), json!({"aspectMask": 1}));
    let geometry_to_fragment = json!({"dstSubpass": 1, "srcStageMask": 0x40, "dstStageMask": 0x80});
    let first = json!({
        "flags": 0,
        "attachments": [presented, attachment(37)],
        "subpasses": [subpass(json!([]), 1), subpass(json!([reference(u32::MAX, 0), input]), 0)],
        "dependencies": [zeros(
            "srcSubpass srcAccessMask dstAccessMask dependencyFlags viewOffset",
            geometry_to_fragment,
        )],
    });
    let mut second = first.clone();
    second["subpasses"][0]["viewMask"] = 3.into();
    second["subpasses"][1]["viewMask"] = 3.into();

    for (section, pass) in [("renderPasses", first), ("renderPasses2", second)] {
        let pass = game.archive.add(section, pass);
        let target = json!({"layout": layout, "renderPass": pass, "subpass": 1});
        game.archive.add(GRAPHICS, merged(info.clone(), target));
    }
    for driver in [Driver::Lavapipe, Driver::Radv] {
        game.builds_cleanly(driver, "2 pipelines");
    }
}

#[test]
fn dynamic_rendering_and_dynamic_state_leave_out_what_they_replace() {
    let mut game = Game::new();
    let mut info = game.triangles("", "vec4(1)");
    let blending = info["colorBlendState"]["attachments"][0].clone();
    info["colorBlendState"]["attachments"] = json!([blending, blending]);

    let (viewports, scissors, depth_test, vertex_input) =
        (1_000_267_003, 1_000_267_004, 1_000_267_006, 1_000_352_000);
    let state = json!({
        "renderPass": NULL_HANDLE,
        "pNext": [{"sType": RENDERING, "viewMask": 0, "colorAttachmentFormats": [37, 0],
            "depthAttachmentFormat": D24_S8, "stencilAttachmentFormat": 0}],
        "dynamicState": {"flags": 0, "dynamicState": [viewports, scissors, depth_test, vertex_input]},
        "viewportState": zeros("flags viewportCount scissorCount", json!({})),
        "vertexInputState": null,
    });
    game.archive.add(GRAPHICS, merged(info, state));
    game.builds_cleanly(Driver::NewLavapipe, "1 pipeline");
}

#[test]
fn libraries_are_built_before_the_pipeline_that_links_them() {
    let mut game = Game::new();
    let whole = game.triangles("", "vec4(1)");
    let part = |names: &str, others: Value| {
        let names =
            format!("{names} layout renderPass subpass basePipelineHandle basePipelineIndex");
        merged(names.split_whitespace().map(|name| (name, whole[name].clone())).collect(), others)
    };
    let library = |parts: u32, names: &str, stage: Option<usize>| {
        let stages = Value::from_iter(stage.map(|index| whole["stages"][index].clone()));
        let chain = json!([{"sType": LIBRARY_PARTS, "flags": parts}]);
        part(names, json!({"flags": LIBRARY, "pNext": chain, "stages": stages}))
    };

    let input = library(1, "vertexInputState inputAssemblyState", None);
    let libraries = [
        merged(input, json!({"layout": NULL_HANDLE, "renderPass": NULL_HANDLE})),
        library(2, "viewportState rasterizationState dynamicState", Some(0)),
        library(4, "multisampleState", Some(1)),
        merged(
            library(8, "multisampleState colorBlendState", None),
            json!({"layout": NULL_HANDLE}),
        ),
    ];
    let handles = libraries.map(|info| game.archive.add(GRAPHICS, info));
    let chain = json!([{"sType": LIBRARIES, "libraries": handles}]);
    game.archive
        .add(GRAPHICS, part("", json!({"flags": 0, "pNext": chain, "renderPass": NULL_HANDLE})));
    game.builds_cleanly(Driver::NewLavapipe, "5 pipelines");
}

#[test]
fn a_ray_tracing_pipeline_links_its_library() {
    let mut game = Game::new();
    let tracing = "#extension GL_EXT_ray_tracing : require\nvoid main() {}";
    let shared = game.archive.pipeline_info();
    let mut pipeline = |kind: &str, group_type: u32, field: &str, others: Value| {
        let code = game.code(kind, tracing);
        let unused = ["generalShader", "closestHitShader", "anyHitShader", "intersectionShader"];
        let group = unused.into_iter().map(|name| (name, u32::MAX)).collect();
        let state = json!({
            "stages": [game.archive.stage(kind, &code)],
            "groups": [merged(group, json!({"type": group_type, field: 0}))],
            "maxPipelineRayRecursionDepth": 1,
            "libraryInterface": {"maxPipelineRayPayloadSize": 16, "maxPipelineRayHitAttributeSize": 8},
        });
        game.archive.add("raytracingPipelines", merged(merged(shared.clone(), state), others))
    };

    let library = pipeline("rchit", 1, "closestHitShader", json!({"flags": LIBRARY}));
    pipeline("rgen", 0, "generalShader", json!({"libraryInfo": {"libraries": [library]}}));
    game.builds_cleanly(Driver::NewLavapipe, "2 pipelines");
}

#[test]
fn a_derivative_is_built_with_its_base_and_with_immutable_samplers() {
    let mut game = Game::new();
    let plain = zeros(
        "flags minFilter magFilter mipmapMode borderColor mipLodBias minLod maxLod compareEnable \
         compareOp anisotropyEnable maxAnisotropy unnormalizedCoordinates",
        json!({"addressModeU": 2, "addressModeV": 2, "addressModeW": 2}),
    );
    let border = json!({"sType": 1_000_287_000, "customBorderColor": [1, 2, 3, 4], "format": 0});
    let conversion = json!({
        "sType": 1_000_156_000, "format": 1_000_156_003, "ycbcrModel": 2, "ycbcrRange": 1,
        "components": [0, 0, 0, 0], "xChromaOffset": 0, "yChromaOffset": 0, "chromaFilter": 0,
        "forceExplicitReconstruction": 0,
    });
    let bindings = [border, conversion].into_iter().enumerate().map(|(number, link)| {
        let sampler = game.archive.add("samplers", merged(plain.clone(), json!({"pNext": [link]})));
        json!({
            "binding": number, "descriptorType": 1, "descriptorCount": 1, "stageFlags": 32,
            "immutableSamplers": [sampler],
        })
    });
    let bindings = bindings.collect();
    let layout = game.archive.layout(bindings);

    let info = merged(game.archive.compute_info(&game.idle()), json!({"layout": layout}));
    let base = game.archive.add(COMPUTE, merged(info.clone(), json!({"flags": 2})));
    game.archive.add(COMPUTE, merged(info, json!({"flags": 4, "basePipelineHandle": base})));
    game.builds_cleanly(Driver::NewLavapipe, "2 pipelines");
}

#[test]
fn of_the_games_features_only_robustness_is_enabled() {
    let mut game = Game::new();
    game.archive.compute(&game.idle());
    assert!(!game.vulkan(&["--describe"]).succeeds().stdout.contains("robustBufferAccess"));

    // This lavapipe has no mesh shaders.
    let mesh = json!({"sType": 1_000_202_000, "taskShader": 1, "meshShader": 1});
    game.archive.application("game", json!({"robustBufferAccess": 1, "pNext": [mesh]}));
    game.vulkan(&["--describe"]).succeeds().prints("robustBufferAccess");
    game.builds_cleanly(Driver::Lavapipe, "1 pipeline");
}

#[test]
fn an_invalid_module_that_a_driver_was_given_gets_only_a_warning() {
    let mut game = Game::new();
    let assembly = "OpCapability Shader
        OpMemoryModel Logical GLSL450
        OpEntryPoint Vertex %main \"main\" %id
        OpDecorate %id BuiltIn VertexId
        %void = OpTypeVoid
        %signature = OpTypeFunction %void
        %int = OpTypeInt 32 1
        %pointer = OpTypePointer Input %int
        %id = OpVariable %pointer Input
        %main = OpFunction %void None %signature
        %entry = OpLabel
        OpReturn
        OpFunctionEnd";
    game.sandbox.assemble("old.spv", "spv1.0", assembly);
    game.archive.graphics(&[("vert", &game.sandbox.read("old.spv"))]);
    game.vulkan(&[]).succeeds().says("is invalid for Vulkan").says("1 pipeline built");
}

#[test]
fn a_cut_last_entry_is_a_warning() {
    let mut game = Game::new();
    game.archive.compute(&game.idle());
    let whole = game.archive.bytes.len();
    game.archive.add("samplers", json!({}));

    for length in [game.archive.bytes.len() - 1, whole + 56, whole + 1] {
        game.archive.bytes.truncate(length);
        let warning = format!("warning: the entry at byte {whole} is cut short");
        game.vulkan(&[]).succeeds().says(&warning).says("1 pipeline built");
    }

    game.archive.bytes.truncate(whole - 1);
    game.vulkan(&[]).exits(1).says("the archive holds no pipeline: the entry at byte");
    game.archive.bytes.truncate(14);
    game.vulkan(&[]).exits(1).says("header of the Fossilize archive is cut short");
}

#[test]
fn each_hostile_pipeline_is_named_with_its_fault_and_spoils_no_other() {
    let mut game = Game::new();
    let sound = game.archive.compute_info(&game.idle());
    let archive = &mut game.archive;
    let with = |fields: Value| merged(sound.clone(), fields);

    let bomb = deflate(&vec![b' '; 1 << 20]);
    archive.raw_entry(COMPUTE, &bomb, [2, 0, 100]);
    archive.raw_entry(COMPUTE, &bomb, [2, 0, u32::MAX]);
    archive.raw_entry(COMPUTE, b"{}", [1, 1, 2]);
    archive.raw_entry(COMPUTE, b"{}", [3, 0, 2]);
    archive.entry(COMPUTE, &[b'['; 100_000]);
    archive.add(COMPUTE, with(json!({"layout": "00000000deadbeef"})));
    archive.add(
        COMPUTE,
        with(json!({"pNext": [{"sType": LIBRARIES, "libraries": [archive.next_handle()]}]})),
    );
    archive.add(COMPUTE, with(json!({"pNext": [{"sType": 1_999_999_000}]})));
    archive.add(COMPUTE, with(json!({"flags": "none"})));

    let huge = json!({"flags": 0, "codeSize": 1u64 << 40, "varintOffset": 0, "varintSize": 0});
    let outside = json!({"dataSize": 0, "data": "", "mapEntries": [{"constantID": 7, "offset": 0, "size": 4}]});
    for fields in [
        json!({"module": archive.add("shaderModules", huge)}),
        json!({"specializationInfo": outside}),
    ] {
        archive.add(COMPUTE, with(json!({"stage": merged(sound["stage"].clone(), fields)})));
    }
    archive.add(COMPUTE, sound);

    game.vulkan(&[])
        .succeeds()
        .says("does not unpack to the 100 bytes that it declares")
        .says("declares 4294967295 bytes, and the limit is 4 MiB")
        .says("checksum is wrong")
        .says("compression, 3, is not known")
        .says("recursion limit")
        .says("pipeline layout 00000000deadbeef is not in the archive")
        .says("form a cycle")
        .says("the structure 1999999000 is not known")
        .says("`flags` is malformed")
        .says("1099511627776 bytes of code, and the limit is 64 MiB")
        .says("constant 7 lies outside the specialisation data")
        .says("1 pipeline built, 11 skipped");
}
