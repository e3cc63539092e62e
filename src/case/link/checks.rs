//! Which checks a pipeline gets.

use ash::vk::ShaderStageFlags as Stages;
use reducer_passes::reflect;

use super::chain::Chain;
use super::fault::{Faults, LinkFault};
use super::graphics::Graphics;
use super::modules::stages_of_modules;
use super::stages::{RAY_TRACING, clash};
use super::{commands, groups, primitives, resources, specialization, varyings};
use crate::case::variant::actions;
use crate::case::{Action, Case, Origin, Pipeline, PipelineId, PipelineKind, Work};

/// Stages against each other, the layout, the bindings, the state and the commands that run it.
pub fn faults(case: &Case, id: PipelineId) -> Vec<LinkFault> {
    let Some(pipeline) = case.pipelines.get(&id) else { return Vec::new() };
    let mut faults = Faults::default();

    let chain = Chain::of(case, &pipeline.stages, &mut faults);
    if let Some(reason) = clash(&pipeline.stages) {
        faults.invalid(reason);
    }
    check_stages(&chain, &mut faults);

    match &pipeline.layout {
        Some(layout) => resources::check_layout(&chain, layout, &mut faults),
        None if case.origin == Origin::Archive => {}
        None => resources::check_bindings(case, &chain, pipeline, &mut faults),
    }
    if pipeline.libraries.iter().any(|library| !case.pipelines.contains_key(library)) {
        faults.invalid("it links a library that does not exist");
    }

    let actions = actions(case);
    let own_work = actions.iter().filter_map(|action| match action {
        Action::Run { pipeline, work } if *pipeline == id => Some(work),
        _ => None,
    });
    let works: Vec<_> = own_work.collect();
    check_kind(case, pipeline, &chain, &works, &mut faults);

    if !works.is_empty() && actions.iter().any(|action| matches!(action, Action::Expect(_))) {
        varyings::check_written(&chain, &mut faults);
    }
    commands::check(case, &actions, &mut faults);
    faults.finish()
}

/// For a case of `Origin::Modules`: the stages that it has, against each other.
pub fn faults_among_modules(case: &Case) -> Vec<LinkFault> {
    let mut faults = Faults::default();
    let pipelines = stages_of_modules(case, &|_| {}).unwrap_or_else(|reason| {
        faults.invalid(reason.0);
        Vec::new()
    });

    for stages in &pipelines {
        let chain = Chain::of(case, stages, &mut faults);
        check_stages(&chain, &mut faults);

        let descriptors = chain.links.iter().flat_map(|link| &link.interface.descriptors);
        if let Err(conflict) = reflect::one_for_each_binding(descriptors.copied().collect()) {
            faults.invalid(conflict.0);
        }
    }
    faults.finish()
}

fn check_stages(chain: &Chain<'_>, faults: &mut Faults) {
    varyings::check(chain, faults);
    primitives::check_modes(chain, faults);
    specialization::check_sizes(chain, faults);
}

fn check_kind(
    case: &Case,
    pipeline: &Pipeline,
    chain: &Chain<'_>,
    works: &[&Work],
    faults: &mut Faults,
) {
    let has_right_stages = match &pipeline.kind {
        PipelineKind::Compute => {
            if !works.iter().all(|work| matches!(work, Work::Dispatch(_))) {
                faults.invalid("a command does not fit its stages");
            }
            chain.kinds == Stages::COMPUTE
        }
        PipelineKind::Graphics(state) => {
            Graphics { case, pipeline, state, chain }.check(works, faults);
            !chain.kinds.intersects(Stages::COMPUTE | RAY_TRACING)
        }
        PipelineKind::RayTracing(state) => {
            groups::check(case, pipeline, state, faults);
            for work in works {
                match work {
                    Work::TraceRays { tables, .. } => groups::check_trace(state, tables, faults),
                    _ => faults.invalid("a command does not fit its stages"),
                }
            }
            RAY_TRACING.contains(chain.kinds)
        }
    };

    if !has_right_stages {
        faults.invalid("its stages are not those of its kind of pipeline");
    }
}
