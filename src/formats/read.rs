//! A path to an [`Input`], by what the file holds and not by its name.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use reducer_passes::ir::{MAX_BYTES, Module, ParseError, Version};

use super::{Format, Input, amber, assembly, sniff};
use crate::oracle::spirv_val::version_of_env;
use crate::search::Failure;

#[derive(Clone, Copy, Debug, Default)]
pub struct LoadOptions<'a> {
    /// The one shader to take from an Amber script.
    pub shader: Option<&'a str>,
    /// Gives the version of assembly that names none.
    pub target_env: Option<&'a str>,
}

/// An error names the file, what it seems to be, and what to do.
pub fn load(path: &Path, options: LoadOptions) -> Result<Input, Failure> {
    let input = read_within_limit(path).and_then(|bytes| decode(bytes, options));
    input.map_err(|error| format!("{}: {error}", path.display()).into())
}

fn read_within_limit(path: &Path) -> Result<Vec<u8>, Failure> {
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

fn decode(bytes: Vec<u8>, options: LoadOptions) -> Result<Input, Failure> {
    let input = match Module::parse(&bytes) {
        Ok(module) => {
            Input { module, contents: bytes, format: Format::Binary, assumption: None, amber: None }
        }
        Err(error) => {
            let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
            if amber::is_script(&text) {
                return amber::load(text.into_owned(), options.shader);
            } else if !assembly::is_assembly(&text) {
                return Err(sniff::explain(&error, &bytes, &text).into());
            }
            from_assembly(text.replace("\r\n", "\n"), options)?
        }
    };
    match options.shader {
        Some(_) => Err("--shader picks a shader of an Amber script, and this is not one".into()),
        None => Ok(input),
    }
}

fn from_assembly(text: String, options: LoadOptions) -> Result<Input, Failure> {
    let named = assembly::header_version(&text).or(options.target_env.and_then(version_of_env));
    let version = named.unwrap_or(Version::one_dot(6));
    let assumption = named.is_none().then(|| {
        format!(
            "the assembly names no version, so it is read as SPIR-V {version}, as spirv-as would; \
             to choose another, start it with a line such as '; Version: 1.0'"
        )
    });
    let module = assembly::assemble(&text, version)?;
    Ok(Input { module, contents: text.into(), format: Format::Assembly, assumption, amber: None })
}
