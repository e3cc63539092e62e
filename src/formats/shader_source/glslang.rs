//! GLSL and HLSL, through the installed `glslangValidator`.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use ash::vk::ShaderStageFlags;
use reducer_passes::ir::{Module, Version};
use regex::Regex;

use super::virtual_files::canonical;
use super::{Language, Place, ShaderSource};
use crate::error::AnyError;
use crate::formats::script::ScriptError;
use crate::pattern::fixed;
use crate::sys::scratch::Scratch;
use crate::tool::Tool;

/// For a text that is no virtual file.
const OWN_PATH: &str = "spv-reduce-shader";

/// Each with glslang's name, and the oldest SPIR-V 1.x that has it.
const STAGES: [(ShaderStageFlags, &str, u32); 14] = [
    (ShaderStageFlags::VERTEX, "vert", 0),
    (ShaderStageFlags::TESSELLATION_CONTROL, "tesc", 0),
    (ShaderStageFlags::TESSELLATION_EVALUATION, "tese", 0),
    (ShaderStageFlags::GEOMETRY, "geom", 0),
    (ShaderStageFlags::FRAGMENT, "frag", 0),
    (ShaderStageFlags::COMPUTE, "comp", 0),
    (ShaderStageFlags::TASK_EXT, "task", 4),
    (ShaderStageFlags::MESH_EXT, "mesh", 4),
    (ShaderStageFlags::RAYGEN_KHR, "rgen", 4),
    (ShaderStageFlags::ANY_HIT_KHR, "rahit", 4),
    (ShaderStageFlags::CLOSEST_HIT_KHR, "rchit", 4),
    (ShaderStageFlags::MISS_KHR, "rmiss", 4),
    (ShaderStageFlags::INTERSECTION_KHR, "rint", 4),
    (ShaderStageFlags::CALLABLE_KHR, "rcall", 4),
];

struct Compilation<'a> {
    source: &'a ShaderSource<'a>,
    tool: Tool,
    stage: &'static str,
    /// Of the shader, among the virtual files.
    path: String,
    /// The other texts of the stage, each with a path.
    linked: Vec<(String, &'a ShaderSource<'a>)>,
}

pub fn compile(
    source: &ShaderSource<'_>,
    linked: &[ShaderSource<'_>],
) -> Result<Module, ScriptError> {
    let stage = STAGES.iter().find(|(stage, ..)| *stage == source.stage);
    let &(_, stage, oldest) =
        stage.ok_or_else(|| source.error("a shader in GLSL or HLSL must be of one stage"))?;
    let path = match source.place {
        Place::File { path, .. } if source.includes.get(path) == Some(source.text) => {
            canonical(path)
        }
        _ => None,
    };
    let tool = source.tool("glslangValidator", "glslang")?;
    let linked = (2..).map(|number| format!("{OWN_PATH}-{number}")).zip(linked).collect();
    let compilation =
        Compilation { source, tool, stage, linked, path: path.unwrap_or(OWN_PATH.into()) };
    compilation.check_includes()?;

    let versions = match source.named_version()? {
        Some(version) => vec![version],
        None => {
            [0, 3, 4, 5, 6].into_iter().filter(|&m| m >= oldest).map(Version::one_dot).collect()
        }
    };
    match compilation.at_first_of(&versions).map_err(|error| source.error(error))? {
        Ok(binary) => Module::parse(&binary).map_err(|error| source.error(error)),
        Err(complaint) => Err(compilation.error(&complaint)),
    }
}

impl Compilation<'_> {
    fn files(&self) -> impl Iterator<Item = (&str, &str)> {
        let linked = self.linked.iter().map(|(path, source)| (path.as_str(), source.text));
        self.source.includes.iter().chain([(self.path.as_str(), self.source.text)]).chain(linked)
    }

    fn check_includes(&self) -> Result<(), ScriptError> {
        let includes = self.source.includes;
        match self.files().find_map(|(path, text)| includes.escaping_include(path, text)) {
            Some(path) => {
                Err(self.source.error(format!("#include finds only virtual files, not '{path}'")))
            }
            None => Ok(()),
        }
    }

    /// The binary, or the complaint at the last version that was worth a try.
    fn at_first_of(&self, versions: &[Version]) -> Result<Result<Vec<u8>, String>, AnyError> {
        let scratch = Scratch::new()?;
        let folder = scratch.subfolder("source")?;
        for (path, text) in self.files() {
            let path = folder.join(path);
            fs::create_dir_all(path.parent().unwrap_or(&folder))?;
            fs::write(path, text)?;
        }

        let output = scratch.path().join("output");
        let mut complaint = String::new();
        for &version in versions {
            let run = Tool::run(self.command(version, &folder, &output)?)?;
            if run.succeeded() {
                return Ok(Ok(fs::read(output)?));
            }

            complaint = format!("{}\nglslangValidator {}", run.output(), run.end);
            if !complaint.to_lowercase().replace('-', "").contains("spirv 1.")
                && !complaint.contains("targeted SPIR-V")
            {
                break;
            }
        }
        Ok(Err(complaint))
    }

    fn command(&self, version: Version, folder: &Path, output: &Path) -> Result<Command, AnyError> {
        let vulkan = match version.minor() {
            0 => "vulkan1.0",
            1..=3 => "vulkan1.1",
            4 | 5 => "vulkan1.2",
            _ => "vulkan1.3",
        };

        let mut command = Command::new(std::path::absolute(&self.tool.path)?);
        command.args(["-V", "--quiet", "-S", self.stage, "--target-env", vulkan]);
        command.args(["--target-env", &format!("spirv{version}")]);
        if self.source.language == Language::Hlsl {
            command.args(["-D", "-e", "main", "--hlsl-enable-16bit-types", "--hlsl-iomap"]);
            command.arg("--auto-map-bindings");
        }
        command.arg("-o").arg(std::path::absolute(output)?);
        command.arg(format!("./{}", self.path)).current_dir(folder);
        command.args(self.linked.iter().map(|(path, _)| path));
        Ok(command)
    }

    fn error(&self, complaint: &str) -> ScriptError {
        static LOCATED: LazyLock<Regex> =
            LazyLock::new(|| fixed(r"(?m)^ERROR: (?:\./)*(.+?):(\d+): (?:'' : +)?(.*)"));

        let Some(found) = LOCATED.captures(complaint) else {
            let first_error = complaint.lines().find(|line| line.starts_with("ERROR"));
            let cause = first_error.or(complaint.lines().last()).unwrap_or_default();
            return self.source.error(format!("the shader does not compile: {cause}"));
        };

        let (_, [path, line, cause]) = found.extract();
        match (line.parse(), self.linked.iter().find(|(own, _)| own == path)) {
            (Ok(line), Some((_, source))) => source.error_at(line, cause.trim()),
            (Ok(line), _) if path == self.path => self.source.error_at(line, cause.trim()),
            _ => self.source.error(format!("{path}:{line}: {}", cause.trim())),
        }
    }
}
