//! `spirv-val`, and the rules that it can be asked to apply.

use std::fmt;

use reducer_passes::ir::Version;
use reducer_passes::policy::{BlockLayout, Rules};

use crate::error::AnyError;
use crate::search::Validator;
use crate::tool::Tool;

/// Oldest first, each with the newest SPIR-V 1.x that it takes.
pub const VULKAN: &[(&str, u32)] = &[
    ("vulkan1.0", 0),
    ("vulkan1.1", 3),
    ("vulkan1.1spv1.4", 4),
    ("vulkan1.2", 5),
    ("vulkan1.3", 6),
    ("vulkan1.4", 6),
];

pub const OPENCL: &[(&str, u32)] = &[("opencl1.2", 0), ("opencl2.0", 0), ("opencl2.2", 2)];

/// The environments of one family that take this version, oldest first.
pub fn fitting(family: &[(&'static str, u32)], version: Version) -> Vec<&'static str> {
    family.iter().filter(|(_, minor)| version.minor() <= *minor).map(|(name, _)| *name).collect()
}

#[derive(Clone, Debug, PartialEq)]
pub struct TargetEnv {
    /// `None` for plain SPIR-V.
    pub env: Option<String>,
    pub layout: BlockLayout,
}

impl TargetEnv {
    /// With this layout, or the environment's own if that is looser.
    pub fn new(env: Option<&str>, layout: BlockLayout) -> Self {
        Self { env: env.map(String::from), layout: layout.max(implied_layout(env)) }
    }

    pub fn rules(&self) -> Rules {
        let vulkan = self.env.as_ref().is_some_and(|env| env.starts_with("vulkan"));
        Rules { vulkan, layout: if vulkan { self.layout } else { BlockLayout::Unchecked } }
    }

    pub fn layout_flag(&self) -> Option<&'static str> {
        match self.layout {
            layout if layout == implied_layout(self.env.as_deref()) => None,
            BlockLayout::Standard => None,
            BlockLayout::Relaxed => Some("--relax-block-layout"),
            BlockLayout::Scalar => Some("--scalar-block-layout"),
            BlockLayout::Unchecked => Some("--skip-block-layout"),
        }
    }
}

fn implied_layout(env: Option<&str>) -> BlockLayout {
    match env {
        Some(env) if env.starts_with("vulkan") && env != "vulkan1.0" => BlockLayout::Relaxed,
        _ => BlockLayout::Standard,
    }
}

impl fmt::Display for TargetEnv {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.env.as_deref() {
            Some(env) if env.starts_with("vulkan") => write!(f, "Vulkan ({env})")?,
            Some(env) if env.starts_with("opencl") => write!(f, "OpenCL ({env})")?,
            Some(env) if env.starts_with("opengl") => write!(f, "OpenGL ({env})")?,
            Some(env) => write!(f, "plain SPIR-V ({env})")?,
            None => f.write_str("plain SPIR-V")?,
        }
        self.layout_flag().map_or(Ok(()), |flag| write!(f, " with {flag}"))
    }
}

#[derive(Clone, Debug)]
pub struct SpirvVal {
    pub tool: Tool,
    pub target: TargetEnv,
    /// Flags that loosen the rules further.
    pub relaxations: Vec<&'static str>,
}

impl Validator for SpirvVal {
    fn objection(&self, module: &[u8]) -> Result<Option<String>, AnyError> {
        let mut flags = Vec::new();
        flags.extend(self.target.env.iter().flat_map(|env| ["--target-env", env.as_str()]));
        flags.extend(self.target.layout_flag());
        flags.extend(&self.relaxations);
        let run = self.tool.check(&flags, module)?;
        Ok((!run.succeeded()).then(|| self.tool.complaint(&run)))
    }
}

/// Whether an objection says only that this `spirv-val` is older than the environment.
pub fn is_unknown_env(objection: &str) -> bool {
    objection.contains("Unrecognized target env")
}

/// The newest SPIR-V that an environment takes; `None` for a name that is not an environment.
pub fn version_of_env(env: &str) -> Option<Version> {
    let minor =
        match env.strip_suffix("embedded").filter(|_| env.starts_with("opencl")).unwrap_or(env) {
            "opencl2.1" | "opengl4.0" | "opengl4.1" | "opengl4.2" | "opengl4.3" | "opengl4.5" => 0,
            env => match env.strip_prefix("spv1.") {
                Some(minor) => minor.parse().ok().filter(|minor| *minor <= 6)?,
                None => VULKAN.iter().chain(OPENCL).find(|(name, _)| *name == env)?.1,
            },
        };
    Some(Version::one_dot(minor))
}
