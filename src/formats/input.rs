//! A module to reduce, and the file around it.

use std::borrow::Cow;
use std::path::Path;

use reducer_passes::ir::Module;
use reducer_passes::policy::Policy;

use super::amber_blocks;
use super::assembly::{Ids, disassemble};
use crate::error::AnyError;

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

    pub fn description(self) -> &'static str {
        match self {
            Self::Binary => "a SPIR-V binary",
            Self::Assembly => "SPIR-V assembly",
            Self::Amber => "an Amber script",
        }
    }

    /// A file as long as this one that holds no module: zeros, or nothing but comments.
    pub fn blanked(self, file: &[u8]) -> Vec<u8> {
        let comment = match self {
            Self::Binary => return vec![0; file.len()],
            Self::Assembly => b';',
            Self::Amber => b'#',
        };
        let mut blank = file.to_vec();
        let lines = blank.split_mut(|&byte| byte == b'\n');
        // A tool may quote the first bytes, which are a comment already.
        for line in lines.filter(|line| line.first().is_some_and(|&first| first != comment)) {
            line.fill(b' ');
            line[0] = comment;
        }
        blank
    }
}

#[derive(Clone, Debug)]
pub struct Input {
    pub module: Module,
    /// The whole file, as the test gets it on its first run.
    pub contents: Vec<u8>,
    pub format: Format,
    /// What had to be assumed to read the file.
    pub assumptions: Vec<String>,
    /// The file spelled the binary out in text.
    pub was_numbers: bool,
    amber: Option<amber_blocks::ScriptContext>,
}

/// A file's contents, or why the format cannot hold the module.
pub type Encoded<'a> = Result<Cow<'a, [u8]>, String>;

impl Input {
    pub(super) fn new(
        module: Module,
        contents: Vec<u8>,
        format: Format,
        assumptions: Vec<String>,
    ) -> Self {
        Self { module, contents, format, assumptions, was_numbers: false, amber: None }
    }

    pub fn binary(module: Module) -> Self {
        let contents = module.to_bytes();
        Self::new(module, contents, Format::Binary, Vec::new())
    }

    /// The script's first assembly shader, or the one named `only`.
    pub(super) fn amber(script: String, only: Option<&str>) -> Result<Self, AnyError> {
        let shader = amber_blocks::first_shader(&script, only)?;
        Ok(Self::within(script, shader))
    }

    fn within(script: String, (module, place): (Module, amber_blocks::ScriptContext)) -> Self {
        Self { amber: Some(place), ..Self::new(module, script.into(), Format::Amber, Vec::new()) }
    }

    /// The policy, with what this file needs kept.
    pub fn restrict(&self, mut policy: Policy) -> Policy {
        // The rest of an Amber script binds the shader's resources.
        policy.keep_interface |= self.amber.is_some();
        // In assembly the version is a comment, and the test assembles for a version of its own.
        policy.keep_version |= self.format != Format::Binary;
        policy
    }

    /// A file in `format` with this binary in place of the input's module.
    pub fn encode<'a>(&'a self, binary: &'a [u8], format: Format) -> Result<Encoded<'a>, AnyError> {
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
        self.amber.as_ref().map(amber_blocks::ScriptContext::name)
    }

    /// The shaders of an Amber script that wait for their turn.
    pub fn later_modules(&self) -> impl Iterator<Item = &Module> {
        self.amber.iter().flat_map(amber_blocks::ScriptContext::later_modules)
    }

    /// The next shader of an Amber script, once this one has become `reduced`.
    pub fn next_shader(&self, reduced: &Module) -> Result<Option<Self>, AnyError> {
        let Some(place) = &self.amber else { return Ok(None) };
        let script = self.encode(&reduced.to_bytes(), Format::Amber)??.into_owned();
        let script = String::from_utf8(script)?;
        Ok(place.next(&script).map(|shader| Self::within(script, shader)))
    }
}
