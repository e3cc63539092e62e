//! A case as a script that Amber runs with no other file. Defaults are left out.

mod commands;
mod expectations;
mod graphics;
mod named;
mod pipelines;
mod ray_tracing;
mod requirements;
mod resources;
mod shaders;
mod text;

use named::Named;
use text::Text;

use super::adapt::adapt;
use crate::case::Case;
use crate::error::AnyError;
use crate::formats::script::{Inexpressible, Spelling};

/// The case is of `Origin::Script`. The outer error is a tool that is missing.
pub fn write(case: &Case, spelling: Spelling) -> Result<Result<String, Inexpressible>, AnyError> {
    let mut text = Text::default();
    let adapted = adapt(case, &mut text.refusals);
    let named = Named::new(&adapted.case);

    text.line("#!amber");
    requirements::write(&mut text, case);
    shaders::write(&mut text, &named, spelling)?;
    resources::write(&mut text, &named);
    ray_tracing::write_structures(&mut text, &named);
    for (&id, pipeline) in &adapted.case.pipelines {
        pipelines::write(&mut text, &named, id, pipeline);
    }
    commands::write(&mut text, &named, adapted.first_build_only);

    let script = text.script.trim_end().to_owned() + "\n";
    Ok(text.refusals.into_result().map(|()| script))
}
