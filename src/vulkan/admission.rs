//! Keeps from the driver what it may do anything with: invalid modules, and parts that do not fit.

use std::collections::BTreeSet;

use reducer_passes::policy::{BlockLayout, Rules};
use reducer_passes::verify;

use super::error::Error;
use super::request::Request;
use crate::case::link::{self, Severity};
use crate::case::variant::variants_run;
use crate::case::{Author, Case, Origin, PipelineId, Shader};

pub fn check_modules(case: &Case, request: Request<'_>) -> Result<(), Error> {
    if case.origin == Origin::Archive {
        // A driver was really given them.
        module_faults(case).for_each(|fault| (request.warn)(&fault));
        return Ok(());
    }

    request.refuse(|| invalid_module(case).into_iter().collect())
}

/// What is wrong with the first module that is invalid for Vulkan.
pub fn invalid_module(case: &Case) -> Option<String> {
    module_faults(case).next()
}

fn module_faults(case: &Case) -> impl Iterator<Item = String> {
    let attached: BTreeSet<_> =
        case.pipelines.values().flat_map(|one| &one.stages).map(|stage| stage.shader).collect();
    let is_checked = move |id, shader: &Shader| {
        shader.author != Author::Passthrough
            && (case.origin == Origin::Modules || attached.contains(id))
    };

    let fault = |shader: &Shader| {
        let rules = Rules { vulkan: true, layout: BlockLayout::Scalar };
        let fault = verify::first_fault(&shader.module, rules)?;
        let subject = match shader.author {
            Author::Partner => "the partner",
            _ if case.shaders.len() == 1 && case.origin != Origin::Archive => "it",
            _ => &shader.name,
        };
        Some(format!("{subject} is invalid for Vulkan: {fault}"))
    };

    let checked = case.shaders.iter().filter(move |&(id, shader)| is_checked(id, shader));
    checked.filter_map(move |(_, shader)| fault(shader))
}

/// The pipelines that may be built.
pub fn check_links(case: &Case, request: Request<'_>) -> Result<Vec<PipelineId>, Error> {
    if request.force {
        return Ok(case.pipelines.keys().copied().collect());
    }

    let mut run: BTreeSet<_> = variants_run(case).into_iter().map(|(id, _)| id).collect();
    run.extend(case.pipelines.values().flat_map(|pipeline| &pipeline.libraries));

    let (mut sound, mut left_out) = (Vec::new(), Vec::new());
    for (&id, pipeline) in &case.pipelines {
        let is_named = case.pipelines.len() > 1 || case.origin == Origin::Archive;
        let prefix = if is_named { format!("{}: ", pipeline.name) } else { String::new() };
        let faults =
            link::faults(case, id).into_iter().filter(|fault| fault.1 == Severity::Invalid);
        let faults: Vec<_> = faults.map(|fault| format!("{prefix}{}", fault.0)).collect();

        match case.origin {
            // A driver was really given it.
            Origin::Archive => faults.iter().for_each(|fault| (request.warn)(fault)),
            // Amber builds only what it runs, so a script may clear through a pipeline that is unfit.
            Origin::Script if !run.contains(&id) && !faults.is_empty() => {
                left_out.extend(faults);
                continue;
            }
            _ => request.refuse(|| faults)?,
        }
        sound.push(id);
    }

    if sound.is_empty() && case.commands.is_empty() {
        request.refuse(|| left_out.clone())?;
    }
    for fault in left_out {
        (request.note)(&format!("not built, since no command runs it: {fault}"));
    }
    Ok(sound)
}
