//! A case to a script. Within this folder, an error is the thing that cannot be expressed.

mod buffers;
mod commands;
mod numbers;
mod probes;
mod program;
mod require;
mod shaders;
mod state;
mod steps;
mod vertices;

use self::program::Program;
use super::dialect::Dialect;
use crate::case::Case;
use crate::error::AnyError;
use crate::formats::script::{Inexpressible, Spelling};

/// The case is of `Origin::Script`. The outer error is a tool that is missing.
pub fn write(
    case: &Case,
    dialect: Dialect,
    spelling: Spelling,
) -> Result<Result<String, Inexpressible>, AnyError> {
    let parts = Program::of(case, dialect).and_then(|program| {
        let test = commands::test_and_data(case, &program, dialect)?;
        let require = require::Require::of(case, &program, dialect)?;
        Ok((program, require, test))
    });
    let (program, require, test) = match parts {
        Ok(parts) => parts,
        Err(what) => return Ok(Err(Inexpressible(format!("{dialect} cannot express {what}")))),
    };

    let mut sections = vec![require.text];
    for (&stage, shader) in &program.shaders {
        sections.push(shaders::section(stage, shader, require.assembled_as, dialect, spelling)?);
    }
    sections.extend(test);

    sections.retain(|section| !section.is_empty());
    Ok(Ok(sections.join("\n")))
}
