//! A path to an [`Input`], by what the file holds and not by its name.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use reducer_passes::ir::{MAX_BYTES, Module, ParseError, Version};
use reducer_passes::spirv::Op;

use super::input::{Format, Input};
use super::{amber_blocks, assembly, numbers, paste, sniff};
use crate::error::AnyError;
use crate::validation::version_of_env;

#[derive(Clone, Copy, Debug, Default)]
pub struct LoadOptions<'a> {
    /// The one shader to take from an Amber script.
    pub shader: Option<&'a str>,
    /// Gives the version of assembly that names none.
    pub target_env: Option<&'a str>,
}

/// An error names the file, what it seems to be, and what to do.
pub fn load(path: &Path, options: LoadOptions) -> Result<Input, AnyError> {
    let input = read_within_limit(path).and_then(|bytes| decode(bytes, options));
    input.map_err(|error| format!("{}: {error}", path.display()).into())
}

fn read_within_limit(path: &Path) -> Result<Vec<u8>, AnyError> {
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

fn decode(bytes: Vec<u8>, options: LoadOptions) -> Result<Input, AnyError> {
    let input = match parse_binary(&bytes) {
        Ok(module) => Input::binary(module),
        Err(error @ ParseError::NotSpirv { .. }) => {
            let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
            if amber_blocks::is_script(&text) {
                return Input::amber(text.into_owned(), options.shader);
            }
            from_text(&text, options)?.ok_or_else(|| sniff::explain(&error, &bytes, &text))?
        }
        Err(error) => return Err(sniff::explain(&error, &bytes, "").into()),
    };
    match options.shader {
        Some(_) => Err("--shader picks a shader of an Amber script, and this is not one".into()),
        None => Ok(input),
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
fn from_text(text: &str, options: LoadOptions) -> Result<Option<Input>, AnyError> {
    // A C string is dumped with its terminator.
    let text = text.trim_end_matches('\0');
    if text.contains('\0') || sniff::is_other_script(text) {
        return Ok(None);
    }

    let text = paste::plain(text);
    if let Some(pasted) = paste::assembly(&text) {
        return from_assembly(pasted, options).map(Some);
    }

    let Some(bytes) = numbers::read(&text).transpose()? else { return Ok(None) };
    let explain = |error| {
        format!("it is SPIR-V written out as numbers, but {}", sniff::explain(&error, &bytes, ""))
    };
    let mut input = Input::binary(parse_binary(&bytes).map_err(explain)?);
    input.was_numbers = true;
    Ok(Some(input))
}

fn from_assembly(pasted: paste::PastedAssembly, options: LoadOptions) -> Result<Input, AnyError> {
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
            let newest = options.target_env.and_then(version_of_env);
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

    let contents = header + text.trim_start_matches('\n');
    Ok(Input::new(module, contents.into(), Format::Assembly, assumptions))
}
