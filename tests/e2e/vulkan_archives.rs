//! `spv-reduce vulkan` on an archive of several pipelines.

use crate::archive_builder::ArchiveBuilder;
use crate::support::Sandbox;
use crate::vulkan::{Driver, compile_endless, run, under_layer};

/// With a compute pipeline for each module. Returns their hashes.
fn write_archive(sandbox: &Sandbox, modules: &[&str]) -> Vec<String> {
    let mut archive = ArchiveBuilder::new();
    let hashes = modules.iter().map(|name| archive.compute(&sandbox.read(name))).collect();
    sandbox.write("game.foz", archive.bytes);
    hashes
}

fn with_modules() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.compile("fine.spv", "comp", "#version 450\nvoid main() {}");
    let large = "#version 450\nshared vec4 big[9000]; void main() { big[1] = big[8999]; }";
    sandbox.compile("large.spv", "comp", large);
    let double = "#version 450\nshared double x; void main() { x *= x; }";
    sandbox.compile("double.spv", "comp", double);
    compile_endless(&sandbox);
    sandbox
}

#[test]
fn what_the_device_cannot_take_is_skipped_and_the_rest_is_built_with_all_that_it_needs() {
    let sandbox = with_modules();
    let hashes = write_archive(&sandbox, &["fine.spv", "large.spv", "double.spv"]);
    under_layer(Driver::Lavapipe, &sandbox, &["game.foz"])
        .succeeds()
        .says(&format!("skipped compute pipeline {}: it needs maxComputeShared", hashes[1]))
        .says("2 pipelines built, 1 skipped");
    run(&sandbox, &["vulkan", "game.foz", "--pipeline", &hashes[2]]).says("1 pipeline built, 0");
    run(&sandbox, &["vulkan", "game.foz", "--describe"]).succeeds().prints("shaderFloat64");
    run(&sandbox, &["vulkan", "game.foz", "--run"]).exits(1).says("built, but not run");

    write_archive(&sandbox, &["large.spv", "large.spv"]);
    run(&sandbox, &["vulkan", "game.foz"]).exits(3).says("all 2 pipelines are skipped");
}

#[test]
fn a_hang_is_traced_to_its_pipeline_and_the_rest_can_be_built_after_it() {
    let sandbox = with_modules();
    let hash = &write_archive(&sandbox, &["large.spv", "endless.spv", "fine.spv"])[1];
    let ending = &format!("pipeline {hash} (2 of 3)\nerror: hang in building a pipeline\n");
    run(&sandbox, &["vulkan", "game.foz", "--timeout", "0.2"]).exits(4).says(ending);

    let args = ["vulkan", "game.foz", "--progress", "place"];
    run(&sandbox, &[&args[..], &["--timeout", "0.2"]].concat()).exits(4).never_says("(2 of 3)");
    assert_eq!(sandbox.text("place"), "1\n");
    let rest = run(&sandbox, &[&args[..], &["--first-pipeline", "2"]].concat());
    rest.succeeds().says("1 pipeline built, 0 skipped");
    assert_eq!(sandbox.text("place"), "2\n");
}
