//! The case's buffers as memories, and a pipeline's descriptors as the interpreter's.

use std::collections::BTreeMap;
use std::sync::Arc;

use ash::vk::{self, BorderColor, CompareOp, DescriptorType, SamplerAddressMode};
use reducer_passes::interpret::{
    Border, Choices, Descriptor, Environment, Fault, Filter, Image, Memory, Reason, Sampler, Wrap,
};
use reducer_passes::semantics::Relation;

use super::run::Ran;
use super::texels::Codec;
use crate::case::data::texel_size;
use crate::case::link::element_format;
use crate::case::usage::{ImageCopy, Usage};
use crate::case::{self, BoundDescriptor, BufferId, Case, Pipeline};

/// Each byte takes five in the interpreter.
const MOST_BYTES: usize = 256 << 20;

/// Where each buffer is among the environment's memories.
pub struct Resources<'a> {
    pub case: &'a Case,
    pub usage: &'a Usage,
    places: BTreeMap<BufferId, usize>,
}

impl<'a> Resources<'a> {
    pub fn new(case: &'a Case, usage: &'a Usage) -> Self {
        Self { case, usage, places: case.buffers.keys().copied().zip(0..).collect() }
    }

    pub fn place(&self, id: Option<BufferId>) -> Ran<usize> {
        let place = id.and_then(|id| self.places.get(&id));
        place.copied().ok_or_else(|| Fault::not_modelled("a buffer that the case lacks"))
    }

    pub fn memories(&self, choices: Choices) -> Ran<Vec<Memory>> {
        let size = |(id, buffer): (&BufferId, &Arc<case::Buffer>)| {
            let as_image = self.usage.images.get(id).map_or(0, |plan| {
                plan.texels_at(0).saturating_mul(
                    texel_size(plan.format).unwrap_or(0) * plan.samples.as_raw() as usize,
                )
            });
            buffer.contents.len().max(as_image)
        };
        if self.case.buffers.iter().map(size).fold(0, usize::saturating_add) > MOST_BYTES {
            return Err(Fault::not_modelled(format!("over {} MiB of data", MOST_BYTES >> 20)));
        }

        let memory = |(id, buffer): (&BufferId, &Arc<case::Buffer>)| {
            let mut bytes = buffer.contents.to_vec();
            bytes.resize(size((id, buffer)), 0);

            for (&offset, &target) in &buffer.addresses {
                let address = choices.address_of(self.place(Some(target))?).to_le_bytes();
                bytes
                    .iter_mut()
                    .skip(offset as usize)
                    .zip(address)
                    .for_each(|(to, byte)| *to = byte);
            }

            // Nothing can be copied into an image of several samples.
            let mut memory = Memory::new(bytes);
            if self
                .usage
                .images
                .get(id)
                .is_some_and(|plan| plan.samples != vk::SampleCountFlags::TYPE_1)
            {
                memory.spoil(0, memory.size(), Reason::Unspecified.into());
            }
            Ok(memory)
        };

        self.case.buffers.iter().map(memory).collect()
    }

    pub fn bind(&self, environment: &mut Environment, pipeline: &Pipeline) -> Ran {
        environment.start_command();

        for (point, binding) in &pipeline.bindings {
            let descriptor = |bound| self.descriptor(environment, pipeline, binding.kind, bound);
            let descriptors = binding.descriptors.iter().map(descriptor).collect::<Ran<_>>()?;
            environment.bind(Some((point.set, point.binding)), descriptors);
        }

        if pipeline.push_constants.is_some() {
            let bound = BoundDescriptor { buffer: pipeline.push_constants, ..Default::default() };
            let kind = DescriptorType::UNIFORM_BUFFER;
            let descriptor = self.descriptor(environment, pipeline, kind, &bound)?;
            environment.bind(None, vec![descriptor]);
        }
        Ok(())
    }

    /// What is not modelled is left out, and so is a fault only once it is used.
    fn descriptor(
        &self,
        environment: &Environment,
        pipeline: &Pipeline,
        kind: DescriptorType,
        bound: &BoundDescriptor,
    ) -> Ran<Descriptor> {
        let sampler = bound.sampler.and_then(|id| sampler(self.case.samplers.get(&id)?));
        let Some(id) = bound.buffer else {
            return Ok(Descriptor { sampler, ..Descriptor::default() });
        };

        let memory = self.place(Some(id))?;
        let size = environment.memories[memory].size() as u64;
        let start = bound.offset.saturating_add(bound.dynamic_offset.into()).min(size);
        let end = bound.range.map_or(size, |range| start.saturating_add(range).min(size));
        let bytes = start as usize..end as usize;

        let codec = Codec::of(element_format(&self.case.buffers[&id])).ok();
        let shape = match kind {
            DescriptorType::UNIFORM_TEXEL_BUFFER | DescriptorType::STORAGE_TEXEL_BUFFER => {
                codec.map(|codec| ([(bytes.len() / codec.0.size) as u32, 1, 1], 1, 1))
            }
            DescriptorType::SAMPLED_IMAGE
            | DescriptorType::COMBINED_IMAGE_SAMPLER
            | DescriptorType::INPUT_ATTACHMENT
            | DescriptorType::STORAGE_IMAGE => (self.usage.images.get(&id))
                .filter(|plan| plan.mip_levels == 1 && bytes.len() as u64 == size)
                .filter(|_| ImageCopy::read_by(pipeline, id) == ImageCopy::Main)
                .map(|plan| (plan.shape.extent, plan.shape.layers, plan.samples.as_raw())),
            _ => None,
        };
        let image = shape.zip(codec).map(|((extent, layers, samples), codec)| Image {
            extent,
            layers,
            samples,
            codec: Arc::new(codec),
        });

        Ok(Descriptor { memory: Some(memory), bytes, image, sampler })
    }
}

/// `None` for one that always holds, or never.
pub fn relation_of(op: CompareOp) -> Option<Relation> {
    Some(match op {
        CompareOp::LESS => Relation::Less,
        CompareOp::EQUAL => Relation::Equal,
        CompareOp::LESS_OR_EQUAL => Relation::LessOrEqual,
        CompareOp::GREATER => Relation::Greater,
        CompareOp::NOT_EQUAL => Relation::NotEqual,
        CompareOp::GREATER_OR_EQUAL => Relation::GreaterOrEqual,
        _ => return None,
    })
}

fn sampler(given: &case::Sampler) -> Option<Sampler> {
    let filter = |filter| match filter {
        vk::Filter::NEAREST => Some(Filter::Nearest),
        vk::Filter::LINEAR => Some(Filter::Linear),
        _ => None,
    };
    let wrap = |mode| match mode {
        SamplerAddressMode::MIRRORED_REPEAT => Wrap::MirroredRepeat,
        SamplerAddressMode::CLAMP_TO_EDGE => Wrap::ClampToEdge,
        SamplerAddressMode::CLAMP_TO_BORDER => Wrap::ClampToBorder,
        SamplerAddressMode::MIRROR_CLAMP_TO_EDGE => Wrap::MirrorClampToEdge,
        _ => Wrap::Repeat,
    };
    let (is_white, is_opaque) = match given.border_color {
        BorderColor::FLOAT_TRANSPARENT_BLACK | BorderColor::INT_TRANSPARENT_BLACK => (false, false),
        BorderColor::FLOAT_OPAQUE_BLACK | BorderColor::INT_OPAQUE_BLACK => (false, true),
        BorderColor::FLOAT_OPAQUE_WHITE | BorderColor::INT_OPAQUE_WHITE => (true, true),
        _ => return None,
    };

    let shifts_level = given.lod_bias.0 != 0.0 || given.lod_range[0].0 > 0.0;
    let is_plain = given.max_anisotropy.is_none()
        && given.extras.is_empty()
        && !(shifts_level && given.mag_filter != given.min_filter);

    is_plain.then_some(Sampler {
        filters: [filter(given.mag_filter)?, filter(given.min_filter)?],
        wraps: given.address_modes.map(wrap),
        border: Border { is_white, is_opaque },
        comparison: given.compare.map_or(Some(None), |op| relation_of(op).map(Some))?,
        is_unnormalized: given.has_unnormalized_coordinates,
    })
}
