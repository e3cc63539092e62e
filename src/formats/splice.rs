//! Changes the `SHADER type name SPIRV-ASM ... END` blocks of an Amber script, and no other byte.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use reducer_passes::ir::{Module, Version};

use super::assembly::{self, Ids};
use crate::case::{Case, ShaderId};
use crate::error::AnyError;
use crate::validation::version_of_env;

pub struct SplicedScript {
    text: String,
    /// Where each shader stands in the text, and what stands there.
    shaders: BTreeMap<ShaderId, (Range<usize>, Arc<Module>)>,
}

struct ShaderBlock<'a> {
    name: &'a str,
    language: &'a str,
    target_env: Option<&'a str>,
    body: Range<usize>,
}

impl SplicedScript {
    /// With a case of its assembly shaders, or just the one named `only`.
    pub fn new(script: &str, only: Option<&str>) -> Result<(Self, Case), AnyError> {
        let blocks = blocks(script)?;
        let is_chosen = |block: &&ShaderBlock| {
            block.is_assembly() && only.is_none_or(|name| name == block.name)
        };
        let chosen: Vec<_> = blocks.iter().filter(is_chosen).collect();
        if chosen.is_empty() {
            return Err(nothing_to_reduce(&blocks, only).into());
        }

        let mut modules = Vec::new();
        for block in &chosen {
            let text = &script[block.body.clone()];
            // Amber assembles for SPIR-V 1.0 unless it is told otherwise.
            let version =
                block.target_env.and_then(version_of_env).or(assembly::header_version(text));
            let module = assembly::assemble(text, version.unwrap_or(Version::one_dot(0)))
                .map_err(|error| format!("shader {}: {error}", block.name))?;
            modules.push((block.name.to_owned(), module));
        }

        let case = Case::of_modules(modules);
        let places = case.shaders.iter().zip(chosen);
        let shaders =
            places.map(|((&id, shader), block)| (id, (block.body.clone(), shader.module.clone())));
        Ok((Self { text: script.into(), shaders: shaders.collect() }, case))
    }

    /// The script with the case's modules in it, or why it cannot hold one.
    pub fn with(&self, case: &Case) -> Result<Result<String, String>, AnyError> {
        let mut script = String::new();
        let mut done = 0;
        for (id, (body, original)) in &self.shaders {
            let module = &case.shaders[id].module;
            if Arc::ptr_eq(module, original) {
                continue;
            } else if module.version() != original.version() {
                return Ok(Err("the script fixes the shader's SPIR-V version".into()));
            }
            let text = match assembly::disassemble(&module.to_bytes(), Ids::Numeric)? {
                Ok(text) => text,
                Err(reason) => return Ok(Err(reason)),
            };

            script += &self.text[done..body.start];
            let line_end = if script.ends_with("\r\n") { "\r\n" } else { "\n" };
            script += &text.replace('\n', line_end);
            done = body.end;
        }
        Ok(Ok(script + &self.text[done..]))
    }

    /// The same, with every module of the case disassembled anew, and without the script's comments.
    pub fn without_comments(&self, case: &Case) -> Result<Result<String, String>, AnyError> {
        let mut copy = case.clone();
        for (&id, shader) in &case.shaders {
            copy.replace_module(id, Arc::new(Module::clone(&shader.module)));
        }

        Ok(self.with(&copy)?.and_then(|script| {
            let bodies: Vec<_> = blocks(&script)?.into_iter().map(|block| block.body).collect();
            let mut offset = 0;
            let mut is_in_file = false;
            let mut kept = String::new();

            for line in script.split_inclusive('\n') {
                let is_code =
                    is_in_file || offset == 0 || bodies.iter().any(|body| body.contains(&offset));
                match line.split_once('#') {
                    Some((start, _)) if !is_code && !start.contains('"') => {
                        kept += &format!("{}\n", start.trim_end())
                    }
                    _ => kept += line,
                }
                is_in_file = line.trim_start().starts_with("VIRTUAL_FILE")
                    || is_in_file && line.trim() != "END";
                offset += line.len();
            }
            Ok(kept)
        }))
    }

    /// Outside the case's modules, all but Amber's keywords, which are in capitals, and short numbers.
    pub fn own_words(&self) -> BTreeSet<&str> {
        let mut done = 0;
        let ends = self
            .shaders
            .values()
            .map(|(body, _)| body.clone())
            .chain(std::iter::once(self.text.len()..0));
        let between =
            ends.map(|body| &self.text[std::mem::replace(&mut done, body.end)..body.start]);

        let is_own = |word: &&str| match word.parse::<f64>() {
            Ok(_) => word.len() > 3,
            Err(_) => {
                word.contains(|c: char| c.is_alphabetic() && !c.is_ascii_uppercase())
                    && *word != "#!amber"
            }
        };
        between.flat_map(str::split_whitespace).filter(is_own).collect()
    }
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
