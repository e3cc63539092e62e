//! The state that a `[test]` section has reached, and a pipeline for each state that it runs with.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use ash::vk::{self, ShaderStageFlags as Stages};

use super::require::Required;
use super::vertices::single_attribute;
use super::words::{Words, integer};
use crate::case::{
    Attachment, Buffer, BufferId, Case, ClipRect, ColorAttachment, DataType, Element,
    GraphicsState, Pipeline, PipelineId, PipelineKind, RenderTarget, ShaderId, Span, Stage,
    SubgroupSize, VertexInput, Work,
};
use crate::formats::shader_source::passthrough;
use crate::formats::vkrunner::dialect::Dialect;
use crate::formats::vkrunner::names::{DEFAULT_ENTRY_POINT, FLOAT, STAGES};
use crate::formats::vkrunner::properties::{Kind, Properties};
use crate::formats::vkrunner::rect::{sees_corner_order, vkrunner_corners};

/// Each is bound to every buffer.
const MAX_PIPELINES: usize = 1000;

pub struct Pipelines<'a> {
    pub properties: Properties,
    pub entry_points: HashMap<Stages, String>,
    dialect: Dialect,
    required: &'a Required,
    shaders: HashMap<Stages, ShaderId>,
    vertex_data: VertexInput,
    /// Made when it is first needed.
    target: Option<RenderTarget>,
    corners: HashMap<ClipRect, BufferId>,
    known: HashMap<Pipeline, PipelineId>,
}

impl<'a> Pipelines<'a> {
    pub fn new(
        dialect: Dialect,
        required: &'a Required,
        shaders: HashMap<Stages, ShaderId>,
        vertex_data: VertexInput,
    ) -> Self {
        Self {
            properties: Properties::initial(dialect),
            entry_points: HashMap::new(),
            dialect,
            required,
            shaders,
            vertex_data,
            target: None,
            corners: HashMap::new(),
            known: HashMap::new(),
        }
    }

    pub fn read_property(&mut self, words: &mut Words<'_>) -> Result<(), String> {
        let (name, kind) = words.parse("a command", |name| Some((name, Kind::of(name)?)))?;
        let value = match kind {
            Kind::Real => words.float("a number")?.0.to_bits(),
            Kind::Switch => words.parse("true or false", |word| match &*word.to_lowercase() {
                "true" => Some(1),
                "false" => Some(0),
                _ => Some((integer(word)? != 0).into()),
            })?,
            _ => read_constants(words, name, kind)?,
        };

        self.properties.set(name, value);
        Ok(())
    }

    pub fn for_dispatch(&mut self, case: &mut Case) -> Result<PipelineId, String> {
        let mut stage = self.stage(Stages::COMPUTE).ok_or("the script has no compute shader")?;
        stage.subgroup_size = self.required.subgroup_size.map(SubgroupSize::Exactly);
        self.add(case, Pipeline { stages: vec![stage], ..Pipeline::default() })
    }

    pub fn for_arrays(
        &mut self,
        case: &mut Case,
        topology: vk::PrimitiveTopology,
        is_indexed: bool,
    ) -> Result<PipelineId, String> {
        if is_indexed && self.vertex_data.index_buffer.is_none() {
            return Err("an indexed draw needs [indices]".into());
        }

        let state = self.state(case, self.vertex_data.clone(), topology);
        self.add_graphics(case, state)
    }

    pub fn for_rect(
        &mut self,
        case: &mut Case,
        rect: ClipRect,
        is_patch: bool,
    ) -> Result<(PipelineId, Work), String> {
        let topology = match is_patch {
            true => vk::PrimitiveTopology::PATCH_LIST,
            false => vk::PrimitiveTopology::TRIANGLE_STRIP,
        };
        let mut state = self.state(case, VertexInput::default(), topology);
        let mut work = Work::DrawRect { rect, cells: None, is_patch };

        if self.dialect == Dialect::VkRunner && is_patch {
            state.assembly.patch_control_points = 4;
        }
        if self.dialect == Dialect::VkRunner && sees_corner_order(case, &self.graphics_stages()) {
            let name = format!("rect_{}", self.corners.len());
            let element = Element::Data(DataType::vector(FLOAT, 1));
            let new = || case.add_buffer(Buffer::new(name, element, vkrunner_corners(rect)));
            let corners = *self.corners.entry(rect).or_insert_with(new);

            state.vertex_input = single_attribute(vk::Format::R32G32B32_SFLOAT, 12, Some(corners));
            let [vertices, instances] = [4, 1].map(|count| Span { first: 0, count });
            work = Work::Draw { topology, is_indexed: false, vertices, instances };
        }
        Ok((self.add_graphics(case, state)?, work))
    }

    /// One that has the framebuffer, for a clear or a probe. It is new only if nothing is drawn.
    pub fn any_graphics(&mut self, case: &mut Case) -> Result<PipelineId, String> {
        let mut pipelines = case.pipelines.iter();
        if let Some((&id, _)) = pipelines.find(|(_, one)| one.kind != PipelineKind::Compute) {
            return Ok(id);
        }

        if !self.has(Stages::VERTEX) {
            let id = ShaderId(case.shaders.len() as u32);
            case.shaders.insert(id, Arc::new(passthrough("vertex")));
            self.shaders.insert(Stages::VERTEX, id);
        }

        let topology = match self.has(Stages::TESSELLATION_EVALUATION) {
            true => vk::PrimitiveTopology::PATCH_LIST,
            false => vk::PrimitiveTopology::TRIANGLE_LIST,
        };
        let mut input = self.vertex_data.clone();
        if input.attributes.is_empty() {
            let element = Element::Data(DataType::vector(FLOAT, 1));
            let corner = case.add_buffer(Buffer::new("vertices", element, vec![0; 8]));
            input = single_attribute(vk::Format::R32G32_SFLOAT, 8, Some(corner));
        }

        let state = self.state(case, input, topology);
        self.add_graphics(case, state)
    }

    pub fn has(&self, stage: Stages) -> bool {
        self.shaders.contains_key(&stage)
    }

    pub fn has_framebuffer(&self) -> bool {
        self.target.is_some()
    }

    pub fn framebuffer(&mut self, case: &mut Case) -> BufferId {
        self.target(case).colors[&0].image.buffer.unwrap_or_default()
    }

    fn target(&mut self, case: &mut Case) -> &RenderTarget {
        let Required { size, color_format, depth_format, .. } = *self.required;
        let mut attachment = |name: &str, format| {
            let buffer = case.add_buffer(Buffer::new(name, Element::Texel(format), Vec::new()));
            Attachment { format, buffer: Some(buffer), mip_level: 0 }
        };

        self.target.get_or_insert_with(|| {
            let image = attachment("framebuffer", color_format);
            let write_mask = vk::ColorComponentFlags::RGBA;
            let color = ColorAttachment { image, resolve: None, blend: None, write_mask };

            let depth_stencil = depth_format.map(|format| attachment("depth_stencil", format));
            let colors = BTreeMap::from([(0, color)]);
            RenderTarget { size, colors, depth_stencil, ..RenderTarget::default() }
        })
    }

    fn state(
        &mut self,
        case: &mut Case,
        vertex_input: VertexInput,
        topology: vk::PrimitiveTopology,
    ) -> GraphicsState {
        let target = self.target(case).clone();
        let mut state = GraphicsState { vertex_input, target, ..GraphicsState::default() };
        self.properties.apply_to(&mut state);
        state.assembly.topology = topology;
        state
    }

    fn stage(&self, kind: Stages) -> Option<Stage> {
        let entry_point = self.entry_points.get(&kind).map_or(DEFAULT_ENTRY_POINT, String::as_str);
        let shader = *self.shaders.get(&kind)?;
        Some(Stage { kind, shader, entry_point: entry_point.into(), ..Stage::default() })
    }

    fn graphics_stages(&self) -> Vec<Stage> {
        let kinds = STAGES.iter().map(|&(kind, _)| kind).filter(|&kind| kind != Stages::COMPUTE);
        kinds.filter_map(|kind| self.stage(kind)).collect()
    }

    fn add_graphics(
        &mut self,
        case: &mut Case,
        state: GraphicsState,
    ) -> Result<PipelineId, String> {
        if !self.has(Stages::VERTEX) {
            return Err("the script has no vertex shader".into());
        }

        let kind = PipelineKind::Graphics(Box::new(state));
        self.add(case, Pipeline { kind, stages: self.graphics_stages(), ..Pipeline::default() })
    }

    fn add(&mut self, case: &mut Case, pipeline: Pipeline) -> Result<PipelineId, String> {
        if let Some(&id) = self.known.get(&pipeline) {
            return Ok(id);
        } else if self.known.len() == MAX_PIPELINES {
            return Err(format!(
                "the script runs with more states than the limit of {MAX_PIPELINES}"
            ));
        }

        let id = PipelineId(self.known.len() as u32);
        let name = format!("pipeline_{}", id.0);
        case.pipelines.insert(id, Arc::new(Pipeline { name, ..pipeline.clone() }));
        self.known.insert(pipeline, id);
        Ok(id)
    }
}

/// Names or numbers, joined by `|`.
fn read_constants(words: &mut Words<'_>, property: &str, kind: Kind) -> Result<u32, String> {
    let constants = kind.constants();
    let constant = |word: &str| match constants.iter().find(|(name, _)| name == word) {
        Some(&(_, value)) => Some(value),
        None if word == "|" => Some(0),
        None => integer(word)
            .filter(|value| (-(1 << 31)..1 << 32).contains(value))
            .map(|value| value as u32),
    };

    let what = format!("a value of {property}");
    let mut value = words.parse(&what, constant)?;
    while !words.is_empty() {
        value |= words.parse(&what, constant)?;
    }

    let is_known = match kind {
        Kind::Integer => true,
        Kind::ColorMask => value <= vk::ColorComponentFlags::RGBA.as_raw(),
        _ => constants.iter().any(|&(_, known)| known == value),
    };
    is_known.then_some(value).ok_or_else(|| format!("{value} is no value of {property}"))
}
