//! A file that holds one module: a binary, its numbers, or assembly.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use reducer_passes::ir::{MAX_BYTES, Module, ParseError, Version};
use reducer_passes::spirv::Op;

use super::splice::SplicedScript;
use super::{amber, assembly, numbers, paste, sniff};
use crate::error::AnyError;
use crate::validation::version_of_env;

pub struct ModuleFile {
    pub module: Module,
    /// The text, cleaned up, if it is assembly.
    pub assembly: Option<String>,
    /// What had to be assumed to read the file.
    pub assumptions: Vec<String>,
    pub was_numbers: bool,
}

impl ModuleFile {
    fn binary(module: Module) -> Self {
        Self { module, assembly: None, assumptions: Vec::new(), was_numbers: false }
    }
}

/// Of an Amber script, its first assembly shader. An error names the file.
pub fn load_module(path: &Path) -> Result<Module, AnyError> {
    let load = || {
        let bytes = read_within_limit(path)?;
        let text = encoding_rs::UTF_8.decode(&bytes).0;
        if !amber::is_script(&text) {
            return Ok(decode(&bytes, None)?.module);
        }

        let (_, case) = SplicedScript::new(&text, None)?;
        Ok(case.modules().next().ok_or("it has no shader")?.clone())
    };
    load().map_err(|error: AnyError| format!("{}: {error}", path.display()).into())
}

pub(super) fn read_within_limit(path: &Path) -> Result<Vec<u8>, AnyError> {
    let file = File::open(path).map_err(|error| format!("cannot read it: {error}"))?;
    let metadata = file.metadata()?;
    if metadata.is_dir() {
        return Err(
            "this is a directory; give one module, or see 'spv-reduce triage --help'".into()
        );
    }
    let mut bytes = Vec::new();
    // The length of a pipe is known only once it has been read.
    if metadata.len() > MAX_BYTES as u64
        || file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)? > MAX_BYTES
    {
        return Err(ParseError::TooLarge.into());
    }
    Ok(bytes)
}

/// `target_env` gives the version of assembly that names none.
pub(super) fn decode(bytes: &[u8], target_env: Option<&str>) -> Result<ModuleFile, AnyError> {
    match parse_binary(bytes) {
        Ok(module) => Ok(ModuleFile::binary(module)),
        Err(error @ ParseError::NotSpirv { .. }) => {
            let (text, ..) = encoding_rs::UTF_8.decode(bytes);
            Ok(from_text(&text, target_env)?.ok_or_else(|| sniff::explain(&error, bytes, &text))?)
        }
        Err(error) => Err(sniff::explain(&error, bytes, "").into()),
    }
}

/// A binary that was dumped from a buffer has zeros after it.
fn parse_binary(bytes: &[u8]) -> Result<Module, ParseError> {
    Module::parse(bytes).or_else(|error| {
        let end = match error {
            ParseError::PartialWord { offset, .. } | ParseError::ZeroWordCount { offset } => {
                offset * 4
            }
            _ => return Err(error),
        };
        let is_padding = bytes[end..].iter().all(|&byte| byte == 0);
        let unpadded = is_padding.then(|| parse_binary(&bytes[..end]).ok()).flatten();
        // A file that was cut short may be filled up with zeros too.
        let is_whole = |module: &Module| {
            let functions = module.all(Op::Function).count();
            functions > 0 && functions == module.all(Op::FunctionEnd).count()
        };
        unpadded.filter(is_whole).ok_or(error)
    })
}

/// `None` if the text is no module in any spelling.
fn from_text(text: &str, target_env: Option<&str>) -> Result<Option<ModuleFile>, AnyError> {
    // A C string is dumped with its terminator.
    let text = text.trim_end_matches('\0');
    if text.contains('\0') || sniff::is_other_script(text) {
        return Ok(None);
    }

    let text = paste::plain(text);
    if let Some(pasted) = paste::assembly(&text) {
        return from_assembly(pasted, target_env).map(Some);
    }

    let Some(bytes) = numbers::read(&text).transpose()? else { return Ok(None) };
    let explain = |error| {
        format!("it is SPIR-V written out as numbers, but {}", sniff::explain(&error, &bytes, ""))
    };
    let module = parse_binary(&bytes).map_err(explain)?;
    Ok(Some(ModuleFile { was_numbers: true, ..ModuleFile::binary(module) }))
}

fn from_assembly(
    pasted: paste::PastedAssembly,
    target_env: Option<&str>,
) -> Result<ModuleFile, AnyError> {
    let paste::PastedAssembly { text, dropped } = pasted;
    let mut assumptions = Vec::new();
    if let [first, others @ ..] = &dropped[..] {
        let more =
            if others.is_empty() { String::new() } else { format!(", like {} more", others.len()) };
        assumptions.push(format!("line {first} is no assembly and is left out{more}"));
    }

    let (module, header) = match assembly::header_version(&text) {
        Some(version) => (assembly::assemble(&text, version)?, String::new()),
        None => {
            let newest = target_env.and_then(version_of_env);
            let versions: Vec<_> = match newest {
                Some(newest) => (0..=newest.minor()).rev().map(Version::one_dot).collect(),
                None => (0..=6).map(Version::one_dot).collect(),
            };
            let module = assembly::assemble_at_valid_version(&text, &versions)?;

            let version = module.version();
            if Some(version) != newest {
                assumptions.push(format!(
                    "the assembly names no version, so it is read as SPIR-V {version}, which fits it; \
                     to choose another, start it with a line such as '; Version: 1.3'"
                ));
            }
            (module, format!("; SPIR-V\n; Version: {version}\n"))
        }
    };

    let assembly = Some(header + text.trim_start_matches('\n'));
    Ok(ModuleFile { module, assembly, assumptions, was_numbers: false })
}
