//! `spv-reduce vulkan` on an archive of several pipelines.

use base64::prelude::*;
use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::vulkan::{Driver, run, under_layer};

const MODULE: u64 = 4;
const PIPELINE_LAYOUT: u64 = 3;
const COMPUTE_PIPELINE: u64 = 7;

/// With a compute pipeline for each module, whose hashes count from 1.
fn write_archive(sandbox: &Sandbox, modules: &[&str]) {
    let mut archive = b"\x81FOSSILIZEDB\0\0\0\x06".to_vec();
    let mut add = |tag: u64, hash: u64, kind: &str, object: Value| {
        let payload = json!({ "version": 6, kind: { format!("{hash:016x}"): object } }).to_string();
        let size = payload.len() as u32;
        archive.extend(format!("{tag:024x}{hash:016x}").bytes());
        archive.extend([size, 1, 0, size].into_iter().flat_map(u32::to_le_bytes));
        archive.extend(payload.bytes());
    };

    let layout = json!({ "flags": 0, "pushConstantRanges": [], "setLayouts": [] });
    add(PIPELINE_LAYOUT, 1, "pipelineLayouts", layout);
    for (hash, name) in (1..).zip(modules) {
        let code = sandbox.read(name);
        let module =
            json!({ "flags": 0, "codeSize": code.len(), "code": BASE64_STANDARD.encode(&code) });
        add(MODULE, hash, "shaderModules", module);

        let stage =
            json!({ "flags": 0, "stage": 32, "module": format!("{hash:016x}"), "name": "main" });
        let pipeline = json!({
            "flags": 0, "layout": "0000000000000001", "stage": stage,
            "basePipelineHandle": "0000000000000000", "basePipelineIndex": -1,
        });
        add(COMPUTE_PIPELINE, hash, "computePipelines", pipeline);
    }
    sandbox.write("game.foz", archive);
}

fn with_modules() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.compile("fine.spv", "comp", "#version 450\nvoid main() {}");
    let large = "#version 450\nshared vec4 big[9000]; void main() { big[1] = big[8999]; }";
    sandbox.compile("large.spv", "comp", large);
    let double = "#version 450\nshared double x; void main() { x *= x; }";
    sandbox.compile("double.spv", "comp", double);

    // Inlining the calls would make 2^40 copies of the first function.
    let calls: String =
        (1..=40).map(|n| format!("void f{n}() {{ f{0}(); f{0}(); }}\n", n - 1)).collect();
    let endless = format!(
        "#version 450\nshared uint x; void f0() {{ x *= x; }}\n{calls}void main() {{ f40(); }}"
    );
    sandbox.compile("endless.spv", "comp", &endless);
    sandbox
}

#[test]
fn what_the_device_cannot_take_is_skipped_and_the_rest_is_built_with_all_that_it_needs() {
    let sandbox = with_modules();
    write_archive(&sandbox, &["fine.spv", "large.spv", "double.spv"]);
    under_layer(Driver::Lavapipe, &sandbox, &["game.foz"])
        .succeeds()
        .says("skipped compute pipeline 0000000000000002: it needs maxComputeSharedMemorySize")
        .says("2 pipelines built, 1 skipped");
    run(&sandbox, &["vulkan", "game.foz", "--describe"]).succeeds().prints("shaderFloat64");
    run(&sandbox, &["vulkan", "game.foz", "--run"]).exits(1).says("built, but not run");

    write_archive(&sandbox, &["large.spv", "large.spv"]);
    run(&sandbox, &["vulkan", "game.foz"]).exits(3).says("all 2 pipelines are skipped");
}

#[test]
fn a_hang_is_traced_to_its_pipeline_and_the_rest_can_be_built_after_it() {
    let sandbox = with_modules();
    write_archive(&sandbox, &["large.spv", "endless.spv", "fine.spv"]);
    let ending =
        "building compute pipeline 0000000000000002 (2 of 3)\nerror: hang in building a pipeline\n";
    run(&sandbox, &["vulkan", "game.foz", "--timeout", "0.2"]).exits(4).says(ending);

    let args = ["vulkan", "game.foz", "--progress", "place"];
    run(&sandbox, &[&args[..], &["--timeout", "0.2"]].concat()).exits(4).never_says("(2 of 3)");
    assert_eq!(sandbox.text("place"), "1\n");
    let rest = run(&sandbox, &[&args[..], &["--first-pipeline", "2"]].concat());
    rest.succeeds().says("1 pipeline built, 0 skipped");
    assert_eq!(sandbox.text("place"), "2\n");
}
