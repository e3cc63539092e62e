//! Gives a piece of state its default.

use std::sync::Arc;

use ash::vk;

use super::opportunity::{CaseOpportunity, CaseView, Effect};
use super::references::attachments;
use super::run::is_interpreted;
use crate::case::{
    Case, ColorAttachment, Extras, GraphicsState, Origin, Pipeline, PipelineId, RenderPassKind,
    Stage,
};

pub fn find(view: &CaseView<'_>) -> Vec<CaseOpportunity> {
    let mut all = of_case(view.case);
    for (id, pipeline) in view.whole_pipelines() {
        all.extend(of_pipeline(id, pipeline));
        all.extend(pipeline.stages.iter().flat_map(|stage| of_stage(id, stage)));
    }
    for (id, state) in view.graphics_states() {
        all.extend(of_fixed_functions(id, state, is_interpreted(view)));
        all.extend(of_target(view.case, id, state));
    }
    all
}

fn of_case(case: &Case) -> Vec<CaseOpportunity> {
    let requirements = case.requirements.iter().cloned().map(|requirement| {
        // Many change what is computed, or what is defined: robustness and depth ranges do.
        CaseOpportunity::new(requirement.clone(), Effect::OtherInputs, move |case| {
            case.requirements.remove(&requirement);
        })
    });

    let extras = case.extras.keys().cloned().map(|key| {
        CaseOpportunity::new(key.clone(), Effect::OtherResults, move |case| {
            case.extras.remove(&key);
        })
    });
    requirements.chain(extras).collect()
}

fn of_pipeline(id: PipelineId, pipeline: &Pipeline) -> Vec<CaseOpportunity> {
    let mut all = Vec::new();
    let mut offer = |key: (&str, &str), change: Box<dyn Fn(&mut Pipeline)>| {
        all.push(CaseOpportunity::on_pipeline(id, key, Effect::OtherResults, change));
    };

    // The layout was made for descriptor buffers too.
    let tied = vk::PipelineCreateFlags::DESCRIPTOR_BUFFER_EXT;
    if !tied.contains(pipeline.flags) {
        offer(("flags", ""), Box::new(move |pipeline| pipeline.flags &= tied));
    }
    if pipeline.base.is_some() {
        offer(("base", ""), Box::new(|pipeline| pipeline.base = None));
    }
    for key in pipeline.extras.keys() {
        let owned = key.clone();
        offer(("extra", key), Box::new(move |pipeline| _ = pipeline.extras.remove(&owned)));
    }
    all
}

fn of_stage(id: PipelineId, stage: &Stage) -> Vec<CaseOpportunity> {
    let owner = (stage.kind, stage.shader);
    let mut all = Vec::new();
    let mut offer = |key: &str, change: Box<dyn Fn(&mut Stage)>| {
        let change = move |pipeline: &mut Pipeline| {
            let stages = pipeline.stages.iter_mut();
            stages.filter(|stage| (stage.kind, stage.shader) == owner).for_each(&change);
        };
        // A shader may count on the size of its subgroup.
        all.push(CaseOpportunity::on_pipeline(id, (owner, key), Effect::OtherInputs, change));
    };

    if !stage.flags.is_empty() {
        offer("flags", Box::new(|stage| stage.flags = Default::default()));
    }
    if stage.subgroup_size.is_some() {
        offer("subgroup", Box::new(|stage| stage.subgroup_size = None));
    }
    for key in stage.extras.keys() {
        let owned = key.clone();
        offer(key, Box::new(move |stage| _ = stage.extras.remove(&owned)));
    }
    all
}

fn of_fixed_functions(
    id: PipelineId,
    state: &GraphicsState,
    is_interpreted: bool,
) -> Vec<CaseOpportunity> {
    let default = GraphicsState::default();
    let mut all = Vec::new();
    let mut offer = |key: (&str, &str), change: Box<dyn Fn(&mut GraphicsState)>| {
        all.push(CaseOpportunity::on_graphics(id, key, Effect::OtherResults, change));
    };

    macro_rules! reset {
        ($($($field:ident).+),*) => {$(
            if state.$($field).+ != default.$($field).+ {
                let change = |state: &mut GraphicsState| {
                    state.$($field).+ = GraphicsState::default().$($field).+;
                };
                offer((stringify!($($field).+), ""), Box::new(change));
            }
        )*};
    }
    reset!(assembly.topology, assembly.has_primitive_restart, assembly.patch_control_points);
    // `shrink-viewport` goes the other way, and the two would never end.
    if !is_interpreted {
        reset!(viewport);
    }
    reset!(rasterization.discards, rasterization.clamps_depth, rasterization.polygon_mode);
    reset!(rasterization.cull_mode, rasterization.front_face, rasterization.depth_bias);
    reset!(rasterization.line_width, multisample.min_sample_shading, multisample.sample_mask);
    reset!(multisample.has_alpha_to_coverage, multisample.has_alpha_to_one);
    reset!(depth.test, depth.writes, depth.bounds, stencil, blend.logic_op, blend.constants);

    macro_rules! drop_extras {
        ($($part:ident),*) => {$(
            let extras: &Extras = &state.$part.extras;
            for key in extras.keys() {
                let owned = key.clone();
                let change = move |state: &mut GraphicsState| _ = state.$part.extras.remove(&owned);
                offer((stringify!($part), key), Box::new(change));
            }
        )*};
    }
    drop_extras!(vertex_input, assembly, viewport, rasterization, multisample, depth, blend);

    for &dynamic in &state.dynamic_states {
        let change = move |state: &mut GraphicsState| _ = state.dynamic_states.remove(&dynamic);
        offer(("dynamic", &dynamic.as_raw().to_string()), Box::new(change));
    }

    // All attachments at once, since to differ they need a feature.
    let is_plain = |color: &ColorAttachment| color.write_mask == vk::ColorComponentFlags::RGBA;
    if !state.target.colors.values().all(is_plain) {
        let change = |color: &mut ColorAttachment| color.write_mask = vk::ColorComponentFlags::RGBA;
        offer(
            ("mask", ""),
            Box::new(move |state| state.target.colors.values_mut().for_each(change)),
        );
    }
    if state.target.colors.values().any(|color| color.blend.is_some()) {
        let change = |color: &mut ColorAttachment| color.blend = None;
        offer(
            ("blend", ""),
            Box::new(move |state| state.target.colors.values_mut().for_each(change)),
        );
    }
    all
}

fn of_target(case: &Case, id: PipelineId, state: &GraphicsState) -> Vec<CaseOpportunity> {
    let target = &state.target;
    let offer = |key: &str, change: fn(&mut GraphicsState)| {
        CaseOpportunity::on_graphics(id, key, Effect::OtherResults, change)
    };
    if target.pass != RenderPassKind::OneSubpass {
        let mut all = vec![offer("pass", use_one_subpass)];
        let can_lose_views =
            target.pass == RenderPassKind::DynamicRendering && target.view_mask != 0;
        all.extend(can_lose_views.then(|| offer("views", |state| state.target.view_mask = 0)));
        return all;
    }

    let mut all = Vec::new();
    all.extend((target.view_mask != 0).then(|| offer("views", |state| state.target.view_mask = 0)));

    // In a script, other pipelines may share the images.
    let owns_images = case.origin == Origin::Archive || case.pipelines.len() == 1;
    let is_resolved = target.colors.values().any(|color| color.resolve.is_some());
    if target.samples != vk::SampleCountFlags::TYPE_1 && owns_images && !is_resolved {
        let mut single =
            offer("samples", |state| state.target.samples = vk::SampleCountFlags::TYPE_1);
        let in_pipeline = single.change;
        let images: Vec<_> = attachments(target).filter_map(|one| one.buffer).collect();
        single.change = Box::new(move |case| {
            in_pipeline(case);
            for (_, image) in case.buffers.iter_mut().filter(|(id, _)| images.contains(id)) {
                Arc::make_mut(image).samples = vk::SampleCountFlags::TYPE_1;
            }
        });
        all.push(single);
    }
    all
}

fn use_one_subpass(state: &mut GraphicsState) {
    state.target.pass = RenderPassKind::OneSubpass;
    state.target.unused_aspect = Default::default();
}
