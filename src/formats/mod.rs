//! The files that people have: binaries, assembly and Amber scripts.

mod amber;
mod assembly;
mod read;
mod sniff;

use std::borrow::Cow;
use std::path::Path;

pub use assembly::{Ids, disassemble};
pub use read::{LoadOptions, load};
use reducer_passes::ir::Module;

use crate::search::Failure;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Binary,
    Assembly,
    Amber,
}

impl Format {
    /// The format that a path's extension names, if it names one.
    pub fn named_by(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "spv" | "spirv" => Some(Self::Binary),
            "spvasm" | "asm" | "spvt" | "dis" | "txt" => Some(Self::Assembly),
            "amber" => Some(Self::Amber),
            _ => None,
        }
    }

    pub fn extension(self) -> &'static str {
        match self {
            Self::Binary => "spv",
            Self::Assembly => "spvasm",
            Self::Amber => "amber",
        }
    }
}

/// A module to reduce, and the file around it.
#[derive(Clone, Debug)]
pub struct Input {
    pub module: Module,
    /// The whole file, as the test gets it on its first run.
    pub contents: Vec<u8>,
    pub format: Format,
    /// What had to be assumed to read the file.
    pub assumption: Option<String>,
    amber: Option<amber::Place>,
}

/// A file's contents, or why the format cannot hold the module.
pub type Encoded<'a> = Result<Cow<'a, [u8]>, String>;

impl Input {
    /// A file in `format` with this binary in place of the input's module.
    pub fn encode<'a>(&'a self, binary: &'a [u8], format: Format) -> Result<Encoded<'a>, Failure> {
        if format == Format::Binary {
            return Ok(Ok(binary.into()));
        }
        let is_unchanged =
            binary.len() == self.module.byte_count() && binary == self.module.to_bytes();
        if is_unchanged && format == self.format {
            return Ok(Ok(self.contents[..].into()));
        }
        let text = match (format, &self.amber) {
            (Format::Amber, Some(place)) => place.script_with(binary, self.module.version())?,
            (Format::Amber, None) => Err("the input is not an Amber script".into()),
            _ => disassemble(binary, Ids::Numeric)?,
        };
        Ok(text.map(|text| text.into_bytes().into()))
    }

    /// The name of the shader being reduced, in an Amber script.
    pub fn shader_name(&self) -> Option<&str> {
        self.amber.as_ref().map(amber::Place::name)
    }

    /// The shaders of an Amber script that wait for their turn.
    pub fn later_modules(&self) -> impl Iterator<Item = &Module> {
        self.amber.iter().flat_map(amber::Place::later_modules)
    }

    /// The next shader of an Amber script, once this one has become `reduced`.
    pub fn next_shader(&self, reduced: &Module) -> Result<Option<Self>, Failure> {
        let Some(place) = &self.amber else { return Ok(None) };
        let script = self.encode(&reduced.to_bytes(), Format::Amber)??.into_owned();
        Ok(place.next(String::from_utf8(script)?))
    }
}
