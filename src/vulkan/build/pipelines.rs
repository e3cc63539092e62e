//! Builds the pipelines of a case, each once and after the libraries that it links.

use std::collections::BTreeMap;
use std::ptr;

use ash::vk::{self, PipelineCreateFlags as Flags};

use super::graphics::create_graphics_pipeline;
use super::ingredients::Ingredients;
use super::layout::BuiltLayout;
use super::render_pass::create_render_pass;
use super::stages::BuiltStage;
use crate::case::part;
use crate::case::variant::Variant;
use crate::case::{Case, Pipeline, PipelineId, PipelineKind};
use crate::vulkan::error::{Activity, Error};
use crate::vulkan::objects::Objects;
use crate::vulkan::ray_tracing::create_ray_tracing_pipeline;
use crate::vulkan::recorded::Chain;
use crate::vulkan::watchdog::Watchdog;

/// Libraries that link libraries go no deeper, which also ends a circle.
const MAX_NESTING: usize = 16;

pub struct BuiltPipeline {
    pub handle: vk::Pipeline,
    pub layout: BuiltLayout,
}

pub struct Pipelines<'a> {
    objects: &'a Objects<'a>,
    watchdog: &'a Watchdog,
    case: &'a Case,
    built: BTreeMap<(PipelineId, Variant), BuiltPipeline>,
}

impl<'a> Pipelines<'a> {
    pub fn new(objects: &'a Objects<'a>, watchdog: &'a Watchdog, case: &'a Case) -> Self {
        Self { objects, watchdog, case, built: BTreeMap::new() }
    }

    pub fn get(&mut self, id: PipelineId, variant: Variant) -> Result<&BuiltPipeline, Error> {
        self.get_nested(id, variant, 0)
    }

    fn get_nested(
        &mut self,
        id: PipelineId,
        variant: Variant,
        depth: usize,
    ) -> Result<&BuiltPipeline, Error> {
        if !self.built.contains_key(&(id, variant)) {
            let pipeline = part(&self.case.pipelines, Some(id), "pipeline")?;
            let libraries = self.libraries(pipeline, depth)?;
            let create = || self.create(pipeline, variant, &libraries);
            let built = self.watchdog.watch(Activity::Building, create)?;
            self.built.insert((id, variant), built);
        }
        Ok(&self.built[&(id, variant)])
    }

    fn libraries(&mut self, pipeline: &Pipeline, depth: usize) -> Result<Vec<vk::Pipeline>, Error> {
        if depth > MAX_NESTING {
            return Err(Error::Refused(format!("its libraries nest more than {MAX_NESTING} deep")));
        }

        let mut handles = Vec::new();
        for &id in &pipeline.libraries {
            let library = part(&self.case.pipelines, Some(id), "library")?;
            let variant = Variant::of_state(library);
            handles.push(self.get_nested(id, variant, depth + 1)?.handle);
        }
        Ok(handles)
    }

    /// A pipeline whose base is not built, or allows no derivatives, is an ordinary one.
    fn base_of(&self, pipeline: &Pipeline) -> Option<vk::Pipeline> {
        let id = pipeline.base?;
        let base = self.case.pipelines.get(&id)?;
        let built = self.built.get(&(id, Variant::of_state(base)))?;
        base.flags.contains(Flags::ALLOW_DERIVATIVES).then_some(built.handle)
    }

    fn create(
        &self,
        pipeline: &Pipeline,
        variant: Variant,
        libraries: &[vk::Pipeline],
    ) -> Result<BuiltPipeline, Error> {
        let (objects, case) = (self.objects, self.case);
        let layout = BuiltLayout::create(objects, case, pipeline)?;
        let stages = pipeline.stages.iter().map(|stage| BuiltStage::create(objects, case, stage));
        let mut stages = stages.collect::<Result<Vec<_>, _>>()?;
        let stages: Vec<_> = stages.iter_mut().map(BuiltStage::info).collect();
        let mut chain = Chain::of(&pipeline.extras).map_err(Error::Refused)?;

        // There is no cache, and the point is to compile.
        let needless = Flags::FAIL_ON_PIPELINE_COMPILE_REQUIRED | Flags::EARLY_RETURN_ON_FAILURE;
        let base = self.base_of(pipeline);
        let derivative = if base.is_some() { Flags::DERIVATIVE } else { Flags::empty() };
        let ingredients = Ingredients {
            flags: pipeline.flags & !needless | derivative,
            base: base.unwrap_or_default(),
            stages: &stages,
            layout: layout.handle,
            libraries,
            extras: chain.before(ptr::null()),
        };

        let handle = match &pipeline.kind {
            PipelineKind::Compute => create_compute_pipeline(objects, &ingredients)?,
            PipelineKind::Graphics(state) => {
                let render_pass = create_render_pass(objects, case, &state.target)?;
                create_graphics_pipeline(objects, &ingredients, state, variant, render_pass)?
            }
            PipelineKind::RayTracing(state) => {
                create_ray_tracing_pipeline(objects, &ingredients, state)?
            }
        };
        Ok(BuiltPipeline { handle, layout })
    }
}

fn create_compute_pipeline(
    objects: &Objects<'_>,
    ingredients: &Ingredients<'_>,
) -> Result<vk::Pipeline, Error> {
    let &[stage] = ingredients.stages else {
        return Err(Error::Refused("a compute pipeline must have one stage".into()));
    };
    let mut info = vk::ComputePipelineCreateInfo::default()
        .flags(ingredients.flags)
        .stage(stage)
        .layout(ingredients.layout)
        .base_pipeline_handle(ingredients.base)
        .base_pipeline_index(-1);
    info.p_next = ingredients.extras;

    let no_cache = vk::PipelineCache::null();
    let made = unsafe { objects.api().create_compute_pipelines(no_cache, &[info], None) };
    objects.own_pipeline("vkCreateComputePipelines", made)
}
