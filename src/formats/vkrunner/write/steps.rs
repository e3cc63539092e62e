//! The commands of a case as one flat list.

use ash::vk::{self, ShaderStageFlags as Stages};
use reducer_passes::ir::views::{OpDecorate, OpVariable};
use reducer_passes::spirv::{Decoration, StorageClass};

use crate::case::{Action, Case, ClipRect, Command, Float, Pipeline, PipelineKind, Span, Work};

/// A script has no loops, so they are unrolled.
const MAX_REPEATED_STEPS: usize = 10_000;

pub fn unrolled(case: &Case) -> Result<Vec<&Action>, String> {
    let mut steps = Vec::new();
    for command in case.commands.values() {
        unroll(command, &mut steps)?;
    }
    Ok(steps)
}

/// The tools build a pipeline only to run it, so one that no step runs gets a run that does nothing.
pub fn empty_runs(case: &Case, steps: &[&Action]) -> Vec<Action> {
    let is_run = |id| {
        steps.iter().any(|step| matches!(step, Action::Run { pipeline, .. } if *pipeline == id))
    };
    let idle = case.pipelines.iter().filter(|&(&id, _)| !is_run(id));
    idle.map(|(&id, pipeline)| Action::Run { pipeline: id, work: no_work(case, pipeline) })
        .collect()
}

fn unroll<'a>(command: &'a Command, steps: &mut Vec<&'a Action>) -> Result<(), String> {
    let Action::Repeat { count, body } = &command.action else {
        steps.push(&command.action);
        return Ok(());
    };

    let mut once = Vec::new();
    body.iter().try_for_each(|command| unroll(command, &mut once))?;

    let total = once.len().saturating_mul(*count as usize);
    if total.saturating_add(steps.len()) > MAX_REPEATED_STEPS {
        return Err(format!("loops of more than {MAX_REPEATED_STEPS} commands"));
    }
    steps.extend(once.iter().cycle().take(total));
    Ok(())
}

fn no_work(case: &Case, pipeline: &Pipeline) -> Work {
    let PipelineKind::Graphics(state) = &pipeline.kind else { return Work::Dispatch([0; 3]) };
    let topology = state.assembly.topology;

    // Such a pipeline was made for rectangles, which bring their own vertices.
    if state.vertex_input.attributes.is_empty() && reads_attributes(case, pipeline) {
        let is_patch = topology == vk::PrimitiveTopology::PATCH_LIST;
        return Work::DrawRect { rect: ClipRect([Float(0.0); 4]), cells: None, is_patch };
    }

    let [vertices, instances] = [0, 1].map(|count| Span { first: 0, count });
    Work::Draw { topology, is_indexed: false, vertices, instances }
}

fn reads_attributes(case: &Case, pipeline: &Pipeline) -> bool {
    let vertex = pipeline.stages.iter().find(|stage| stage.kind == Stages::VERTEX);
    let Some(shader) = vertex.and_then(|stage| case.shaders.get(&stage.shader)) else {
        return false;
    };

    let module = &shader.module;
    let located =
        module.every::<OpDecorate>().filter(|one| one.decoration() == Some(Decoration::Location));
    let mut variables = located.filter_map(|one| module.defined_by::<OpVariable>(one.target()));
    variables.any(|variable| variable.storage_class() == Some(StorageClass::Input))
}
