//! SPIR-V assembly, through the installed `spirv-as` and `spirv-dis`.

use std::sync::{Arc, Mutex, Weak};

use reducer_passes::ir::{Module, Version};

use crate::error::AnyError;
use crate::sync::lock;
use crate::sys::LINE_END;
use crate::tool::Tool;

/// How a disassembly spells ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    Ok(text.map(|text| String::from_utf8_lossy(&text).replace(LINE_END, "\n")))
}

/// As [`disassemble`], for the writers of scripts, most of whose modules are those of the last call.
pub fn disassemble_shared(
    module: &Arc<Module>,
    ids: Ids,
) -> Result<Result<Arc<str>, String>, AnyError> {
    /// A weak pointer keeps its address from being used again.
    type Known = (Weak<Module>, Ids, Arc<str>);
    static KNOWN: Mutex<Vec<Known>> = Mutex::new(Vec::new());

    let mut known = lock(&KNOWN);
    known.retain(|(module, ..)| module.strong_count() > 0);
    let same = |entry: &&Known| entry.0.as_ptr() == Arc::as_ptr(module) && entry.1 == ids;
    if let Some((.., text)) = known.iter().find(same) {
        return Ok(Ok(Arc::clone(text)));
    }
    drop(known);

    let text = disassemble(&module.to_bytes(), ids)?.map(Arc::<str>::from);
    if let Ok(text) = &text {
        lock(&KNOWN).push((Arc::downgrade(module), ids, Arc::clone(text)));
    }
    Ok(text)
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

        if !blames_version(&run.output()) {
            unblamed.get_or_insert(module);
        }
    }
    Ok(unblamed.unwrap_or(at_newest))
}

/// Whether this complaint of `spirv-val` might not hold at another version.
pub fn blames_version(complaint: &str) -> bool {
    let signs = ["version", "SPIR-V 1.", "interface", "requires one of these extensions"];
    signs.iter().any(|sign| complaint.contains(sign))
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
