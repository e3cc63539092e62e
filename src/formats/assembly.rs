//! SPIR-V assembly, through the installed `spirv-as` and `spirv-dis`.

use reducer_passes::ir::{Module, Version};

use crate::oracle::tool::Tool;
use crate::search::Failure;

/// How a disassembly spells ids.
#[derive(Clone, Copy, Debug)]
pub enum Ids {
    /// Assembles back to the same ids.
    Numeric,
    /// Easier to read: `%float`, `%main`.
    Named,
}

/// The text, or the complaint of `spirv-dis`.
pub fn disassemble(binary: &[u8], ids: Ids) -> Result<Result<String, String>, Failure> {
    let flags: &[&str] = match ids {
        Ids::Numeric => &["--raw-id"],
        Ids::Named => &[],
    };
    let text = tool("spirv-dis")?.convert(flags, binary)?;
    Ok(text.map(|text| String::from_utf8_lossy(&text).into_owned()))
}

pub fn assemble(text: &str, version: Version) -> Result<Module, Failure> {
    let flags = ["--preserve-numeric-ids", "--target-env", &format!("spv{version}")];
    let binary = tool("spirv-as")?.convert(&flags, text.as_bytes())?;
    Ok(Module::parse(&binary.map_err(|complaint| format!("spirv-as rejects it: {complaint}"))?)?)
}

/// From the `; Version: 1.3` among the comments that open the text.
pub fn header_version(text: &str) -> Option<Version> {
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    lines.map_while(|line| line.strip_prefix(';')).find_map(|comment| {
        let minor = comment.trim().strip_prefix("Version:")?.trim().strip_prefix("1.")?;
        Some(Version::one_dot(minor.parse::<u8>().ok()?.into()))
    })
}

/// Whether the first line that is not a comment is an instruction.
pub fn is_assembly(text: &str) -> bool {
    let mut lines = text.lines().map(str::trim);
    let first = lines.find(|line| !line.is_empty() && !line.starts_with(';')).unwrap_or("");
    let opcode = match first.split_once('=') {
        Some((result, rest)) if result.starts_with('%') => rest.trim_start(),
        _ => first,
    };
    opcode.strip_prefix("Op").is_some_and(|name| name.starts_with(|c: char| c.is_ascii_uppercase()))
}

fn tool(name: &str) -> Result<Tool, String> {
    Tool::find(name).ok_or_else(|| {
        format!("SPIR-V assembly needs {name}, which is not on PATH; install SPIRV-Tools")
    })
}
