//! A case, with the name that the script has for each of its parts.

use ash::vk;

use super::text::Names;
use crate::case::{
    AccelerationStructureId, BufferId, Case, PipelineId, PipelineKind, SamplerId, ShaderId,
};
use crate::formats::amber::dialect::DEFAULT_FRAMEBUFFER;

pub struct Named<'a> {
    pub case: &'a Case,
    /// A module is written once for each kind of stage that it serves.
    pub shaders: Names<(ShaderId, vk::ShaderStageFlags)>,
    pub buffers: Names<BufferId>,
    pub samplers: Names<SamplerId>,
    pub structures: Names<AccelerationStructureId>,
    pub pipelines: Names<PipelineId>,
    pub groups: Names<&'a str>,
    pub tables: Names<&'a str>,
}

impl<'a> Named<'a> {
    pub fn new(case: &'a Case) -> Self {
        let stages = case.pipelines.values().flat_map(|pipeline| &pipeline.stages);
        let shaders = stages.filter_map(|stage| {
            Some(((stage.shader, stage.kind), case.shaders.get(&stage.shader)?.name.as_str()))
        });

        let ray_tracing = case.pipelines.values().filter_map(|pipeline| match &pipeline.kind {
            PipelineKind::RayTracing(state) => Some(state),
            _ => None,
        });
        let groups = ray_tracing.clone().flat_map(|state| &state.groups).map(|group| &*group.name);
        let tables = ray_tracing.flat_map(|state| state.binding_tables.keys()).map(String::as_str);

        // Amber would attach it to a compute pipeline too, and give it that one's size.
        let is_all_graphics =
            case.pipelines.values().all(|one| matches!(one.kind, PipelineKind::Graphics(_)));
        let framebuffer = (!is_all_graphics).then_some(DEFAULT_FRAMEBUFFER);

        macro_rules! of {
            ($parts:ident) => {
                case.$parts.iter().map(|(&id, part)| (id, part.name.as_str()))
            };
        }
        Self {
            case,
            shaders: Names::new("shader", shaders, None),
            buffers: Names::new("buffer", of!(buffers), framebuffer),
            samplers: Names::new("sampler", of!(samplers), None),
            structures: Names::new("acceleration structure", of!(acceleration_structures), None),
            pipelines: Names::new("pipeline", of!(pipelines), None),
            groups: Names::new("group", groups.map(|name| (name, name)), None),
            tables: Names::new("table", tables.map(|name| (name, name)), None),
        }
    }
}
