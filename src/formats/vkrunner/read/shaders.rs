//! The sections that hold shaders.

use std::sync::Arc;

use ash::vk::ShaderStageFlags as Stages;

use super::sections::{Heading, Section};
use crate::case::{Author, Shader};
use crate::formats::script::ScriptError;
use crate::formats::shader_source::{Language, Place, ShaderSource, VirtualFiles, passthrough};
use crate::formats::vkrunner::dialect::Dialect;
use crate::formats::vkrunner::names::stage_name;

/// One for each stage, in the order of the file.
pub fn compile(
    sections: &[Section<'_>],
    dialect: Dialect,
    target_env: Option<&str>,
) -> Result<Vec<(Stages, Shader)>, ScriptError> {
    let mut shaders: Vec<(Stages, Shader)> = Vec::new();
    for section in sections {
        let Some(stage) = stage_of(section) else { continue };
        if shaders.iter().any(|(done, _)| *done == stage) {
            continue;
        }

        let parts: Vec<_> = sections.iter().filter(|part| stage_of(part) == Some(stage)).collect();
        let is_glsl = |part: &&Section<'_>| part.heading == Heading::Shader(stage, Language::Glsl);
        let can_be_linked = dialect == Dialect::VkRunner && parts.iter().all(is_glsl);
        if let Some(second) = parts.get(1).filter(|_| !can_be_linked) {
            let cause = "a stage has one shader, unless VkRunner links it from GLSL".into();
            return Err(ScriptError::Malformed { line: second.line, cause });
        }

        shaders.push((stage, compile_stage(stage, &parts, dialect, target_env)?));
    }
    Ok(shaders)
}

fn stage_of(section: &Section<'_>) -> Option<Stages> {
    match section.heading {
        Heading::Shader(stage, _) => Some(stage),
        Heading::Passthrough => Some(Stages::VERTEX),
        _ => None,
    }
}

fn compile_stage(
    stage: Stages,
    parts: &[&Section<'_>],
    dialect: Dialect,
    target_env: Option<&str>,
) -> Result<Shader, ScriptError> {
    let name = stage_name(stage).unwrap_or_default().replace(' ', "_");
    let Heading::Shader(_, language) = parts[0].heading else {
        parts[0].read_lines(|_, _| Err("a passthrough shader has no text".into()))?;
        return Ok(passthrough(&name));
    };

    let texts: Vec<_> = parts.iter().map(|part| text_of(part, dialect)).collect();
    let includes = &VirtualFiles::default();
    let sources = parts.iter().zip(&texts).map(|(part, text)| {
        let place = Place::Inline { first_line: part.line + 1 };
        ShaderSource { language, stage, text, place, target_env, includes }
    });

    let sources: Vec<_> = sources.collect();
    let module = match &sources[..] {
        [source] => source.compile()?,
        _ => sources[0].link_with(&sources[1..])?,
    };
    Ok(Shader { name, module: Arc::new(module), author: Author::User })
}

/// Each line keeps its number.
fn text_of(section: &Section<'_>, dialect: Dialect) -> String {
    if dialect == Dialect::VkScript {
        return section.body.join("\n") + "\n";
    }

    let mut text = String::new();
    let mut reached = section.line + 1;
    for (line, joined) in section.joined_lines() {
        text.extend((reached..line).map(|_| '\n'));
        text += &joined;
        reached = line;
    }
    text + "\n"
}
