//! Makes Fossilize archives without the program's own writer. Hashes are only unique.

use std::io::Read;

use base64::prelude::*;
use serde_json::{Value, json};

pub const NULL_HANDLE: &str = "0000000000000000";

const STAGES: [&str; 14] = [
    "vert", "tesc", "tese", "geom", "frag", "comp", "task", "mesh", "rgen", "rahit", "rchit",
    "rmiss", "rint", "rcall",
];

pub struct ArchiveBuilder {
    pub bytes: Vec<u8>,
    count: u64,
    packs: bool,
}

impl ArchiveBuilder {
    pub fn new() -> Self {
        Self { bytes: b"\x81FOSSILIZEDB\0\0\0\x06".to_vec(), count: 0, packs: true }
    }

    /// Its entries can be searched as text.
    pub fn unpacked() -> Self {
        Self { packs: false, ..Self::new() }
    }

    /// What the next entry will be known by.
    pub fn next_handle(&self) -> String {
        format!("{:016x}", self.count + 1)
    }

    /// An entry as it is given: `words` are its packing, its checksum and its unpacked size.
    pub fn raw_entry(&mut self, section: &str, stored: &[u8], words: [u32; 3]) -> String {
        let handle = self.next_handle();
        self.count += 1;
        self.bytes.extend(format!("{:024x}{handle}", tag(section)).bytes());
        self.bytes
            .extend([stored.len() as u32].into_iter().chain(words).flat_map(u32::to_le_bytes));
        self.bytes.extend(stored);
        handle
    }

    pub fn entry(&mut self, section: &str, payload: &[u8]) -> String {
        let (stored, packing) =
            if self.packs { (deflate(payload), 2) } else { (payload.to_vec(), 1) };
        self.raw_entry(section, &stored, [packing, crc32fast::hash(&stored), payload.len() as u32])
    }

    /// `section` is such as `samplers`. Returns the object's handle.
    pub fn add(&mut self, section: &str, info: Value) -> String {
        let document = json!({"version": 6, section: {self.next_handle(): info}});
        self.entry(section, document.to_string().as_bytes())
    }

    pub fn application(&mut self, name: &str, features: Value) {
        let info = json!({
            "applicationName": name, "applicationVersion": 1, "engineVersion": 2,
            "apiVersion": 0x40_3000,
        });
        let document =
            json!({"version": 6, "applicationInfo": info, "physicalDeviceFeatures": features});
        self.entry("applicationInfo", document.to_string().as_bytes());
    }

    /// Adds the module, and returns the stage's create-info. `kind` is such as `vert`.
    pub fn stage(&mut self, kind: &str, code: &[u8]) -> Value {
        let module =
            json!({"flags": 0, "codeSize": code.len(), "code": BASE64_STANDARD.encode(code)});
        let bit = 1 << STAGES.iter().position(|stage| *stage == kind).unwrap();
        json!({"flags": 0, "stage": bit, "name": "main", "module": self.add("shaderModules", module)})
    }

    /// One set with these bindings, and 128 bytes of push constants.
    pub fn layout(&mut self, bindings: Value) -> String {
        let set = self.add("setLayouts", json!({"flags": 0, "bindings": bindings}));
        let ranges = json!([{"stageFlags": 0x7fff_ffff, "offset": 0, "size": 128}]);
        self.add(
            "pipelineLayouts",
            json!({"flags": 0, "setLayouts": [set], "pushConstantRanges": ranges}),
        )
    }

    /// The fields that every kind of pipeline has. Bindings 0 to 3 are storage buffers.
    pub fn pipeline_info(&mut self) -> Value {
        let bindings = (0..4).map(|binding| {
            json!({
                "binding": binding, "descriptorType": 7, "descriptorCount": 1,
                "stageFlags": 0x7fff_ffff,
            })
        });
        let layout = self.layout(bindings.collect());
        json!({"flags": 0, "layout": layout, "basePipelineHandle": NULL_HANDLE, "basePipelineIndex": -1})
    }

    pub fn compute_info(&mut self, code: &[u8]) -> Value {
        merged(self.pipeline_info(), json!({"stage": self.stage("comp", code)}))
    }

    pub fn compute(&mut self, code: &[u8]) -> String {
        let info = self.compute_info(code);
        self.add("computePipelines", info)
    }

    /// With no vertex input, and a render pass with one colour attachment.
    pub fn graphics_info(&mut self, stages: &[(&str, &[u8])]) -> Value {
        let subpass =
            json!({"flags": 0, "pipelineBindPoint": 0, "colorAttachments": [reference(0, 2)]});
        let pass = json!({"flags": 0, "attachments": [attachment(37)], "subpasses": [subpass]});
        let has_patches = stages.iter().any(|(kind, _)| *kind == "tesc");
        let stages: Value = stages.iter().map(|(kind, code)| self.stage(kind, code)).collect();

        let blending = zeros(
            "blendEnable srcColorBlendFactor dstColorBlendFactor colorBlendOp srcAlphaBlendFactor \
             dstAlphaBlendFactor alphaBlendOp",
            json!({"colorWriteMask": 15}),
        );
        let face =
            zeros("failOp passOp depthFailOp compareOp compareMask writeMask reference", json!({}));
        let state = json!({
            "stages": stages,
            "renderPass": self.add("renderPasses", pass),
            "subpass": 0,
            "dynamicState": {"flags": 0, "dynamicState": [0, 1]},
            "vertexInputState": {"flags": 0, "attributes": [], "bindings": []},
            "inputAssemblyState":
                zeros("flags primitiveRestartEnable", json!({"topology": if has_patches { 10 } else { 3 }})),
            "tessellationState": {"flags": 0, "patchControlPoints": 3},
            "viewportState": {"flags": 0, "viewportCount": 1, "scissorCount": 1},
            "rasterizationState": zeros(
                "flags depthClampEnable rasterizerDiscardEnable polygonMode cullMode frontFace \
                 depthBiasEnable depthBiasConstantFactor depthBiasClamp depthBiasSlopeFactor",
                json!({"lineWidth": 1.0}),
            ),
            "multisampleState": zeros(
                "flags sampleShadingEnable minSampleShading alphaToCoverageEnable alphaToOneEnable",
                json!({"rasterizationSamples": 1}),
            ),
            "depthStencilState": zeros(
                "flags depthTestEnable depthWriteEnable depthCompareOp depthBoundsTestEnable \
                 stencilTestEnable minDepthBounds maxDepthBounds",
                json!({"front": face, "back": face}),
            ),
            "colorBlendState": zeros(
                "flags logicOpEnable logicOp",
                json!({"blendConstants": [0.0, 0.0, 0.0, 0.0], "attachments": [blending]}),
            ),
        });
        merged(self.pipeline_info(), state)
    }

    pub fn graphics(&mut self, stages: &[(&str, &[u8])]) -> String {
        let info = self.graphics_info(stages);
        self.add("graphicsPipelines", info)
    }
}

fn tag(section: &str) -> u64 {
    match section {
        "applicationInfo" => 0,
        "samplers" => 1,
        "setLayouts" => 2,
        "pipelineLayouts" => 3,
        "shaderModules" => 4,
        "renderPasses" | "renderPasses2" => 5,
        "graphicsPipelines" => 6,
        "computePipelines" => 7,
        "raytracingPipelines" => 9,
        _ => panic!("no section is named {section}"),
    }
}

pub fn deflate(payload: &[u8]) -> Vec<u8> {
    let mut stored = Vec::new();
    flate2::read::ZlibEncoder::new(payload, flate2::Compression::fast())
        .read_to_end(&mut stored)
        .unwrap();
    stored
}

/// `object` with the fields of `others`. A null takes a field away.
pub fn merged(mut object: Value, others: Value) -> Value {
    let fields = object.as_object_mut().unwrap();
    fields.extend(others.as_object().unwrap().clone());
    fields.retain(|_, value| !value.is_null());
    object
}

/// An object in which the fields of these names are 0.
pub fn zeros(names: &str, others: Value) -> Value {
    merged(names.split(' ').map(|name| (name, 0)).collect(), others)
}

pub fn attachment(format: u32) -> Value {
    let fields = json!({"format": format, "samples": 1, "initialLayout": 1, "finalLayout": 1});
    zeros("flags loadOp storeOp stencilLoadOp stencilStoreOp", fields)
}

pub fn reference(attachment: u32, layout: u32) -> Value {
    json!({"attachment": attachment, "layout": layout})
}
