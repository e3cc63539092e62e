//! `SHADER` and `VIRTUAL_FILE`. As in Amber, only a shader that a pipeline has is compiled.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

use ash::vk;
use reducer_passes::ir::Module;

use super::declared::Declared;
use super::tokens::{Result, Tokens};
use crate::case::{Author, Parts, Shader, ShaderId};
use crate::formats::amber::words::STAGES;
use crate::formats::script::{ScriptError, ScriptOptions};
use crate::formats::shader_source::{Language, Place, ShaderSource, VirtualFiles, passthrough};
use crate::tool::Tool;

pub struct Shaders<'a> {
    pub drafts: Declared<DraftShader<'a>>,
    virtual_files: VirtualFiles,
    options: ScriptOptions<'a>,
}

pub struct DraftShader<'a> {
    pub name: &'a str,
    /// Empty for `multi`.
    pub stage: vk::ShaderStageFlags,
    line: u32,
    target_env: Option<String>,
    code: Code<'a>,
}

enum Code<'a> {
    Passthrough,
    Binary(Vec<u8>),
    Inline { language: Language, text: &'a str, first_line: u32 },
    File { language: Language, text: String, path: String },
}

/// A shader as one pipeline wants it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Variant {
    pub shader: u32,
    /// Flags of `spirv-opt`.
    pub optimizations: Vec<String>,
}

impl<'a> Shaders<'a> {
    pub fn new(options: ScriptOptions<'a>) -> Self {
        Self { drafts: Declared::new("shader"), virtual_files: VirtualFiles::default(), options }
    }

    pub fn declare_virtual_file(&mut self, tokens: &mut Tokens<'a>) -> Result<()> {
        let path = tokens.text("a path")?;
        let opening = *tokens;
        let (text, _) = tokens.verbatim()?;
        self.virtual_files.insert(&path, text).map_err(|cause| opening.error(cause))
    }

    pub fn declare_shader(&mut self, tokens: &mut Tokens<'a>) -> Result<()> {
        let line = tokens.line();
        let stage = if tokens.take("multi") {
            vk::ShaderStageFlags::empty()
        } else {
            tokens.one_of(&STAGES)?
        };
        let name = self.drafts.new_name(tokens)?;
        let format = tokens.word("a shader format")?;
        let target_env =
            tokens.take("TARGET_ENV").then(|| tokens.text("an environment")).transpose()?;

        let code = match format {
            "PASSTHROUGH" if stage == vk::ShaderStageFlags::VERTEX => Code::Passthrough,
            "PASSTHROUGH" => return Err(tokens.error("only a vertex shader can be PASSTHROUGH")),
            "GLSL" => self.source(tokens, Language::Glsl)?,
            "HLSL" => self.source(tokens, Language::Hlsl)?,
            "SPIRV-ASM" => self.source(tokens, Language::Assembly)?,
            "SPIRV-HEX" => self.source(tokens, Language::HexBytes)?,
            "SPIRV-BIN" => {
                tokens.expect("FILE")?;
                Code::Binary(self.file(tokens)?.1)
            }
            "OPENCL-C" => return Err(tokens.unsupported("a shader in OpenCL C")),
            other => return Err(tokens.unknown("a shader format", other)),
        };

        self.drafts.add(name, DraftShader { name, stage, line, target_env, code });
        tokens.end_statement()
    }

    fn source(&self, tokens: &mut Tokens<'a>, language: Language) -> Result<Code<'a>> {
        if tokens.take("FILE") {
            let (path, bytes) = self.file(tokens)?;
            let text = encoding_rs::UTF_8.decode(&bytes).0.into_owned();
            Ok(Code::File { language, text, path })
        } else if tokens.take("VIRTUAL_FILE") {
            let path = tokens.text("a path")?;
            let missing = || tokens.error(format!("no virtual file is named '{path}'"));
            let text = self.virtual_files.get(&path).ok_or_else(missing)?.into();
            Ok(Code::File { language, text, path })
        } else {
            let (text, first_line) = tokens.verbatim()?;
            Ok(Code::Inline { language, text, first_line })
        }
    }

    fn file(&self, tokens: &mut Tokens<'_>) -> Result<(String, Vec<u8>)> {
        let path = tokens.text("a file name")?;
        let bytes = self.options.read_file(&path).map_err(|cause| tokens.error(cause))?;
        Ok((path, bytes))
    }

    /// Gives each variant its id, in the order of the script.
    pub fn compile(
        &self,
        ids: &mut BTreeMap<Variant, ShaderId>,
    ) -> Result<Parts<ShaderId, Shader>> {
        let mut shaders = Parts::new();
        let mut previous = None;
        for (place, (variant, id)) in (0..).zip(ids) {
            let draft = &self.drafts[variant.shader];
            let mut shader = self.compile_one(draft)?;
            if !variant.optimizations.is_empty() {
                let module = optimize(&shader.module, &variant.optimizations);
                shader.module = Arc::new(module.map_err(|cause| draft.error(cause))?);
                shader.author = Author::User;
            }
            if previous.replace(variant.shader) == Some(variant.shader) {
                shader.name = format!("{}_optimized_{place}", shader.name);
            }

            *id = ShaderId(place);
            shaders.insert(*id, Arc::new(shader));
        }
        Ok(shaders)
    }

    fn compile_one(&self, draft: &DraftShader<'_>) -> Result<Shader> {
        let compile = |language, text: &str, place| {
            // Debug information may quote the text.
            let text = if text.contains('\r') {
                text.replace("\r\n", "\n").into()
            } else {
                Cow::from(text)
            };
            let target_env = draft.target_env.as_deref().or(self.options.target_env);
            let (stage, includes) = (draft.stage, &self.virtual_files);
            ShaderSource { language, stage, text: &text, place, target_env, includes }.compile()
        };

        let module = match draft.code {
            Code::Passthrough => return Ok(passthrough(draft.name)),
            Code::Binary(ref bytes) => Module::parse(bytes).map_err(|error| draft.error(error))?,
            Code::Inline { language, text, first_line } => {
                compile(language, text, Place::Inline { first_line })?
            }
            Code::File { language, ref text, ref path } => {
                compile(language, text, Place::File { line: draft.line, path })?
            }
        };
        Ok(Shader { name: draft.name.into(), module: Arc::new(module), author: Author::User })
    }
}

impl DraftShader<'_> {
    fn error(&self, cause: impl ToString) -> ScriptError {
        ScriptError::Malformed { line: self.line, cause: cause.to_string() }
    }
}

/// Whether `spirv-opt` takes this for a pass. Its other arguments name files.
pub fn is_optimization(flag: &str) -> bool {
    matches!(flag, "-O" | "-Os") || flag.len() > 2 && flag.starts_with("--")
}

fn optimize(module: &Module, optimizations: &[String]) -> std::result::Result<Module, String> {
    let tool = Tool::find("spirv-opt")
        .ok_or("SHADER_OPTIMIZATION needs spirv-opt, which is not on PATH; install SPIRV-Tools")?;
    let target_env = format!("--target-env=spv{}", module.version());
    let flags: Vec<_> =
        [&target_env].into_iter().chain(optimizations).map(String::as_str).collect();

    let outcome = tool.convert(&flags, &module.to_bytes()).map_err(|error| error.to_string())?;
    let binary = outcome.map_err(|complaint| format!("spirv-opt fails: {complaint}"))?;
    Module::parse(&binary).map_err(|error| error.to_string())
}
