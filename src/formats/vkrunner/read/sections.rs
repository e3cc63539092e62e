//! A script as its sections, and a section as its lines.

use ash::vk::ShaderStageFlags as Stages;

use super::words::Words;
use crate::formats::script::ScriptError;
use crate::formats::shader_source::Language;
use crate::formats::vkrunner::names::STAGES;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Heading {
    Comment,
    Require,
    Shader(Stages, Language),
    Passthrough,
    VertexData,
    Indices,
    Test,
}

pub struct Section<'a> {
    pub heading: Heading,
    /// Of the heading.
    pub line: u32,
    pub body: Vec<&'a str>,
}

impl Section<'_> {
    /// With their numbers. A line that ends in a backslash is joined to the next.
    pub fn joined_lines(&self) -> impl Iterator<Item = (u32, String)> {
        let mut lines = (self.line + 1..).zip(&self.body);
        std::iter::from_fn(move || {
            let (number, first) = lines.next()?;
            let mut text = first.to_string();
            while text.ends_with('\\') {
                text.pop();
                let Some((_, next)) = lines.next() else { break };
                text += next;
            }
            Some((number, text))
        })
    }

    /// Gives `read` each line that is more than a comment, and puts the line's number to its error.
    pub fn read_lines(
        &self,
        mut read: impl FnMut(u32, &mut Words<'_>) -> Result<(), String>,
    ) -> Result<(), ScriptError> {
        for (line, text) in self.joined_lines() {
            let mut words = Words::new(&text);
            if !words.is_empty() {
                let outcome = read(line, &mut words).and_then(|()| words.end());
                outcome.map_err(|cause| ScriptError::Malformed { line, cause })?;
            }
        }
        Ok(())
    }
}

/// Whether the first line that is no comment opens a section.
pub fn is_script(text: &str) -> bool {
    let first = lines(text).find(|line| !Words::new(line).is_empty());
    first.is_some_and(|line| {
        let name = line.strip_prefix('[').and_then(|rest| rest.split_once(']'));
        name.is_some_and(|(name, _)| heading(name).is_some() || name.contains(" shader"))
    })
}

pub fn sections(text: &str) -> Result<Vec<Section<'_>>, ScriptError> {
    let mut sections: Vec<Section<'_>> = Vec::new();
    for (line, text) in (1..).zip(lines(text)) {
        let malformed = |cause: String| ScriptError::Malformed { line, cause };

        if let Some(rest) = text.strip_prefix('[') {
            let (name, _) =
                rest.split_once(']').ok_or_else(|| malformed("']' is missing".into()))?;
            let heading =
                heading(name).ok_or_else(|| malformed(format!("[{name}] is no section")))?;
            sections.push(Section { heading, line, body: Vec::new() });
        } else if let Some(section) = sections.last_mut() {
            section.body.push(text);
        } else if !Words::new(text).is_empty() {
            return Err(malformed("only comments may come before the first section".into()));
        }
    }
    Ok(sections)
}

pub fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.trim_start_matches('\u{feff}').lines()
}

fn heading(name: &str) -> Option<Heading> {
    Some(match name {
        "comment" => Heading::Comment,
        "require" => Heading::Require,
        "vertex shader passthrough" => Heading::Passthrough,
        "vertex data" => Heading::VertexData,
        "indices" => Heading::Indices,
        "test" => Heading::Test,
        _ => {
            let (stage, form) = name.split_once(" shader")?;
            let &(stage, _) = STAGES.iter().find(|(_, name)| *name == stage)?;
            let language = match form {
                "" => Language::Glsl,
                " spirv" => Language::Assembly,
                " spirv hex" => Language::HexBytes,
                " binary" => Language::HexWords,
                _ => return None,
            };
            Heading::Shader(stage, language)
        }
    })
}
