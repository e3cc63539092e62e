//! Takes one case through the driver: pipelines, commands and expectations.

use super::admission::{check_links, check_modules};
use super::build::Pipelines;
use super::description::Description;
use super::device::Device;
use super::error::Error;
use super::format_support;
use super::memory::has_memory;
use super::objects::Objects;
use super::request::Request;
use super::run::{Outcome, execute};
use super::support::{Agreement, Needs, negotiate};
use super::watchdog::Watchdog;
use crate::case::complete::{Goal, complete, with_idle_pipelines_fitted};
use crate::case::outputs::checkpoints;
use crate::case::usage::Usage;
use crate::case::variant::{Variant, actions, variants_run};
use crate::case::{Action, Case, Origin, PipelineId};

pub fn submit(case: &Case, goal: Goal, request: Request<'_>) -> Result<Outcome, Error> {
    check_modules(case, request)?;
    let wants_results = case.origin == Origin::Modules;
    let case = &completed(case, goal, request)?;
    let sound = check_links(case, request)?;
    let usage = Usage::of(case)?;

    let adapter = request.adapter(&case.extras)?;
    let Agreement { enabled, objections } = negotiate(&adapter, &Needs::of(case));
    request.refuse(|| objections)?;
    request.refuse(|| format_support::objections(&adapter, case, &usage))?;
    usage.check_size(case)?;

    let device = Device::open(&adapter, &enabled)?;
    let (objects, watchdog) = (Objects::on(&device), request.watchdog()?);
    let pipelines = build(&objects, &watchdog, case, &sound)?;
    if case.commands.is_empty() {
        return Ok(Outcome::default());
    }

    if !has_memory(&objects) {
        let problem = "the device builds pipelines, but has no memory to run them with";
        let is_expectation = |action: &&Action| matches!(action, Action::Expect(_));
        if wants_results || request.keeps_outputs || actions(case).iter().any(is_expectation) {
            return Err(Error::Refused(problem.into()));
        }
        (request.note)(problem);
        return Ok(Outcome::default());
    }
    let kept = if request.keeps_outputs { checkpoints(case, &usage) } else { Default::default() };
    execute(&objects, &watchdog, case, &usage, pipelines, wants_results, &kept)
}

pub fn describe(case: &Case, goal: Goal, request: Request<'_>) -> Result<Description, Error> {
    let case = completed(case, goal, request)?;
    Ok(Description::new(&request.adapter(&case.extras)?, &Needs::of(&case)))
}

fn completed(case: &Case, goal: Goal, request: Request<'_>) -> Result<Case, Error> {
    Ok(with_idle_pipelines_fitted(complete(case, goal, request.note)?))
}

/// Each in every way that the commands run it, or as it stands if none does.
pub(super) fn build<'a>(
    objects: &'a Objects<'a>,
    watchdog: &'a Watchdog,
    case: &'a Case,
    ids: &[PipelineId],
) -> Result<Pipelines<'a>, Error> {
    let run = variants_run(case);
    let mut pipelines = Pipelines::new(objects, watchdog, case);
    for &id in ids {
        let own = run.iter().filter(|(other, _)| *other == id);
        let mut variants: Vec<_> = own.map(|&(_, variant)| variant).collect();
        if variants.is_empty() {
            variants.push(Variant::of_state(&case.pipelines[&id]));
        }

        for variant in variants {
            pipelines.get(id, variant)?;
        }
    }
    Ok(pipelines)
}
