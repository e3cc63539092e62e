//! The hash of a whole object.

use ash::vk::{self, StructureType};
use serde_json::Value;

use super::super::application::{APPLICATION_INFO, FEATURES, ROBUST_BUFFER_ACCESS};
use super::super::code::decode_base64;
use super::super::container::Tag;
use super::super::fields::{as_handle, as_int, as_uint, find_structure, items};
use super::super::rules::{hashed_parts, is_render_pass_2, meaningful_flags};
use super::chain::{Unknown, chain, sampler};
use super::graphics::fixed_functions;
use super::hasher::Hasher;

pub fn module_hash(words: &[u32]) -> u64 {
    let mut h = Hasher::new();
    let flags = 0;
    words.iter().chain([&flags]).for_each(|&word| h.word(word));
    h.finish()
}

/// For any object but a module. State that Fossilize ignores has been left out.
pub fn object_hash(tag: Tag, info: &Value) -> Result<u64, Unknown> {
    let h = &mut Hasher::new();
    match tag {
        Tag::Application => application(h, info)?,
        Tag::Sampler => sampler(h, info)?,
        Tag::SetLayout => set_layout(h, info)?,
        Tag::PipelineLayout => pipeline_layout(h, info),
        Tag::RenderPass => render_pass(h, info)?,
        Tag::Graphics => graphics_pipeline(h, info)?,
        Tag::Compute => compute_pipeline(h, info)?,
        Tag::RayTracing => ray_tracing_pipeline(h, info)?,
        Tag::Module => unreachable!("a module is hashed by its code"),
    }
    Ok(h.finish())
}

fn application(h: &mut Hasher, document: &Value) -> Result<(), Unknown> {
    let mut application = Hasher::new();
    application.uints(&document[APPLICATION_INFO], "applicationVersion apiVersion engineVersion");
    application.text(&document[APPLICATION_INFO]["applicationName"]);
    application.text(&document[APPLICATION_INFO]["engineName"]);

    let mut features = Hasher::new();
    features.uint(&document[FEATURES][ROBUST_BUFFER_ACCESS]);
    chain(&mut features, &document[FEATURES])?;

    h.wide(application.finish());
    h.wide(features.finish());
    Ok(())
}

fn set_layout(h: &mut Hasher, info: &Value) -> Result<(), Unknown> {
    h.counts(info, "bindings");
    h.uints(info, "flags");
    for binding in items(&info["bindings"]) {
        h.uints(binding, "binding descriptorCount descriptorType stageFlags");
        items(&binding["immutableSamplers"]).iter().for_each(|sampler| h.handle(sampler));
    }
    chain(h, info)
}

fn pipeline_layout(h: &mut Hasher, info: &Value) {
    h.counts(info, "setLayouts");
    for set in items(&info["setLayouts"]) {
        match as_handle(set).flatten() {
            Some(hash) => h.wide(hash),
            None => h.word(0),
        }
    }

    h.counts(info, "pushConstantRanges");
    h.each_with(&info["pushConstantRanges"], "stageFlags size offset");
    h.uints(info, "flags");
}

fn render_pass(h: &mut Hasher, info: &Value) -> Result<(), Unknown> {
    let is_second = is_render_pass_2(info);
    if is_second || info["flags"] != 0 {
        h.uints(info, "flags");
    }
    h.counts(info, "attachments dependencies subpasses");
    if is_second {
        h.counts(info, "correlatedViewMasks");
        h.word(2);
    }

    // Each kind of part has fields that only the second version has.
    let part = |h: &mut Hasher, part: &Value, names: &str, later: Option<&str>| {
        h.uints(part, names);
        later.filter(|_| is_second).into_iter().for_each(|name| h.uints(part, name));
        chain(h, part)
    };
    for attachment in items(&info["attachments"]) {
        h.uints(attachment, "flags initialLayout finalLayout format loadOp storeOp");
        part(h, attachment, "stencilLoadOp stencilStoreOp samples", None)?;
    }
    for dependency in items(&info["dependencies"]) {
        h.uints(dependency, "dependencyFlags dstAccessMask srcAccessMask srcSubpass dstSubpass");
        part(h, dependency, "srcStageMask dstStageMask", Some("viewOffset"))?;
    }

    for subpass in items(&info["subpasses"]) {
        h.uints(subpass, "flags");
        h.counts(subpass, "colorAttachments inputAttachments preserveAttachments");
        h.uints(subpass, "pipelineBindPoint");
        h.each(&subpass["preserveAttachments"]);

        let lists = ["colorAttachments", "inputAttachments", "resolveAttachments"];
        let depth = subpass.get("depthStencilAttachment");
        for reference in lists.into_iter().flat_map(|list| items(&subpass[list])).chain(depth) {
            part(h, reference, "attachment layout", Some("aspectMask"))?;
        }
        if depth.is_none() {
            h.word(0);
        }
        if is_second {
            part(h, subpass, "viewMask", None)?;
        }
    }

    h.each(&info["correlatedViewMasks"]);
    chain(h, info)
}

fn graphics_pipeline(h: &mut Hasher, info: &Value) -> Result<(), Unknown> {
    let dynamic_states = items(&info["dynamicState"]["dynamicState"]).iter().filter_map(as_int);
    h.dynamic_states = dynamic_states.map(vk::DynamicState::from_raw).collect();
    h.parts = hashed_parts(info);
    h.has_render_pass = as_handle(&info["renderPass"]).flatten().is_some();

    pipeline_flags(h, info);
    base(h, info);
    h.handle(&info["layout"]);
    h.handle(&info["renderPass"]);
    h.uints(info, "subpass");
    h.counts(info, "stages");
    dynamic_state(h, info);
    fixed_functions(h, info)?;
    items(&info["stages"]).iter().try_for_each(|one| stage(h, one))?;
    chain(h, info)
}

fn compute_pipeline(h: &mut Hasher, info: &Value) -> Result<(), Unknown> {
    h.handle(&info["layout"]);
    pipeline_flags(h, info);
    if !base(h, info) {
        h.word(0);
    }

    let stage = &info["stage"];
    h.handle(&stage["module"]);
    h.text(&stage["name"]);
    h.uints(stage, "flags stage");
    specialization(h, stage);
    chain(h, stage)?;
    chain(h, info)
}

fn ray_tracing_pipeline(h: &mut Hasher, info: &Value) -> Result<(), Unknown> {
    pipeline_flags(h, info);
    h.uints(info, "maxPipelineRayRecursionDepth");
    h.handle(&info["layout"]);
    if !base(h, info) {
        h.word(0);
    }

    h.counts(info, "stages");
    items(&info["stages"]).iter().try_for_each(|one| stage(h, one))?;
    match info.get("libraryInterface") {
        Some(sizes) => h.uints(sizes, "maxPipelineRayHitAttributeSize maxPipelineRayPayloadSize"),
        None => h.word(0),
    }
    dynamic_state(h, info);

    h.counts(info, "groups");
    h.each_with(
        &info["groups"],
        "type anyHitShader closestHitShader generalShader intersectionShader",
    );
    h.counts(&info["libraryInfo"], "libraries");
    items(&info["libraryInfo"]["libraries"]).iter().for_each(|library| h.handle(library));
    chain(h, info)
}

fn pipeline_flags(h: &mut Hasher, info: &Value) {
    let wide = find_structure(info, StructureType::PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR);
    let flags = as_uint(&info["flags"]).filter(|_| wide.is_none()).unwrap_or(0);
    h.word(meaningful_flags(flags.into()) as u32);
}

/// Whether there is one.
fn base(h: &mut Hasher, info: &Value) -> bool {
    let Some(hash) = as_handle(&info["basePipelineHandle"]).flatten() else { return false };
    h.wide(hash);
    h.uints(info, "basePipelineIndex");
    true
}

fn dynamic_state(h: &mut Hasher, info: &Value) {
    let Some(state) = info.get("dynamicState") else { return h.word(0) };
    h.counts(state, "dynamicState");
    h.uints(state, "flags");
    h.each(&state["dynamicState"]);
}

fn stage(h: &mut Hasher, stage: &Value) -> Result<(), Unknown> {
    h.uints(stage, "flags");
    h.text(&stage["name"]);
    h.uints(stage, "stage");
    h.handle(&stage["module"]);
    specialization(h, stage);
    chain(h, stage)
}

fn specialization(h: &mut Hasher, stage: &Value) {
    let Some(info) = stage.get("specializationInfo") else { return h.word(0) };
    let data = decode_base64(info["data"].as_str().unwrap_or_default()).unwrap_or_default();
    h.bytes(&data);
    h.wide(data.len() as u64);

    h.counts(info, "mapEntries");
    for entry in items(&info["mapEntries"]) {
        h.uints(entry, "offset");
        h.wide(entry["size"].as_u64().unwrap_or(0));
        h.uints(entry, "constantID");
    }
}
