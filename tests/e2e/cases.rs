//! Reducing more than a module: several stages, scripts and archives.

use serde_json::json;

use crate::archive_builder::ArchiveBuilder;
use crate::support::{DIVIDES, PARTICLES, Sandbox};
use crate::vulkan::{Driver, compile_endless, run, under_layer};

const VERTEX: &str = "#version 450
    layout(constant_id = 3) const float SCALE = 2;
    layout(location = 0) in vec4 position;
    layout(location = 0) out vec2 uv;
    layout(location = 1) out float fog;
    void main() { gl_Position = position; uv = position.xy * SCALE; fog = sin(position.z); }";

const GEOMETRY: &str = "#version 450
    layout(triangles) in;
    layout(points, max_vertices = 1) out;
    layout(location = 0) in vec2 uv_in[];
    layout(location = 1) in float fog_in[];
    layout(location = 0) out vec2 uv;
    layout(location = 1) out float fog;
    void main() { gl_Position = gl_in[0].gl_Position; uv = uv_in[1]; fog = fog_in[2]; EmitVertex(); }";

const FRAGMENT: &str = "#version 450
    layout(location = 0) in vec2 uv;
    layout(location = 1) in float fog;
    layout(location = 0) out vec4 colour;
    void main() { colour = vec4(uv, interpolateAtCentroid(fog), 1); }";

fn with_stages() -> Sandbox {
    let sandbox = Sandbox::new();
    for (stage, source) in [("vert", VERTEX), ("geom", GEOMETRY), ("frag", FRAGMENT)] {
        sandbox.compile(&format!("{stage}.spv"), stage, source);
    }
    // One stage has to take a sine, and a later one has to interpolate.
    sandbox.script(
        "test.sh",
        r#"for file; do printf '%s ' "${file##*/}"; done >>orders; echo >>orders
        for file; do spirv-dis "$file"; done | tr -d '\n' | grep -q 'Sin.*InterpolateAtCentroid'"#,
    );
    sandbox
}

const STAGES: [&str; 5] = ["vert.spv", "geom.spv", "frag.spv", "--test", "./test.sh"];

#[test]
fn stages_reach_the_test_in_order_and_those_that_stay_still_link() {
    let sandbox = with_stages();
    sandbox.run(&STAGES).succeeds().says("result: vert.reduced.spv frag.reduced.spv\n");
    assert!(!sandbox.exists("geom.reduced.spv"));

    let order = ["vert.spv", "geom.spv", "frag.spv"];
    for line in sandbox.text("orders").lines() {
        let places = line.split_whitespace().map(|name| order.iter().position(|one| *one == name));
        assert!(places.map(Option::unwrap).is_sorted(), "{line}");
    }

    let results = ["vert.reduced.spv", "frag.reduced.spv"];
    assert!(results.iter().all(|name| !sandbox.disassemble(name).contains("Location 2")));
    assert!(results.map(|name| sandbox.instruction_count(name)).iter().sum::<usize>() < 50);
    under_layer(Driver::Lavapipe, &sandbox, &results).succeeds();
}

#[test]
fn a_later_stage_becomes_the_vertex_stage_if_only_its_outputs_matter() {
    let sandbox = with_stages();
    sandbox.run(&[&STAGES[..], &["--step-limit=0", "-o", "all.amber"]].concat()).succeeds();
    let test = "grep -q InterpolateAtCentroid {} && grep -q 'SHADER.*geom.spv' {}";
    sandbox.run(&["all.amber", "--test", test, "-o", "bug.amber"]).succeeds();

    assert!(sandbox.text("bug.amber").contains("SHADER vertex geom.spv"));
    under_layer(Driver::Lavapipe, &sandbox, &["bug.amber"]).succeeds();
}

#[test]
fn a_geometry_stage_keeps_its_count_of_invocations() {
    let sandbox = with_stages();
    let flags = ["--test", "true", "--passes=remove-execution-mode", "-o", "out.spv"];
    sandbox.run(&[&["geom.spv"], &flags[..]].concat()).succeeds();
    assert!(sandbox.disassemble("out.spv").contains("Invocations 1"));
}

#[test]
fn no_file_takes_the_place_of_another() {
    let sandbox = with_stages();
    sandbox.write("vert.spirv", sandbox.read("frag.spv"));
    sandbox
        .run(&["vert.spv", "vert.spirv", "--test", "true"])
        .exits(1)
        .says("two results would be");
    run(&sandbox, &["vulkan", "frag.spv", "--run", "--picture", "frag.spv"])
        .exits(1)
        .says("of its own");
}

#[test]
fn a_script_that_would_do_nothing_does_not_pass() {
    let sandbox = with_script(&SCRIPT.replace('\n', "\r"));
    run(&sandbox, &["vulkan", "cases/in.amber"]).exits(1).says("carriage return");
    sandbox.write("empty.amber", "#!amber\n");
    run(&sandbox, &["vulkan", "empty.amber"]).exits(3).says("no pipeline and no command");
}

#[test]
fn several_modules_go_to_a_folder_and_never_to_one_module() {
    let sandbox = with_stages();
    let reduce = |out| sandbox.run(&[&STAGES[..], &["--step-limit=0", "-o", out]].concat());
    reduce("small/").succeeds();
    assert_eq!(sandbox.list("small"), ["frag.spv", "geom.spv", "vert.spv"]);
    assert_eq!(sandbox.read("small/geom.spv"), sandbox.read("geom.spv"));

    reduce("out.spv").exits(1).says("cannot hold several modules");
    reduce(".").exits(1).says("the folder of the inputs");
    sandbox.run(&STAGES[..3]).exits(2).says("a test is required");
}

#[test]
fn a_translation_that_the_users_test_has_not_seen_says_so() {
    let sandbox = with_stages();
    for out in ["bug.amber", "bug.shader_test", "bug.foz"] {
        let flags = ["--spec", "3=0.25", "--step-limit=0", "-o", out];
        sandbox
            .run(&[&STAGES[..], &flags].concat())
            .succeeds()
            .says(
                "result: bug.tested-vert.spv bug.tested-geom.spv bug.tested-frag.spv --spec='3=0.25'",
            )
            .says(&format!("not tested in that form: {out}"));
        under_layer(Driver::Lavapipe, &sandbox, &[out]).succeeds();
    }
    assert!(sandbox.text("bug.amber").contains("DEVICE_FEATURE geometryShader"));
    assert!(sandbox.text("bug.amber").contains("0.25"));
}

const SCRIPT: &str = "#!amber
SHADER compute fill GLSL
#version 450
layout(binding = 0) buffer Data { float x[4]; };
void main() { x[gl_WorkGroupID.x] += 3; }
END
SHADER compute other GLSL
#version 450
layout(binding = 0) buffer Data { float x[4]; };
void main() { x[0] = 7; }
END
SHADER vertex corners PASSTHROUGH
SHADER fragment paint GLSL
#version 450
layout(binding = 0) uniform Tint { vec4 tint; };
layout(location = 0) out vec4 colour;
void main() { colour = tint * sqrt(gl_FragCoord.x); }
END
BUFFER data DATA_TYPE float SIZE 4 FILL 1.0
BUFFER spare DATA_TYPE float SIZE 4 FILL 1.0
BUFFER tint DATA_TYPE vec4<float> FILE TEXT tint.txt
BUFFER picture FORMAT B8G8R8A8_UNORM
BUFFER depth FORMAT D32_SFLOAT
PIPELINE compute filling
  ATTACH fill
  BIND BUFFER data AS storage DESCRIPTOR_SET 0 BINDING 0
END
PIPELINE compute unrelated
  ATTACH other
  BIND BUFFER spare AS storage DESCRIPTOR_SET 0 BINDING 0
END
PIPELINE graphics painting
  ATTACH corners
  ATTACH paint
  FRAMEBUFFER_SIZE 32 32
  BIND BUFFER tint AS uniform DESCRIPTOR_SET 0 BINDING 0
  BIND BUFFER picture AS color LOCATION 0
  BIND BUFFER depth AS depth_stencil
  DEPTH
    TEST on
    COMPARE_OP greater
  END
END
RUN unrelated 1 1 1
REPEAT 2
  RUN filling 4 1 1
END
CLEAR painting
RUN painting DRAW_RECT POS 0 0 SIZE 32 32
EXPECT spare IDX 0 EQ 7
EXPECT data IDX 0 EQ 7 7 7 7
";

fn with_script(script: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("cases/in.amber", script.replace("FILE TEXT", "SIZE 1 FILE TEXT"));
    sandbox.write("cases/tint.txt", "0.5 0.25 1 1");
    sandbox
}

#[test]
fn a_script_loses_the_pipelines_commands_state_and_data_that_the_bug_does_not_need() {
    let sandbox = with_script(SCRIPT);
    let args = ["cases/in.amber", "--test", "grep -q Sqrt", "-o", "bug.amber", "--report=r.json"];
    sandbox.run(&args).succeeds().says("3 -> 1 pipeline\n");

    let script = sandbox.text("bug.amber");
    for gone in ["compute", "EXPECT", "CLEAR", "depth", "DEPTH", "uniform", "FILE", "32 32"] {
        assert!(!script.contains(gone), "{gone}:\n{script}");
    }
    assert_eq!(sandbox.json("r.json")["pipelines"], json!({"before": 3, "after": 1}));
    under_layer(Driver::Lavapipe, &sandbox, &["bug.amber"]).succeeds();
}

#[test]
fn keep_interface_keeps_what_a_pipeline_binds() {
    let sandbox = with_script(SCRIPT);
    let args = ["cases/in.amber", "--test", "grep -q Sqrt", "-o", "bug.amber", "--keep-interface"];
    sandbox.run(&args).succeeds().says("3 -> 1 pipeline\n");
    let script = sandbox.text("bug.amber");
    assert!(script.contains("AS uniform") && script.contains("AS depth_stencil"), "{script}");
}

#[test]
fn a_failed_expectation_keeps_all_that_computes_its_values() {
    let sandbox = with_script(
        &SCRIPT
            .replace("7 7 7 7", "7 7 7 8")
            .replace("#!amber", "#!amber\nDEVICE_FEATURE depthClamp"),
    );
    let args = ["cases/in.amber", "--vulkan", "-o", "bug.amber", "--report=r.json"];
    run(&sandbox, &args)
        .succeeds()
        .says("only those that change no result")
        .says("3 -> 1 pipeline");

    // With the right value, the result passes.
    let script = sandbox.text("bug.amber");
    assert!(script.contains("depthClamp"));
    run(&sandbox, &["vulkan", "bug.amber"]).exits(5);
    let expectation = script.lines().find(|line| line.starts_with("EXPECT")).unwrap();
    sandbox.write("right.amber", script.replace(expectation, &expectation.replace('8', "7")));
    run(&sandbox, &["vulkan", "right.amber"]).succeeds();

    let report = sandbox.json("r.json");
    assert_eq!(report["signature"], "a failed expectation");
    assert_eq!(report["reproducer"], "bug.amber");
    assert!(report["driver"]["driver_version"].as_str().unwrap().starts_with("Mesa"));
}

#[test]
fn a_test_that_looks_for_a_comment_gets_the_script_as_it_is() {
    let sandbox = Sandbox::new();
    let assembly = sandbox.disassemble("in.spv");
    let around = ["#!amber\n# wanted\nSHADER compute only SPIRV-ASM\n", "END\n"];
    sandbox.write("in.amber", around.join(&assembly));

    let args = ["in.amber", "--test", "grep -q wanted", "--retries=1", "--step-limit=5"];
    sandbox.run(&args).succeeds().says("only its assembly shaders");
    let script = sandbox.text("in.reduced.amber");
    assert!(script.starts_with(around[0]) && script.len() < assembly.len());
}

#[test]
fn a_vkrunner_script_is_reduced_as_one() {
    let sandbox = Sandbox::new();
    let script = format!(
        "[vertex shader passthrough]\n[fragment shader]\n#version 450\n{}\n[test]\n{}",
        "layout(location = 0) out vec4 colour; void main() { colour = exp(gl_FragCoord) * 3; }",
        "clear\ndepthTestEnable true\ndraw rect -1 -1 2 2\nprobe all rgba 1 1 1 1\n"
    );
    sandbox.write("in.shader_test", script);
    sandbox.script("test.sh", r#"case $1 in *.shader_test) grep -q Exp "$1" ;; *) false ;; esac"#);
    sandbox.run(&["in.shader_test", "--test", "./test.sh"]).succeeds();

    let result = sandbox.text("in.reduced.shader_test");
    assert!(result.contains("draw") && !result.contains("probe") && !result.contains("depthTest"));
    under_layer(Driver::Lavapipe, &sandbox, &["in.reduced.shader_test"]).succeeds();
}

/// Of `count` pipelines, the one at `place` has `code`.
fn write_archive(sandbox: &Sandbox, count: usize, bad: &[(usize, &[u8])]) {
    sandbox.compile("fine.spv", "comp", "#version 450\nvoid main() {}");
    let fine = sandbox.read("fine.spv");
    let mut archive = ArchiveBuilder::unpacked();
    for place in 0..count {
        let code = bad.iter().find(|(at, _)| *at == place).map_or(&fine[..], |(_, code)| code);
        archive.compute(code);
    }
    sandbox.write("game.foz", archive.bytes);
}

#[test]
fn one_pipeline_of_a_thousand_is_found_in_few_tests() {
    let sandbox = Sandbox::new();
    for place in [0, 437, 999] {
        write_archive(&sandbox, 1000, &[(place, PARTICLES)]);
        // The entries are stored as they are, so the largest module shows in the longest line.
        let test = "grep -aEq 'codeSize\":[0-9]{4}'";
        let args = ["game.foz", "--test", test, "--passes=remove-pipeline", "--report=r.json"];
        sandbox.run(&args).succeeds().says("1000 -> 1 pipeline");
        assert!(sandbox.json("r.json")["tests"].as_u64().unwrap() <= 25);
    }
}

#[test]
fn a_hang_in_an_archive_becomes_a_script_that_hangs() {
    let sandbox = Sandbox::new();
    let endless = compile_endless(&sandbox);
    write_archive(&sandbox, 6, &[(2, &endless), (4, &endless)]);

    let flags = ["--timeout=1.5", "--passes=remove-pipeline,remove-binding", "-o", "bug.amber"];
    run(&sandbox, &[&["game.foz", "--vulkan"], &flags[..]].concat())
        .succeeds()
        .says("of 6 pipelines, the driver fails on 2")
        .says("signature: hang in building a pipeline")
        .says("result: bug.amber\n");
    assert!(!sandbox.exists("bug.tested.foz"));
    run(&sandbox, &["vulkan", "bug.amber", "--timeout=0.5"]).exits(4).says("hang");
}

#[test]
fn a_stopped_reduction_of_a_case_ends_as_an_unbroken_one() {
    let sandbox = with_script(SCRIPT);
    let reduce = |out, flags: &[&str]| {
        let usual = ["cases/in.amber", "--test", "grep -q Sqrt", "--validator=builtin", "-o", out];
        sandbox.run(&[&usual[..], flags].concat()).succeeds()
    };
    reduce("whole.amber", &[]);
    reduce("broken.amber", &["--step-limit=9"]);
    reduce("broken.amber", &["--resume", "-j3"]).says("from the journal");
    assert_eq!(sandbox.text("broken.amber"), sandbox.text("whole.amber"));
}

#[test]
fn triage_takes_scripts_and_archives_and_names_the_driver() {
    let sandbox = with_script(&SCRIPT.replace("7 7 7 7", "7 7 7 8"));
    let endless = compile_endless(&sandbox);
    write_archive(&sandbox, 3, &[(1, &endless)]);
    sandbox.write("cases/game.foz", sandbox.read("game.foz"));
    sandbox.write("cases/endless.spv", &endless);

    let passes = "--passes=remove-pipeline,remove-command";
    let args = ["triage", "cases", "--vulkan", "--timeout=1.5", passes, "-o", "out"];
    run(&sandbox, &args).succeeds().says("2 bugs in 3 of 4 files");

    let summary = sandbox.json("out/summary.json");
    for bug in summary["bugs"].as_array().unwrap() {
        let folder = format!("out/{}", bug["name"].as_str().unwrap());
        assert!(sandbox.exists(&format!("{folder}/{}", bug["reproducer"].as_str().unwrap())));
        let report = sandbox.text(&format!("{folder}/report.md"));
        assert!(report.contains("Driver version: `Mesa") && report.contains("Without spv-reduce"));
    }
    let files = summary["files"].as_array().unwrap();
    assert!(files.iter().any(|file| file["pipeline"].is_string()));
    run(&sandbox, &args).succeeds().never_says("reducing");
}

#[test]
fn a_lone_module_meets_no_pass_on_a_case() {
    let sandbox = Sandbox::with_test(DIVIDES);
    sandbox.reduce(&["--step-limit=1", "--report=r.json"]).succeeds();
    assert!(!sandbox.text("r.json").contains("remove-stage"));
}
