//! A shader as a script gives it, to a module.

mod glslang;
mod hex;
mod passthrough;
mod spirv_as;
// They run Khronos' tools, which Wine lacks.
#[cfg(all(test, unix))]
mod tests;
mod virtual_files;

use ash::vk;
use reducer_passes::ir::{Module, Version};

pub use passthrough::passthrough;
pub use virtual_files::VirtualFiles;

use super::script::ScriptError;
use crate::tool::Tool;
use crate::validation::version_of_env;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Glsl,
    Hlsl,
    Assembly,
    /// As Amber has them: `0x03 0x02 0x23 0x07`.
    HexBytes,
    /// As VkRunner has them: `7230203 10000`.
    HexWords,
}

#[derive(Clone, Copy, Debug)]
pub struct ShaderSource<'a> {
    pub language: Language,
    /// One bit. Only GLSL and HLSL need it.
    pub stage: vk::ShaderStageFlags,
    pub text: &'a str,
    pub place: Place<'a>,
    /// Such as `spv1.3` or `vulkan1.1`. Without it, the version is worked out.
    pub target_env: Option<&'a str>,
    /// All that `#include` can find.
    pub includes: &'a VirtualFiles,
}

#[derive(Clone, Copy, Debug)]
pub enum Place<'a> {
    /// The text starts at this line of the script.
    Inline { first_line: u32 },
    /// The text is a file, real or virtual, that this line of the script names.
    File { line: u32, path: &'a str },
}

impl ShaderSource<'_> {
    pub fn compile(&self) -> Result<Module, ScriptError> {
        match self.language {
            Language::Glsl | Language::Hlsl => glslang::compile(self, &[]),
            Language::Assembly => spirv_as::assemble(self),
            Language::HexBytes => hex::parse(self, 1),
            Language::HexWords => hex::parse(self, 4),
        }
    }

    /// For GLSL: one module from this text and the others of its stage.
    pub fn link_with(&self, others: &[Self]) -> Result<Module, ScriptError> {
        glslang::compile(self, others)
    }

    fn named_version(&self) -> Result<Option<Version>, ScriptError> {
        let Some(env) = self.target_env else { return Ok(None) };
        let unknown = || self.error(format!("'{env}' is no target environment"));
        version_of_env(env).map(Some).ok_or_else(unknown)
    }

    fn tool(&self, name: &str, package: &str) -> Result<Tool, ScriptError> {
        Tool::find(name).ok_or_else(|| {
            self.error(format!("this shader needs {name}, which is not on PATH; install {package}"))
        })
    }

    /// About the whole shader, so at the line that opens it.
    fn error(&self, cause: impl ToString) -> ScriptError {
        let line = match self.place {
            Place::Inline { first_line } => first_line.saturating_sub(1).max(1),
            Place::File { line, .. } => line,
        };
        ScriptError::Malformed { line, cause: cause.to_string() }
    }

    /// About one line of the text, counted from 1.
    fn error_at(&self, line: u32, cause: &str) -> ScriptError {
        match self.place {
            Place::Inline { first_line } => ScriptError::Malformed {
                line: first_line.saturating_add(line.saturating_sub(1)),
                cause: cause.into(),
            },
            Place::File { path, .. } => self.error(format!("{path}:{line}: {cause}")),
        }
    }
}

/// The oldest Vulkan that takes this version, as the SPIR-V tools name it.
pub fn vulkan_env(version: Version) -> &'static str {
    match version.minor() {
        0 => "vulkan1.0",
        1..=3 => "vulkan1.1",
        4 => "vulkan1.1spv1.4",
        5 => "vulkan1.2",
        _ => "vulkan1.3",
    }
}
