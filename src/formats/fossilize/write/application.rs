//! The application's entry, from which the replayer sets up its device.

use ash::vk;
use serde_json::{Map, Value, json};

use super::super::application::{APPLICATION_INFO, FEATURES, ROBUST_BUFFER_ACCESS, ROBUSTNESS};
use super::super::container::Tag;
use super::entries::Entries;
use super::json::{bit, link, parse_extra, with_extras};
use crate::case::{Case, DeviceRequirement, Origin};
use crate::formats::script::Inexpressible;

/// The replayer enables all other features that the device has, so only robustness is recorded.
pub fn add(case: &Case, entries: &mut Entries) -> Result<(), Inexpressible> {
    let is_required =
        |name: &str| case.requirements.contains(&DeviceRequirement::Feature(name.into()));
    let mut features = json!({ROBUST_BUFFER_ACCESS: bit(is_required(ROBUST_BUFFER_ACCESS))});
    for (kind, names) in ROBUSTNESS {
        if names.iter().any(|name| is_required(name)) {
            let flags = names.iter().map(|&name| (name.into(), bit(is_required(name)).into()));
            link(&mut features, kind, Value::Object(Map::from_iter(flags)));
        }
    }

    // What a script has here is about running it.
    let mut extras = case.extras.clone();
    extras.retain(|_, _| case.origin == Origin::Archive);
    let application = match extras.remove(APPLICATION_INFO) {
        Some(json) => parse_extra(APPLICATION_INFO, &json)?,
        None => json!({
            "applicationVersion": 0,
            "engineVersion": 0,
            "apiVersion": vk::make_api_version(0, 1, minor_version(case), 0),
        }),
    };

    let document =
        json!({APPLICATION_INFO: application, FEATURES: with_extras(features, &extras)?});
    entries.add(Tag::Application, document).map(drop)
}

/// The replayer skips a module that is too new for the application's version of Vulkan.
fn minor_version(case: &Case) -> u32 {
    let stages = case.pipelines.values().flat_map(|pipeline| &pipeline.stages);
    let shaders = stages.filter_map(|stage| case.shaders.get(&stage.shader));
    let for_modules = shaders.map(|shader| match shader.module.version().minor() {
        ..=3 => 1,
        4 | 5 => 2,
        _ => 3,
    });

    let required = case.requirements.iter().filter_map(|requirement| match requirement {
        DeviceRequirement::ApiVersion { minor } => Some(*minor),
        _ => None,
    });
    for_modules.chain(required).fold(1, u32::max)
}
