//! The `SHADER type name SPIRV-ASM ... END` blocks of an Amber script.

use std::ops::Range;

use reducer_passes::ir::{Module, Version};

use super::assembly::{self, Ids};
use crate::error::AnyError;
use crate::validation::version_of_env;

/// Where in its script the shader being reduced is, and which shaders follow it.
#[derive(Clone, Debug)]
pub struct ScriptContext {
    name: String,
    before: String,
    after: String,
    later: Vec<(String, Module)>,
}

struct ShaderBlock<'a> {
    name: &'a str,
    language: &'a str,
    target_env: Option<&'a str>,
    body: Range<usize>,
}

pub fn is_script(text: &str) -> bool {
    text.trim_start().starts_with("#!amber")
}

/// The first assembly shader, or the one named `only`.
pub fn first_shader(script: &str, only: Option<&str>) -> Result<(Module, ScriptContext), AnyError> {
    let blocks = blocks(script)?;
    let is_chosen =
        |block: &&ShaderBlock| block.is_assembly() && only.is_none_or(|name| name == block.name);
    let mut shaders = Vec::new();
    for block in blocks.iter().filter(is_chosen) {
        let text = &script[block.body.clone()];
        // Amber assembles for SPIR-V 1.0 unless it is told otherwise.
        let version = block.target_env.and_then(version_of_env).or(assembly::header_version(text));
        let module = assembly::assemble(text, version.unwrap_or(Version::one_dot(0)))
            .map_err(|error| format!("shader {}: {error}", block.name))?;
        shaders.push((block.name.to_owned(), module));
    }
    let problem = nothing_to_reduce(&blocks, only);
    first_of(shaders, script).ok_or_else(|| problem.into())
}

fn nothing_to_reduce(blocks: &[ShaderBlock], only: Option<&str>) -> String {
    let list: Vec<_> = blocks.iter().map(|b| format!("{} ({})", b.name, b.language)).collect();
    let list = if list.is_empty() { "none".into() } else { list.join(", ") };
    let named = only.map(|name| format!(" named '{name}'")).unwrap_or_default();
    format!(
        "this Amber script has no inline SPIRV-ASM shader{named}. Its inline shaders: {list}. \
         Compile one of another language, and paste in the output of spirv-dis"
    )
}

fn first_of(mut shaders: Vec<(String, Module)>, script: &str) -> Option<(Module, ScriptContext)> {
    let later = shaders.split_off(1.min(shaders.len()));
    let (name, module) = shaders.pop()?;
    let body = blocks(script).ok()?.into_iter().find(|block| block.name == name)?.body;
    let before = script[..body.start].into();
    let after = script[body.end..].into();
    Some((module, ScriptContext { name, before, after, later }))
}

impl ScriptContext {
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn later_modules(&self) -> impl Iterator<Item = &Module> {
        self.later.iter().map(|(_, module)| module)
    }

    pub fn next(&self, script: &str) -> Option<(Module, ScriptContext)> {
        first_of(self.later.clone(), script)
    }

    pub fn script_with(
        &self,
        binary: &[u8],
        version: Version,
    ) -> Result<Result<String, String>, AnyError> {
        let line_end = if self.before.ends_with("\r\n") { "\r\n" } else { "\n" };
        Ok(assembly::disassemble(binary, Ids::Numeric)?.and_then(|text| {
            if assembly::header_version(&text) != Some(version) {
                return Err("the script fixes the shader's SPIR-V version".into());
            }
            Ok([&self.before, &text.replace('\n', line_end), &self.after]
                .map(String::as_str)
                .concat())
        }))
    }
}

impl ShaderBlock<'_> {
    fn is_assembly(&self) -> bool {
        self.language == "SPIRV-ASM"
    }
}

/// Every shader whose text stands in the script.
fn blocks(script: &str) -> Result<Vec<ShaderBlock<'_>>, String> {
    let mut offset = 0;
    let mut lines = script.split_inclusive('\n').map(|line| {
        offset += line.len();
        let words: Vec<_> = line.split('#').next().unwrap_or("").split_whitespace().collect();
        (offset - line.len()..offset, words)
    });
    let mut blocks: Vec<ShaderBlock> = Vec::new();
    while let Some((opening, words)) = lines.next() {
        let ["SHADER", _, name, language, ref options @ ..] = words[..] else { continue };
        if language == "PASSTHROUGH" || options.iter().any(|word| word.ends_with("FILE")) {
            continue;
        } else if blocks.iter().any(|block| block.name == name) {
            return Err(format!("two shaders are named {name}; rename one"));
        }
        let closing = lines.find(|(_, words)| words == &["END"]);
        let (closing, _) = closing.ok_or_else(|| format!("shader {name} has no END line"))?;
        let target_env =
            options.windows(2).find(|pair| pair[0] == "TARGET_ENV").map(|pair| pair[1]);
        blocks.push(ShaderBlock { name, language, target_env, body: opening.end..closing.start });
    }
    Ok(blocks)
}
