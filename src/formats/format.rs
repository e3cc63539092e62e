//! The kinds of file.

use std::path::Path;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    #[default]
    Binary,
    Assembly,
    Amber,
    /// VkRunner's syntax, as Amber reads it.
    VkScript,
    VkRunner,
    Fossilize,
}

impl Format {
    /// The format that a path's extension names, if it names one.
    pub fn named_by(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "spv" | "spirv" => Some(Self::Binary),
            "spvasm" | "asm" | "spvt" | "dis" | "txt" => Some(Self::Assembly),
            "amber" => Some(Self::Amber),
            "vkscript" => Some(Self::VkScript),
            "shader_test" | "vk_shader_test" => Some(Self::VkRunner),
            "foz" => Some(Self::Fossilize),
            _ => None,
        }
    }

    pub fn extension(self) -> &'static str {
        match self {
            Self::Binary => "spv",
            Self::Assembly => "spvasm",
            Self::Amber | Self::VkScript => "amber",
            Self::VkRunner => "shader_test",
            Self::Fossilize => "foz",
        }
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::Binary => "a SPIR-V binary",
            Self::Assembly => "SPIR-V assembly",
            Self::Amber => "an Amber script",
            Self::VkScript => "a VkScript",
            Self::VkRunner => "a VkRunner script",
            Self::Fossilize => "a Fossilize archive",
        }
    }

    /// A file of it holds one module and nothing else.
    pub fn is_module(self) -> bool {
        matches!(self, Self::Binary | Self::Assembly)
    }

    pub fn is_text(self) -> bool {
        !matches!(self, Self::Binary | Self::Fossilize)
    }

    /// A file as long as this one that holds no module: zeros, or nothing but comments.
    pub fn blanked(self, file: &[u8]) -> Vec<u8> {
        let comment = match self {
            Self::Binary | Self::Fossilize => return vec![0; file.len()],
            Self::Assembly => b';',
            Self::Amber | Self::VkScript | Self::VkRunner => b'#',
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
