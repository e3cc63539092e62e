//! A script to a case.

mod buffers;
mod commands;
mod pipelines;
mod probes;
mod require;
mod sections;
mod shaders;
mod values;
mod vertices;
mod words;

use std::collections::HashMap;
use std::sync::Arc;

pub use sections::is_script;

use self::commands::Test;
use self::pipelines::Pipelines;
use self::require::{Required, noted_requirements};
use self::sections::{Heading, Section};
use super::dialect::Dialect;
use crate::case::{Case, Origin, ShaderId, VertexInput};
use crate::formats::amber::FENCE_TIMEOUT;
use crate::formats::script::{ScriptError, ScriptOptions};

pub fn read(text: &str, dialect: Dialect, options: ScriptOptions<'_>) -> Result<Case, ScriptError> {
    let sections = sections::sections(text)?;
    let all = |heading| sections.iter().filter(|one| one.heading == heading).collect::<Vec<_>>();

    let mut required = Required::default();
    for section in all(Heading::Require) {
        section.read_lines(|_, words| required.read_line(words))?;
    }
    let requirements = required.of_device.iter().cloned().chain(noted_requirements(text)).collect();
    let mut case = Case { origin: Origin::Script, requirements, ..Case::default() };
    if let Some(milliseconds) = required.fence_timeout {
        case.extras.insert(FENCE_TIMEOUT.into(), milliseconds.to_string().into());
    }

    // Vulkan 1.4 brought no new SPIR-V, and older tools do not know it.
    let own_env = required.minor_version.map(|minor| format!("vulkan1.{}", minor.min(3)));
    let compiled = shaders::compile(&sections, dialect, own_env.as_deref().or(options.target_env))?;
    let mut shaders = HashMap::new();
    for (id, (stage, shader)) in (0..).map(ShaderId).zip(compiled) {
        case.shaders.insert(id, Arc::new(shader));
        shaders.insert(stage, id);
    }

    let mut vertex_data = VertexInput::default();
    if let Some(section) = at_most_one(&all(Heading::VertexData), "[vertex data]")? {
        vertex_data = vertices::read_vertex_data(section, dialect, &mut case)?;
    }
    vertex_data.index_buffer = vertices::read_indices(&all(Heading::Indices), dialect, &mut case)?;

    // Amber would run only the last.
    let tests = all(Heading::Test);
    if dialect == Dialect::VkScript {
        at_most_one(&tests, "[test]")?;
    }

    let pipelines = Pipelines::new(dialect, &required, shaders, vertex_data);
    let mut test = Test::new(case, dialect, &required, pipelines);
    for section in &tests {
        section.read_lines(|line, words| test.read_line(line, words))?;
    }

    let line = tests.last().map_or(1, |section| section.line);
    test.finish().map_err(|cause| ScriptError::Malformed { line, cause })
}

fn at_most_one<'s, 'a>(
    sections: &[&'s Section<'a>],
    name: &str,
) -> Result<Option<&'s Section<'a>>, ScriptError> {
    match sections.get(1) {
        Some(second) => {
            Err(ScriptError::Malformed { line: second.line, cause: format!("a second {name}") })
        }
        None => Ok(sections.first().copied()),
    }
}
