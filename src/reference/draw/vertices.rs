//! Fetches the attributes of each vertex, and runs the vertex shader on them.

use std::collections::BTreeMap;

use ash::vk;
use reducer_passes::interpret::{
    Environment, Fault, Launch, Machine, Memory, Place, Port, Program, Reason, Sink, TexelCodec,
    Value,
};
use reducer_passes::semantics::{Range, Scalar};
use reducer_passes::spirv::BuiltIn;

use crate::case::link::{element_format, index_size};
use crate::case::{GraphicsState, Span, VertexInput, Work};
use crate::reference::bindings::Resources;
use crate::reference::run::Ran;
use crate::reference::texels::{Codec, FLOAT};

/// Each takes some hundred bytes.
const MOST_VERTICES: u64 = 1 << 20;

#[derive(Clone, PartialEq)]
pub struct Vertex {
    /// In clip coordinates.
    pub position: [Range; 4],
    /// One for each input of the fragment shader.
    pub varyings: Vec<Value>,
}

struct Attribute {
    /// A copy, since the shader runs in the environment that holds it.
    memory: Memory,
    codec: Codec,
    offset: usize,
    stride: usize,
    is_per_instance: bool,
}

pub struct Vertices<'a> {
    program: &'a Program,
    machine: Machine<'a>,
    fragment_inputs: &'a [Port],
    /// By location.
    attributes: BTreeMap<u32, Attribute>,
    indices: Vec<u32>,
    first_vertex: u32,
    first_instance: u32,
}

impl<'a> Vertices<'a> {
    pub fn new(
        resources: &Resources<'_>,
        state: &GraphicsState,
        program: &'a Program,
        fragment_inputs: &'a [Port],
        work: &Work,
        environment: &mut Environment,
    ) -> Ran<Self> {
        let input = &state.vertex_input;
        let too_many = || Fault::not_modelled(format!("a draw of over {MOST_VERTICES} vertices"));

        let (attributes, indices, first_vertex, first_instance) = match *work {
            Work::DrawRect { cells: Some([columns, rows]), .. }
                if u64::from(columns) * u64::from(rows) > MOST_VERTICES / 6 =>
            {
                return Err(too_many());
            }
            Work::DrawRect { rect, cells, .. } => {
                let corners = rect.corners(cells);
                (
                    [(0, corner_attribute(&corners)?)].into(),
                    (0..corners.len() as u32).collect(),
                    0,
                    0,
                )
            }
            Work::Draw { vertices, .. } if u64::from(vertices.count) > MOST_VERTICES => {
                return Err(too_many());
            }
            Work::Draw { is_indexed, vertices, instances, .. } => {
                let indices = match is_indexed {
                    true => read_indices(resources, environment, input, vertices)?,
                    false => (0..vertices.count)
                        .map(|index| vertices.first.wrapping_add(index))
                        .collect(),
                };
                (
                    attributes(resources, environment, input)?,
                    indices,
                    vertices.first,
                    instances.first,
                )
            }
            _ => return Err(Fault::not_modelled("a command that does not fit its pipeline")),
        };

        let machine = Machine::new(program, environment);
        Ok(Self {
            program,
            machine,
            fragment_inputs,
            attributes,
            indices,
            first_vertex,
            first_instance,
        })
    }

    /// In the order of the draw.
    pub fn shade(&mut self, environment: &mut Environment, instance: u32) -> Ran<Vec<Vertex>> {
        let mut shaded: Vec<Vertex> = Vec::new();
        let mut places = BTreeMap::new();
        environment.spend(1 + self.indices.len() as u64)?;

        for place in 0..self.indices.len() {
            let index = self.indices[place];
            let first = *places.entry(index).or_insert(place);
            let vertex = match shaded.get(first) {
                Some(known) => known.clone(),
                None => self.shade_one(environment, index, instance)?,
            };
            shaded.push(vertex);
        }

        Ok(shaded)
    }

    fn shade_one(
        &mut self,
        environment: &mut Environment,
        index: u32,
        instance: u32,
    ) -> Ran<Vertex> {
        let value = |port: &Port| match port.place {
            Place::BuiltIn(BuiltIn::VertexIndex, _) => Value::Bits(index.into()),
            Place::BuiltIn(BuiltIn::InstanceIndex, _) => Value::Bits(instance.into()),
            Place::BuiltIn(BuiltIn::BaseVertex, _) => Value::Bits(self.first_vertex.into()),
            Place::BuiltIn(BuiltIn::BaseInstance, _) => Value::Bits(self.first_instance.into()),
            Place::BuiltIn(BuiltIn::DrawIndex | BuiltIn::ViewIndex | BuiltIn::DeviceIndex, _) => {
                Value::Bits(0)
            }
            Place::Location { location, component } if port.scalar.width <= 32 => {
                match self.attributes.get(&location) {
                    Some(attribute) => {
                        attribute.fetch(index, instance, port.scalar)[component as usize]
                    }
                    None => Value::flawed(Reason::NoInput, None),
                }
            }
            _ => Value::flawed(Reason::NotModelled, None),
        };
        let input = |_, port: usize| value(&self.program.inputs[port]);
        let name = |_| format!("vertex {index} of instance {instance}");

        self.machine.invoke(
            environment,
            &Launch { count: 1, is_helper: &|_| false, input: &input, name: &name },
        )?;
        self.outputs().map_err(|fault| fault.in_invocation(|| name(0)))
    }

    fn outputs(&self) -> Ran<Vertex> {
        let ports = &self.program.outputs;
        let output = |place: Place| ports.iter().find(|port| port.place == place);

        let is_written = |port: &&Port| !matches!(self.machine.output(0, port), Value::Flawed(flaw) if flaw.reason == Reason::Unwritten);
        for port in ports.iter().filter(is_written) {
            match port.place {
                Place::BuiltIn(BuiltIn::Position | BuiltIn::PointSize, _)
                | Place::Location { .. } => {}
                Place::BuiltIn(other, _) => {
                    return Err(Fault::not_modelled(format!("the output {other:?}")));
                }
                Place::NotModelled => return Err(Fault::not_modelled("an output of this kind")),
            }
        }

        let mut position = [Range::point(0.0); 4];
        for (axis, coordinate) in (0..).zip(&mut position) {
            let value = match output(Place::BuiltIn(BuiltIn::Position, axis)) {
                Some(port) => self.machine.output(0, port),
                None => Value::flawed(Reason::Unwritten, None),
            };
            let range = value.of_type(FLOAT).range();
            *coordinate = range
                .map_err(|flawed| flawed.reaching(Sink::Output).with_detail("the position"))?;
        }

        let varying = |input: &Port| match output(input.place) {
            Some(port)
                if port.scalar.is_float() == input.scalar.is_float()
                    && port.scalar.width == input.scalar.width =>
            {
                self.machine.output(0, port)
            }
            Some(_) => Value::flawed(Reason::WrongType, None),
            None => Value::flawed(Reason::NoInput, None),
        };

        Ok(Vertex { position, varyings: self.fragment_inputs.iter().map(varying).collect() })
    }
}

impl Attribute {
    fn fetch(&self, vertex: u32, instance: u32, scalar: Scalar) -> [Value; 4] {
        let index = if self.is_per_instance { instance } else { vertex };
        let offset = self.offset + index as usize * self.stride;

        match offset + self.codec.size() <= self.memory.size() {
            true => self.codec.read(&self.memory, offset, scalar),
            false => [Value::flawed(Reason::IndexOutOfRange, None); 4],
        }
    }
}

fn corner_attribute(corners: &[[f32; 2]]) -> Ran<Attribute> {
    let bytes = corners.as_flattened().iter().flat_map(|coordinate| coordinate.to_le_bytes());
    let codec = Codec::of(vk::Format::R32G32_SFLOAT)?;

    Ok(Attribute {
        memory: Memory::new(bytes.collect()),
        codec,
        offset: 0,
        stride: codec.size(),
        is_per_instance: false,
    })
}

fn attributes(
    resources: &Resources<'_>,
    environment: &Environment,
    input: &VertexInput,
) -> Ran<BTreeMap<u32, Attribute>> {
    let mut attributes = BTreeMap::new();

    for (&location, attribute) in &input.attributes {
        let binding = input.bindings.get(&attribute.binding).copied().unwrap_or_default();
        let fetched = Attribute {
            memory: environment.memories[resources.place(binding.buffer)?].clone(),
            codec: Codec::of(attribute.format)?,
            offset: attribute.offset as usize,
            stride: binding.stride as usize,
            is_per_instance: binding.rate == vk::VertexInputRate::INSTANCE,
        };
        attributes.insert(location, fetched);
    }

    Ok(attributes)
}

fn read_indices(
    resources: &Resources<'_>,
    environment: &Environment,
    input: &VertexInput,
    span: Span,
) -> Ran<Vec<u32>> {
    let memory = &environment.memories[resources.place(input.index_buffer)?];
    let size = index_size(element_format(
        &resources.case.buffers[&input.index_buffer.unwrap_or_default()],
    ));
    let scalar = Scalar { width: size as u32 * 8, ..Scalar::UINT };

    if span.count as usize * size > memory.size() {
        return Err(
            Fault::new(Reason::IndexOutOfRange).with_detail("the draw reads beyond its indices")
        );
    }

    let index = |place: usize| {
        let bits = memory.read(place * size, scalar).of_type(scalar).bits();
        Ok((bits.map_err(|flawed| flawed.reaching(Sink::Address))? as u32).wrapping_add(span.first))
    };
    (0..span.count as usize).map(index).collect()
}
