//! SPIR-V assembly, through the installed `spirv-as` and `spirv-dis`.

use reducer_passes::ir::{Module, Version};

use crate::error::AnyError;
use crate::tool::Tool;

/// How a disassembly spells ids.
#[derive(Clone, Copy, Debug)]
pub enum Ids {
    /// Assembles back to the same ids.
    Numeric,
    /// Easier to read: `%float`, `%main`.
    Named,
}

/// The text, or the complaint of `spirv-dis`.
pub fn disassemble(binary: &[u8], ids: Ids) -> Result<Result<String, String>, AnyError> {
    let flags: &[&str] = match ids {
        Ids::Numeric => &["--raw-id"],
        Ids::Named => &[],
    };
    let text = tool("spirv-dis")?.convert(flags, binary)?;
    Ok(text.map(|text| String::from_utf8_lossy(&text).into_owned()))
}

pub fn assemble(text: &str, version: Version) -> Result<Module, AnyError> {
    let flags = ["--preserve-numeric-ids", "--target-env", &format!("spv{version}")];
    let binary = tool("spirv-as")?.convert(&flags, text.as_bytes())?;
    Ok(Module::parse(&binary.map_err(|complaint| format!("spirv-as rejects it: {complaint}"))?)?)
}

/// At the first of these versions that `spirv-val` accepts or, for an invalid module, does not blame.
pub fn assemble_at_valid_version(text: &str, versions: &[Version]) -> Result<Module, AnyError> {
    let newest = versions.iter().copied().max().unwrap_or(Version::one_dot(6));
    let at_newest = assemble(text, newest)?;
    let Some(validator) = Tool::find("spirv-val") else { return Ok(at_newest) };

    let mut unblamed = None;
    for &version in versions {
        let Ok(module) = assemble(text, version) else { continue };
        let flags = ["--skip-block-layout", "--target-env", &format!("spv{version}")];
        let run = validator.check(&flags, &module.to_bytes())?;
        if run.succeeded() {
            return Ok(module);
        }

        let complaint = run.output();
        if !["version", "SPIR-V 1.", "interface"].iter().any(|word| complaint.contains(word)) {
            unblamed.get_or_insert(module);
        }
    }
    Ok(unblamed.unwrap_or(at_newest))
}

/// From the `; Version: 1.3` among the comments that open the text.
pub fn header_version(text: &str) -> Option<Version> {
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    lines.map_while(|line| line.strip_prefix(';')).find_map(|comment| {
        let minor = comment.trim().strip_prefix("Version:")?.trim().strip_prefix("1.")?;
        Some(Version::one_dot(minor.parse::<u8>().ok()?.into()))
    })
}

fn tool(name: &str) -> Result<Tool, String> {
    Tool::find(name).ok_or_else(|| {
        format!("SPIR-V assembly needs {name}, which is not on PATH; install SPIRV-Tools")
    })
}
