//! Assembly, at the version that the script names or else at one that fits it.

use reducer_passes::ir::{Module, Version};

use super::{ShaderSource, vulkan_env};
use crate::error::AnyError;
use crate::formats::assembly::{blames_version, header_version};
use crate::formats::script::ScriptError;
use crate::tool::Tool;

/// The oldest first, since more devices take it. 1.3 has all of 1.1 and 1.2, on the same Vulkan.
const MINOR_VERSIONS: [u32; 5] = [0, 3, 4, 5, 6];

pub fn assemble(source: &ShaderSource<'_>) -> Result<Module, ScriptError> {
    if let Some(version) = source.named_version()? {
        return assemble_at(source, version);
    }

    // The newest version knows every instruction, and an older one differs only in the header.
    let module = assemble_at(source, Version::one_dot(6))?;
    let hint = header_version(source.text).filter(|version| version.minor() <= 6);
    let version = valid_version(&module, hint).map_err(|error| source.error(error))?;
    Module::parse(&bytes_at(&module, version)).map_err(|error| source.error(error))
}

fn assemble_at(source: &ShaderSource<'_>, version: Version) -> Result<Module, ScriptError> {
    let flags = ["--preserve-numeric-ids", "--target-env", &format!("spv{version}")];
    let outcome = source.tool("spirv-as", "SPIRV-Tools")?.convert(&flags, source.text.as_bytes());

    match outcome.map_err(|error| source.error(error))? {
        Ok(binary) => Module::parse(&binary).map_err(|error| source.error(error)),
        Err(complaint) => Err(match located(&complaint) {
            Some((line, cause)) => source.error_at(line, cause),
            None => source.error(format!("spirv-as rejects the shader: {complaint}")),
        }),
    }
}

/// From `error: LINE: COLUMN: CAUSE`.
fn located(complaint: &str) -> Option<(u32, &str)> {
    let (line, rest) = complaint.lines().next()?.strip_prefix("error: ")?.split_once(": ")?;
    let (_column, cause) = rest.split_once(": ")?;
    Some((line.parse().ok()?, cause))
}

/// The first at which the module is valid for Vulkan or, failing that, invalid for another reason.
fn valid_version(module: &Module, hint: Option<Version>) -> Result<Version, AnyError> {
    let default = hint.unwrap_or(Version::one_dot(0));
    let Some(validator) = Tool::find("spirv-val") else { return Ok(default) };

    let others = MINOR_VERSIONS.map(Version::one_dot).into_iter();
    let mut unblamed = None;
    for version in hint.into_iter().chain(others.filter(|version| Some(*version) != hint)) {
        // These rules hang on features of the device, not on the version.
        let relaxations = ["--skip-block-layout", "--allow-localsizeid"];
        let flags = [&relaxations[..], &["--target-env", vulkan_env(version)]].concat();
        let run = validator.check(&flags, &bytes_at(module, version))?;
        if run.succeeded() {
            return Ok(version);
        } else if !blames_version(&run.output()) {
            unblamed.get_or_insert(version);
        }
    }
    Ok(unblamed.unwrap_or(default))
}

fn bytes_at(module: &Module, version: Version) -> Vec<u8> {
    let word =
        if module.header().big_endian { version.0.to_be_bytes() } else { version.0.to_le_bytes() };

    let mut bytes = module.to_bytes();
    bytes[4..8].copy_from_slice(&word);
    bytes
}
