//! A pipeline while the script is read.

use std::collections::BTreeMap;

use ash::vk;

use super::declared::Declared;
use super::draft_buffer::{DraftBuffer, flat_shape};
use super::shaders::Variant;
use crate::case::{
    Attachment, BlendEquation, BufferId, ColorAttachment, GraphicsState, Pipeline, PipelineKind,
    RayTracingState, ShaderId, Stage, StencilFace,
};
use crate::formats::amber::dialect::DEFAULT_STENCIL;
use crate::formats::script::ScriptError;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Compute,
    Graphics,
    RayTracing,
}

/// Amber lets a pipeline of any kind set any state, and remembers settings that are switched off.
#[derive(Clone)]
pub struct DraftPipeline {
    pub line: u32,
    pub kind: Kind,
    /// Without its kind and its stages.
    pub pipeline: Pipeline,
    pub stages: Vec<(Variant, Stage)>,
    pub graphics: GraphicsState,
    pub ray_tracing: RayTracingState,
    pub tests_depth: bool,
    pub depth_compare: vk::CompareOp,
    pub tests_stencil: bool,
    pub stencil: [StencilFace; 2],
    pub blend: Option<[BlendEquation; 2]>,
    /// One for each colour attachment, in the order of the locations.
    pub resolves: Vec<Attachment>,
    /// It says how many vertices there are.
    pub first_vertex_buffer: Option<BufferId>,
    pub is_drawn: bool,
}

impl DraftPipeline {
    pub fn new(kind: Kind) -> Self {
        Self {
            line: 0,
            kind,
            pipeline: Pipeline::default(),
            stages: Vec::new(),
            graphics: GraphicsState::default(),
            ray_tracing: RayTracingState { max_recursion_depth: 1, ..RayTracingState::default() },
            tests_depth: false,
            depth_compare: vk::CompareOp::ALWAYS,
            tests_stencil: false,
            stencil: [DEFAULT_STENCIL; 2],
            blend: None,
            resolves: Vec::new(),
            first_vertex_buffer: None,
            is_drawn: false,
        }
    }

    /// Amber hands down no push constants, samplers, resolve targets or state of ray tracing.
    pub fn derived(&self) -> Self {
        let mut bindings = self.pipeline.bindings.clone();
        bindings.retain(|_, binding| binding.descriptors.iter().all(|one| one.buffer.is_some()));

        let mut child = Self {
            pipeline: Pipeline { bindings, ..Pipeline::default() },
            ray_tracing: Self::new(self.kind).ray_tracing,
            resolves: Vec::new(),
            is_drawn: false,
            ..self.clone()
        };
        child.graphics.assembly.topology = vk::PrimitiveTopology::TRIANGLE_LIST;
        child
    }

    pub fn add_color(&mut self, location: u32, image: Attachment) {
        let write_mask = vk::ColorComponentFlags::RGBA;
        let color = ColorAttachment { image, resolve: None, blend: None, write_mask };
        self.graphics.target.colors.insert(location, color);
    }

    /// Each attachment's buffer, with the size that this pipeline needs of its first mip level.
    fn attachment_sizes(&self) -> impl Iterator<Item = (BufferId, [u32; 2])> {
        let target = &self.graphics.target;
        let colors = target.colors.values().map(|color| &color.image);
        colors.chain(&target.depth_stencil).chain(&self.resolves).filter_map(|attachment| {
            let scale = 1 << attachment.mip_level;
            Some((attachment.buffer?, target.size.map(|side| side.saturating_mul(scale))))
        })
    }

    pub fn resize_attachments(&self, buffers: &mut Declared<DraftBuffer>) {
        for (buffer, size) in self.attachment_sizes() {
            buffers[buffer.0].set_shape(flat_shape(size));
        }
    }

    pub fn check(&self, buffers: &Declared<DraftBuffer>) -> Result<(), ScriptError> {
        let has_vertex =
            self.stages.iter().any(|(_, stage)| stage.kind == vk::ShaderStageFlags::VERTEX);
        let mut sizes = self.attachment_sizes();
        let resized =
            sizes.find(|&(buffer, size)| buffers[buffer.0].shape != Some(flat_shape(size)));
        let colors = self.graphics.target.colors.len();

        let cause = match (self.kind, resized) {
            (Kind::Compute, _) if self.stages.is_empty() => "it needs a compute shader".into(),
            (Kind::Graphics, _) if !has_vertex => "it needs a vertex shader".into(),
            (Kind::Graphics, Some((buffer, _))) => {
                format!("its attachment '{}' has another size elsewhere", buffers[buffer.0].name)
            }
            (Kind::Graphics, _) if ![0, colors].contains(&self.resolves.len()) => {
                "it needs a resolve target for each colour attachment".into()
            }
            _ => return Ok(()),
        };
        let cause = format!("pipeline '{}': {cause}", self.pipeline.name);
        Err(ScriptError::Malformed { line: self.line, cause })
    }

    pub fn finish(
        mut self,
        shaders: &BTreeMap<Variant, ShaderId>,
        buffers: &Declared<DraftBuffer>,
    ) -> Pipeline {
        let stages = self
            .stages
            .drain(..)
            .map(|(variant, stage)| Stage { shader: shaders[&variant], ..stage });
        let mut stages: Vec<_> = stages.collect();

        // Amber reads these settings of a stage and then leaves them out.
        for stage in &mut stages {
            stage.subgroup_size.take_if(|_| self.kind != Kind::Compute);
            if self.kind == Kind::RayTracing {
                stage.specialization.clear();
            }
        }

        let kind = match self.kind {
            Kind::Compute => PipelineKind::Compute,
            Kind::RayTracing => PipelineKind::RayTracing(Box::new(self.ray_tracing)),
            Kind::Graphics => {
                stages.sort_by_key(|stage| stage.kind);
                PipelineKind::Graphics(Box::new(self.graphics_state(&stages, buffers)))
            }
        };
        Pipeline { kind, stages, ..self.pipeline }
    }

    fn graphics_state(&self, stages: &[Stage], buffers: &Declared<DraftBuffer>) -> GraphicsState {
        let mut state = self.graphics.clone();
        state.depth.test = self.tests_depth.then_some(self.depth_compare);
        state.stencil = self.tests_stencil.then_some(self.stencil);
        if stages.iter().any(|stage| stage.kind == vk::ShaderStageFlags::TESSELLATION_CONTROL) {
            state.assembly.topology = vk::PrimitiveTopology::PATCH_LIST;
        }

        for (index, color) in state.target.colors.values_mut().enumerate() {
            color.blend = self.blend;
            color.resolve = self.resolves.get(index).copied();
            if let Some(buffer) = color.image.buffer {
                state.target.samples = buffers[buffer.0].samples;
            }
        }
        state
    }
}
