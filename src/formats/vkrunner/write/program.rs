//! What all pipelines of a script share: one shader for each stage, the bindings and the framebuffer.

use std::collections::BTreeMap;
use std::sync::Arc;

use ash::vk::{self, ShaderStageFlags as Stages};

use super::shaders::specialized;
use super::state::check_graphics;
use crate::case::{
    Binding, BindingPoint, BufferId, Case, Pipeline, PipelineKind, RenderTarget, Shader, Stage,
    SubgroupSize,
};
use crate::formats::amber::FENCE_TIMEOUT;
use crate::formats::vkrunner::dialect::Dialect;
use crate::formats::vkrunner::names::stage_name;

#[derive(Default)]
pub struct Program<'a> {
    /// With their specialisation values as defaults.
    pub shaders: BTreeMap<Stages, Shader>,
    pub bindings: BTreeMap<BindingPoint, (vk::DescriptorType, BufferId)>,
    pub target: Option<&'a RenderTarget>,
    /// Of the compute shader.
    pub subgroup_size: Option<u32>,
}

impl<'a> Program<'a> {
    pub fn of(case: &'a Case, dialect: Dialect) -> Result<Self, String> {
        if let Some(name) = case.extras.keys().find(|name| *name != FENCE_TIMEOUT) {
            return Err(name.clone());
        }

        let mut program = Self::default();
        for pipeline in case.pipelines.values() {
            program.add(case, pipeline, dialect)?;
        }

        let has_compute = program.shaders.contains_key(&Stages::COMPUTE);
        if program.shaders.is_empty() {
            return Err("a case without a pipeline".into());
        } else if dialect == Dialect::VkScript && has_compute && program.target.is_some() {
            return Err("both compute and graphics pipelines".into());
        }
        Ok(program)
    }

    pub fn is_storage(&self, buffer: BufferId) -> bool {
        self.bindings.values().any(|&bound| bound == (vk::DescriptorType::STORAGE_BUFFER, buffer))
    }

    pub fn color_buffer(&self) -> Option<BufferId> {
        self.target?.colors.get(&0)?.image.buffer
    }

    pub fn is_attachment(&self, buffer: BufferId) -> bool {
        let depth = self.target.and_then(|target| target.depth_stencil?.buffer);
        [self.color_buffer(), depth].contains(&Some(buffer))
    }

    fn add(&mut self, case: &Case, pipeline: &'a Pipeline, dialect: Dialect) -> Result<(), String> {
        // Whether a pipeline derives from another is only a hint.
        let flags = pipeline.flags & !vk::PipelineCreateFlags::ALLOW_DERIVATIVES;
        if !flags.is_empty() {
            return Err(format!("the pipeline flags {flags:?}"));
        } else if !pipeline.libraries.is_empty() {
            return Err("pipeline libraries".into());
        } else if let Some(name) = pipeline.extras.keys().next() {
            return Err(name.clone());
        }

        let earlier: Vec<_> =
            self.shaders.keys().filter(|&&kind| kind != Stages::COMPUTE).copied().collect();
        for stage in &pipeline.stages {
            self.add_stage(case, stage, dialect)?;
        }

        match &pipeline.kind {
            PipelineKind::Compute => {}
            PipelineKind::RayTracing(_) => return Err("ray tracing".into()),
            PipelineKind::Graphics(state) => {
                let has = |kind| pipeline.stages.iter().any(|stage| stage.kind == kind);
                let is_same =
                    earlier.len() == pipeline.stages.len() && earlier.into_iter().all(has);
                if self.target.is_some() && !is_same {
                    return Err("graphics pipelines with different stages".into());
                } else if !has(Stages::VERTEX) {
                    return Err("a graphics pipeline without a vertex shader".into());
                }

                check_graphics(case, state)?;
                self.add_target(&state.target)?;
            }
        }

        for (&point, binding) in &pipeline.bindings {
            self.add_binding(case, point, binding)?;
        }
        Ok(())
    }

    fn add_stage(&mut self, case: &Case, stage: &Stage, dialect: Dialect) -> Result<(), String> {
        let name = stage_name(stage.kind).ok_or_else(|| format!("the stage {:?}", stage.kind))?;
        let shader = case.shaders.get(&stage.shader).ok_or("a stage without a shader")?;
        if !stage.flags.is_empty() {
            return Err(format!("the stage flags {:?}", stage.flags));
        } else if let Some(name) = stage.extras.keys().next() {
            return Err(name.clone());
        }

        let is_compute = stage.kind == Stages::COMPUTE;
        let subgroup_size = match stage.subgroup_size {
            None => None,
            Some(SubgroupSize::Exactly(size)) if is_compute && dialect == Dialect::VkRunner => {
                Some(size)
            }
            Some(_) => return Err(format!("the subgroup size of the {name} shader")),
        };

        let shader = specialized(shader, &stage.specialization);
        if let Some(earlier) = self.shaders.get(&stage.kind) {
            let (one, other) = (&earlier.module, &shader.module);
            let is_same = Arc::ptr_eq(one, other)
                || (one.version(), one.words()) == (other.version(), other.words());
            if !is_same || is_compute && subgroup_size != self.subgroup_size {
                return Err(format!("several {name} shaders, or one with several specialisations"));
            }
        }

        self.subgroup_size = self.subgroup_size.or(subgroup_size);
        self.shaders.entry(stage.kind).or_insert(shader);
        Ok(())
    }

    fn add_target(&mut self, target: &'a RenderTarget) -> Result<(), String> {
        let images = |target: &RenderTarget| {
            (target.size, target.colors.get(&0).map(|color| color.image), target.depth_stencil)
        };
        match images(self.target.get_or_insert(target)) == images(target) {
            true => Ok(()),
            false => Err("several framebuffers".into()),
        }
    }

    fn add_binding(
        &mut self,
        case: &Case,
        point: BindingPoint,
        binding: &Binding,
    ) -> Result<(), String> {
        let refusal = |what: &str| format!("{what} (set {}, binding {})", point.set, point.binding);
        let plain = [vk::DescriptorType::STORAGE_BUFFER, vk::DescriptorType::UNIFORM_BUFFER];
        if !plain.contains(&binding.kind) {
            return Err(refusal(&format!("a descriptor of type {:?}", binding.kind)));
        }

        let [descriptor] = &binding.descriptors[..] else {
            return Err(refusal("an array of descriptors"));
        };
        let found = descriptor.buffer.and_then(|id| Some((id, case.buffers.get(&id)?)));
        let (id, buffer) = found.ok_or_else(|| refusal("a descriptor without a buffer"))?;

        let size = buffer.contents.len() as u64;
        if descriptor.offset != 0 || descriptor.range.is_some_and(|range| range != size) {
            return Err(refusal("a part of a buffer as a descriptor"));
        } else if *self.bindings.entry(point).or_insert((binding.kind, id)) != (binding.kind, id) {
            return Err(refusal("different buffers at one binding"));
        }
        Ok(())
    }
}
