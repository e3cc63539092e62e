//! The stages that the modules of a case stand for.

use std::collections::BTreeSet;

use ash::vk::ShaderStageFlags as Stages;
use reducer_passes::reflect::{self, EntryPoint, Unsupported};

use super::specialization::specialize;
use super::stages::{RAY_TRACING, all_kinds, clash, place_in_order, stage_kind};
use crate::case::{Author, Case, Shader, ShaderId, Stage, SubgroupSize};

/// The stages of each pipeline, in order. One module has a pipeline for each entry point, and
/// several have one in all. A module by [`Author::Partner`] is no part of any yet.
pub fn stages_of_modules(case: &Case, note: &dyn Fn(&str)) -> Result<Vec<Vec<Stage>>, Unsupported> {
    let own: Vec<_> =
        case.shaders.iter().filter(|(_, shader)| shader.author != Author::Partner).collect();

    let mut offers = Vec::new();
    for &(&id, shader) in &own {
        let subject = if own.len() == 1 { "it" } else { &shader.name };
        offers.push(stages_of_module(case, id, shader, subject, note)?);
    }
    note_unused_values(case, note);

    match &offers[..] {
        [] => Err(Unsupported("it has no module".into())),
        [only] => Ok(only.iter().map(|stage| vec![stage.clone()]).collect()),
        _ => Ok(vec![one_pipeline(&offers)?]),
    }
}

/// A stage for each entry point.
pub fn stages_of_module(
    case: &Case,
    id: ShaderId,
    shader: &Shader,
    subject: &str,
    note: &dyn Fn(&str),
) -> Result<Vec<Stage>, Unsupported> {
    let (mut stages, mut left_out) = (Vec::new(), Vec::new());
    let specialization = specialize(shader, &case.specialization)?;

    for entry in reflect::entry_points(&shader.module) {
        match kind_and_name(entry) {
            Ok((kind, entry_point)) => stages.push(Stage {
                kind,
                shader: id,
                entry_point,
                specialization: specialization.clone(),
                subgroup_size: case
                    .subgroup_size
                    .filter(|_| kind == Stages::COMPUTE)
                    .map(SubgroupSize::Exactly),
                ..Stage::default()
            }),
            Err(reason) => left_out.push(reason),
        }
    }

    if stages.is_empty() {
        let reason = left_out.into_iter().next();
        return Err(Unsupported(reason.unwrap_or(format!("{subject} has no entry point"))));
    }
    for reason in left_out {
        note(&format!("left out: {reason}"));
    }
    Ok(stages)
}

fn kind_and_name(entry: EntryPoint) -> Result<(Stages, String), String> {
    let name = String::from_utf8_lossy(&entry.name).into_owned();

    match stage_kind(&entry) {
        Some(kind) if name.as_bytes() == entry.name => Ok((kind, name)),
        Some(_) => Err(format!("the name of entry point {name:?} is not UTF-8")),
        None => {
            let stage = entry.stage.map_or("unknown".into(), |stage| format!("{stage:?}"));
            Err(format!("the stage of entry point {name:?} is {stage}, which Vulkan does not have"))
        }
    }
}

/// A module with several entry points gives the stages that have no module to themselves.
fn one_pipeline(offers: &[Vec<Stage>]) -> Result<Vec<Stage>, Unsupported> {
    let (single, multiple): (Vec<_>, Vec<_>) = offers.iter().partition(|offer| offer.len() == 1);
    let mut stages: Vec<Stage> = single.into_iter().flatten().cloned().collect();

    let taken = all_kinds(&stages) & !RAY_TRACING;
    stages.extend(multiple.into_iter().flatten().filter(|one| !taken.contains(one.kind)).cloned());
    stages.sort_by_key(|stage| (place_in_order(stage.kind), stage.shader));

    clash(&stages).map_or(Ok(stages), |reason| Err(Unsupported(reason)))
}

fn note_unused_values(case: &Case, note: &dyn Fn(&str)) {
    if case.specialization.is_empty() {
        return;
    }

    let constants =
        case.shaders.values().flat_map(|shader| reflect::spec_constants(&shader.module));
    let declared: BTreeSet<u32> = constants.map(|constant| constant.spec_id).collect();
    for id in case.specialization.keys().filter(|id| !declared.contains(id)) {
        note(&format!("left out: no module has a specialisation constant with the id {id}"));
    }
}
