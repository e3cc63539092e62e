//! `BIND`, `VERTEX_DATA` and `INDEX_DATA`.

use ash::vk;

use super::declared::Declared;
use super::draft_buffer::{DraftBuffer, flat_shape};
use super::draft_pipeline::DraftPipeline;
use super::scenes::Scenes;
use super::tokens::{Result, Token, Tokens};
use crate::case::data::{Layout, aspects};
use crate::case::{
    Attachment, Binding, BindingPoint, BoundDescriptor, BufferId, Element, Sampler, SamplerId,
    Scalar, VertexAttribute, VertexBinding,
};
use crate::formats::amber::dialect::{is_dynamic, is_image, is_texel_buffer};
use crate::formats::amber::elements::texel_format_named;
use crate::formats::amber::words::{DESCRIPTORS, INPUT_RATES};

/// What a pipeline can bind.
pub struct Resources<'a> {
    pub buffers: &'a mut Declared<DraftBuffer>,
    pub samplers: &'a Declared<Sampler>,
    pub scenes: &'a Scenes,
}

impl DraftPipeline {
    pub fn bind(&mut self, tokens: &mut Tokens<'_>, resources: &mut Resources<'_>) -> Result<()> {
        const WANTED: &str = "BUFFER, SAMPLER, an array of either, or ACCELERATION_STRUCTURE";

        match tokens.word(WANTED)? {
            "BUFFER" => {
                let buffer = BufferId(resources.buffers.known_name(tokens)?);
                self.bind_buffer(tokens, buffer, resources)?;
            }
            "BUFFER_ARRAY" => {
                let buffers = names(tokens, resources.buffers)?;
                tokens.expect("AS")?;
                self.bind_descriptors(tokens, &buffers, resources)?;
            }
            "SAMPLER" | "SAMPLER_ARRAY" => {
                let descriptors = names(tokens, resources.samplers)?.into_iter().map(|sampler| {
                    BoundDescriptor { sampler: Some(SamplerId(sampler)), ..Default::default() }
                });
                let binding = Binding {
                    kind: vk::DescriptorType::SAMPLER,
                    descriptors: descriptors.collect(),
                };
                self.pipeline.bindings.insert(binding_point(tokens)?, binding);
            }
            "ACCELERATION_STRUCTURE" => self.bind_scene(tokens, resources.scenes)?,
            other => return Err(tokens.unknown(WANTED, other)),
        }
        tokens.end_statement()
    }

    fn bind_buffer(
        &mut self,
        tokens: &mut Tokens<'_>,
        id: BufferId,
        resources: &mut Resources<'_>,
    ) -> Result<()> {
        tokens.expect("AS")?;
        let buffer = &mut resources.buffers[id.0];

        if tokens.take("color") {
            tokens.expect("LOCATION")?;
            let location = tokens.integer("the location")?;
            if self.graphics.target.colors.contains_key(&location) {
                return Err(tokens.error(format!("location {location} already has an attachment")));
            }
            let mip_level = base_mip_level(tokens, buffer)?;
            self.add_color(
                location,
                Attachment { mip_level, ..attachment(tokens, id, buffer, true)? },
            );
        } else if tokens.take("depth_stencil") {
            self.graphics.target.depth_stencil = Some(attachment(tokens, id, buffer, false)?);
        } else if tokens.take("resolve") {
            self.resolves.push(attachment(tokens, id, buffer, true)?);
        } else if tokens.take("push_constant") {
            buffer.follows_framebuffer = false;
            self.pipeline.push_constants = Some(id);
        } else {
            return self.bind_descriptors(tokens, &[id.0], resources);
        }
        Ok(())
    }

    fn bind_descriptors(
        &mut self,
        tokens: &mut Tokens<'_>,
        buffers: &[u32],
        resources: &mut Resources<'_>,
    ) -> Result<()> {
        let kind = tokens.one_of(&DESCRIPTORS)?;
        let mut shared = BoundDescriptor::default();
        if kind == vk::DescriptorType::COMBINED_IMAGE_SAMPLER {
            tokens.expect("SAMPLER")?;
            shared.sampler = Some(SamplerId(resources.samplers.known_name(tokens)?));
        }
        let point = binding_point(tokens)?;
        if is_image(kind) {
            shared.base_mip_level = base_mip_level(tokens, &resources.buffers[buffers[0]])?;
        }

        let mut descriptors = Vec::new();
        for &id in buffers {
            let buffer = &mut resources.buffers[id];
            buffer.follows_framebuffer = false;
            if is_image(kind) || is_texel_buffer(kind) {
                buffer.format(tokens)?;
            }
            if is_image(kind) && buffer.shape.is_none() {
                buffer.shape = Some(flat_shape([1, 1]));
                buffer.set_element_count(buffer.element_count().max(1));
            }
            descriptors.push(BoundDescriptor { buffer: Some(BufferId(id)), ..shared.clone() });
        }

        if !is_image(kind) && !is_texel_buffer(kind) {
            offsets_and_ranges(tokens, kind, &mut descriptors)?;
        }
        self.pipeline.bindings.insert(point, Binding { kind, descriptors });
        Ok(())
    }

    /// Several at one binding point make an array.
    fn bind_scene(&mut self, tokens: &mut Tokens<'_>, scenes: &Scenes) -> Result<()> {
        let acceleration_structure = Some(scenes.top_levels[scenes.top_levels.known_name(tokens)?]);
        let kind = vk::DescriptorType::ACCELERATION_STRUCTURE_KHR;

        let entry = self.pipeline.bindings.entry(binding_point(tokens)?);
        let binding = entry.or_insert(Binding { kind, descriptors: Vec::new() });
        if binding.kind != kind {
            return Err(tokens.error("something else is bound there"));
        }
        binding.descriptors.push(BoundDescriptor { acceleration_structure, ..Default::default() });
        Ok(())
    }

    pub fn vertex_data(
        &mut self,
        tokens: &mut Tokens<'_>,
        buffers: &mut Declared<DraftBuffer>,
    ) -> Result<()> {
        let id = BufferId(buffers.known_name(tokens)?);
        tokens.expect("LOCATION")?;
        let location = tokens.integer("the location")?;

        let (mut rate, mut offset, mut stride, mut format) =
            (vk::VertexInputRate::VERTEX, 0, None, None);
        while !tokens.at_line_end() {
            match tokens.word("RATE, OFFSET, STRIDE or FORMAT")? {
                "RATE" => rate = tokens.one_of(&INPUT_RATES)?,
                "OFFSET" => offset = tokens.integer("the offset")?,
                "STRIDE" => stride = Some(tokens.positive("the stride")?),
                "FORMAT" => {
                    let name = tokens.word("a format")?;
                    format = Some(
                        texel_format_named(name).ok_or_else(|| tokens.unknown("a format", name))?,
                    );
                }
                other => return Err(tokens.unknown("RATE, OFFSET, STRIDE or FORMAT", other)),
            }
        }

        let buffer = &mut buffers[id.0];
        buffer.follows_framebuffer = false;
        let layout = format.and_then(|format| Layout::of(Element::Texel(format)));
        let stride = stride.unwrap_or(layout.as_ref().unwrap_or(&buffer.layout).stride as u32);
        let format = format.map_or_else(|| buffer.format(tokens), Ok)?;

        let input = &mut self.graphics.vertex_input;
        let attribute = VertexAttribute { binding: location, format, offset };
        if input.attributes.insert(location, attribute).is_some() {
            return Err(tokens.error(format!("location {location} already has vertex data")));
        }
        input.bindings.insert(location, VertexBinding { stride, rate, buffer: Some(id) });
        self.first_vertex_buffer.get_or_insert(id);
        Ok(())
    }

    pub fn index_data(
        &mut self,
        tokens: &mut Tokens<'_>,
        buffers: &Declared<DraftBuffer>,
    ) -> Result<()> {
        let id = BufferId(buffers.known_name(tokens)?);
        let Layout { fields, .. } = &buffers[id.0].layout;
        if fields.len() > 1 || !matches!(fields[0].scalar, Scalar::Unsigned { bits: 8 | 16 | 32 }) {
            return Err(tokens.error("indices are of type uint8, uint16 or uint32"));
        }

        self.graphics.vertex_input.index_buffer = Some(id);
        tokens.end_statement()
    }
}

/// At least one.
fn names<T>(tokens: &mut Tokens<'_>, declared: &Declared<T>) -> Result<Vec<u32>> {
    let mut places = vec![declared.known_name(tokens)?];
    while !tokens.at_line_end() && !matches!(tokens.peek(), Token::Word("AS" | "DESCRIPTOR_SET")) {
        places.push(declared.known_name(tokens)?);
    }
    Ok(places)
}

fn binding_point(tokens: &mut Tokens<'_>) -> Result<BindingPoint> {
    tokens.expect("DESCRIPTOR_SET")?;
    let set = tokens.integer("the set")?;
    tokens.expect("BINDING")?;
    Ok(BindingPoint { set, binding: tokens.integer("the binding")? })
}

fn base_mip_level(tokens: &mut Tokens<'_>, buffer: &DraftBuffer) -> Result<u32> {
    let level = if tokens.take("BASE_MIP_LEVEL") { tokens.integer("the mip level")? } else { 0 };
    if level >= buffer.mip_levels {
        return Err(tokens.error(format!("'{}' has no mip level {level}", buffer.name)));
    }
    Ok(level)
}

fn attachment(
    tokens: &Tokens<'_>,
    id: BufferId,
    buffer: &DraftBuffer,
    is_color: bool,
) -> Result<Attachment> {
    let format = buffer.format(tokens)?;
    if (aspects(format) == vk::ImageAspectFlags::COLOR) != is_color {
        let wanted = if is_color { "colour" } else { "depth or stencil" };
        return Err(tokens.error(format!("'{}' has no {wanted} format", buffer.name)));
    }
    Ok(Attachment { format, buffer: Some(id), mip_level: 0 })
}

fn offsets_and_ranges(
    tokens: &mut Tokens<'_>,
    kind: vk::DescriptorType,
    descriptors: &mut [BoundDescriptor],
) -> Result<()> {
    if is_dynamic(kind) {
        tokens.expect("OFFSET")?;
        for descriptor in &mut *descriptors {
            descriptor.dynamic_offset = tokens.integer("a dynamic offset")?;
        }
    }

    if tokens.take("DESCRIPTOR_OFFSET") {
        for descriptor in &mut *descriptors {
            descriptor.offset = tokens.integer("an offset")?;
        }
    }

    if tokens.take("DESCRIPTOR_RANGE") {
        for descriptor in descriptors {
            // The whole size is also written as -1.
            let range = tokens.integer::<i128>("a range")? as u64;
            descriptor.range = (range != vk::WHOLE_SIZE).then_some(range);
        }
    }
    Ok(())
}
