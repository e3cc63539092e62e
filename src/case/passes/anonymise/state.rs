//! What could be recognised in a case's state, and in what it asks of the device.

use std::sync::LazyLock;

use reducer_passes::anonymise::{Remnant, is_plain_integer, is_plain_real};
use reducer_passes::spirv::Op;
use regex::Regex;

use super::super::references::all_commands;
use crate::case::needs::is_registered;
use crate::case::{Action, Case, DeviceRequirement};
use crate::pattern::fixed;

/// Amber's framebuffer, and `VK_LOD_CLAMP_NONE`.
const DEFAULTS: [f64; 2] = [250.0, 1000.0];

/// In debug output, which misses no field. Strings and the ids of parts are passed over.
static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    fixed(r#"(?-u)"(\\[ -~]|[ !#-\[\]-~])*"|Id\(\d+\)|(?<number>-?\b\d+(\.\d+)?(e-?\d+)?\b)"#)
});

pub fn remnants(case: &Case) -> Vec<Remnant> {
    let mut all = Vec::new();
    let mut add = |kind, described: String| {
        let numbers = NUMBER.captures_iter(&described).filter_map(|found| found.name("number"));
        let unusual = numbers.map(|number| number.as_str()).filter(|text| !is_plain(text));
        all.extend(unusual.map(|text| Remnant { kind, text: text.into() }));
    };

    case.pipelines.values().for_each(|one| add("pipeline state", format!("{:?}", one.kind)));
    case.samplers.values().for_each(|sampler| add("sampler state", format!("{sampler:?}")));
    case.buffers.values().for_each(|buffer| add("image size", format!("{:?}", buffer.image)));
    for command in all_commands(case) {
        if let Action::Run { work, .. } = &command.action {
            add("draw or dispatch", format!("{work:?}"));
        }
    }

    let required = case.requirements.iter().filter_map(|requirement| match requirement {
        DeviceRequirement::Feature(name)
        | DeviceRequirement::DeviceExtension(name)
        | DeviceRequirement::InstanceExtension(name) => Some(name.clone()),
        _ => None,
    });
    let instructions = case.modules().flat_map(|module| module.instructions());
    let declared = instructions
        .filter(|instruction| instruction.op == Op::Extension)
        .map(|extension| String::from_utf8_lossy(&extension.text()).into_owned());

    let unknown = required.chain(declared).filter(|name| !is_registered(name));
    all.extend(unknown.map(|name| Remnant { kind: "extension", text: format!("{name:?}") }));
    all
}

fn is_plain(number: &str) -> bool {
    number.parse().is_ok_and(is_plain_integer)
        || number.parse().is_ok_and(|real| is_plain_real(real) || DEFAULTS.contains(&real))
}
