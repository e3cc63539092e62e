//! A case to an archive.

mod application;
mod entries;
mod graphics;
mod json;
mod layout;
mod pipeline;
mod target;

use super::super::script::Inexpressible;
use crate::case::Case;
use crate::case::complete::with_idle_pipelines_fitted;

/// The pipelines, with what they refer to. An archive has no place for commands and data.
///
/// Stages that a pipeline lacks are not added: see `case::complete`.
pub fn write(case: &Case) -> Result<Vec<u8>, Inexpressible> {
    if case.pipelines.is_empty() {
        return Err(Inexpressible("an archive needs a pipeline".into()));
    }

    let case = &with_idle_pipelines_fitted(case.clone());
    let mut entries = entries::Entries::new();
    application::add(case, &mut entries)?;
    pipeline::add_all(case, &mut entries)?;
    Ok(entries.finish())
}
