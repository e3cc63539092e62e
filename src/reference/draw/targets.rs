//! The attachments, and what a fragment or a clear does to them.

use ash::vk::{self, CompareOp};
use reducer_passes::interpret::{
    Environment, Fault, Memory, NoResult, Place, Program, Reason, Sink, TexelCodec, Typed, Value,
};
use reducer_passes::semantics::{Range, Scalar};
use reducer_passes::spirv::BuiltIn;

use super::blend::blended;
use super::triangle::{Area, Coverage, Triangle, Viewport};
use crate::case::{Attachment, ColorAttachment, GraphicsState, RenderTarget};
use crate::reference::bindings::{Resources, relation_of};
use crate::reference::run::Ran;
use crate::reference::texels::{Codec, FLOAT, greatest_level, is_integer};

/// What an invocation leaves.
#[derive(Clone, Default)]
pub struct Fragment {
    /// One for each output of the shader.
    pub outputs: Vec<Value>,
    pub is_discarded: bool,
}

/// The first layer of an attachment.
#[derive(Clone, Copy)]
struct Surface {
    memory: usize,
    codec: Codec,
    width: usize,
}

/// An output of the shader, by its index.
type Source = Option<(usize, Scalar)>;

struct Color<'a> {
    surface: Surface,
    attachment: &'a ColorAttachment,
    sources: [Source; 4],
    /// The last colour, as a texel.
    last: Option<([Value; 4], Memory)>,
}

pub struct Targets<'a> {
    state: &'a GraphicsState,
    pub viewport: Viewport,
    colors: Vec<Color<'a>>,
    /// With the test, if that is on.
    depth: Option<(Surface, CompareOp)>,
    own_depth: Source,
    sample_mask: Source,
    has_early_tests: bool,
}

impl Surface {
    fn of(resources: &Resources<'_>, attachment: Attachment) -> Ran<Self> {
        let plan = attachment.buffer.and_then(|id| resources.usage.images.get(&id));
        let plan = plan.filter(|plan| plan.is_plain() && plan.shape.layers == 1);
        let plan = plan.ok_or_else(|| {
            Fault::not_modelled("an attachment with several levels, layers or samples")
        })?;

        let (memory, codec) = (resources.place(attachment.buffer)?, Codec::of(plan.format)?);
        Ok(Self { memory, codec, width: plan.shape.extent[0] as usize })
    }

    fn offset(self, [x, y]: [i64; 2]) -> usize {
        (y as usize * self.width + x as usize) * self.codec.size()
    }

    fn texel(self, color: &[Typed]) -> Memory {
        let mut texel = Memory::new(vec![0; self.codec.size()]);
        self.codec.write(&mut texel, 0, color);

        texel
    }

    fn put(self, environment: &mut Environment, pixel: [i64; 2], texel: &Memory) {
        environment.memories[self.memory].copy_from(self.offset(pixel), texel, 0, texel.size());
    }

    fn spoil(self, environment: &mut Environment, pixel: [i64; 2], reason: Reason) {
        environment.memories[self.memory].spoil(
            self.offset(pixel),
            self.codec.size(),
            reason.into(),
        );
    }

    /// In the levels that the format has, since a test compares those.
    fn stored_depth(self, memory: &Memory, offset: usize) -> Result<Range, NoResult> {
        let (_, channel) = self.codec.channels().next().ok_or(Reason::NotModelled)?;
        if greatest_level(channel).is_none() {
            return memory.read(offset, FLOAT).of_type(FLOAT).range();
        }

        let [low, high] =
            memory.read_levels(offset, Scalar { width: channel.bits.into(), ..Scalar::UINT })?;
        Ok(Range::new(low.bits as f64, high.bits as f64))
    }
}

/// As in Amber and VkRunner, an attachment of integers gets the bits of the floats.
pub fn clear(
    resources: &Resources<'_>,
    environment: &mut Environment,
    target: &RenderTarget,
    color: [f32; 4],
    depth: f32,
) -> Ran {
    let colors = target.colors.values().map(|attachment| (attachment.image, color));
    let all = colors.chain(target.depth_stencil.map(|attachment| (attachment, [depth; 4])));
    let area = Area { start: [0, 0], end: target.size.map(i64::from) };

    for (attachment, values) in
        all.filter(|(attachment, _)| attachment.format != vk::Format::UNDEFINED)
    {
        let surface = Surface::of(resources, attachment)?;
        let scalar = if surface.codec.channels().any(|(_, one)| is_integer(one)) {
            Scalar::UINT
        } else {
            FLOAT
        };
        let texel =
            surface.texel(&values.map(|value| Value::Bits(value.to_bits().into()).of_type(scalar)));

        environment.spend(area.pixels().count() as u64 / 4)?;
        area.pixels().for_each(|pixel| surface.put(environment, pixel, &texel));
    }
    Ok(())
}

impl<'a> Targets<'a> {
    pub fn new(
        resources: &Resources<'_>,
        state: &'a GraphicsState,
        shader: Option<&Program>,
    ) -> Ran<Self> {
        let ports = shader.map_or(&[][..], |program| &program.outputs);
        let source = |place| {
            let index = ports.iter().position(|port| port.place == place)?;
            Some((index, ports[index].scalar))
        };

        for port in ports {
            match port.place {
                Place::Location { .. }
                | Place::BuiltIn(BuiltIn::FragDepth | BuiltIn::SampleMask, _) => {}
                Place::BuiltIn(other, _) => {
                    return Err(Fault::not_modelled(format!("the output {other:?}")));
                }
                Place::NotModelled => {
                    return Err(Fault::not_modelled("a second source for blending"));
                }
            }
        }

        let mut colors = Vec::new();
        for (&location, attachment) in &state.target.colors {
            if attachment.image.format != vk::Format::UNDEFINED {
                let sources =
                    [0, 1, 2, 3].map(|component| source(Place::Location { location, component }));
                colors.push(Color {
                    surface: Surface::of(resources, attachment.image)?,
                    attachment,
                    sources,
                    last: None,
                });
            }
        }

        let tested = state.target.depth_stencil.zip(state.depth.test);
        let depth = tested.map(|(attachment, test)| {
            Ok::<_, Box<Fault>>((Surface::of(resources, attachment)?, test))
        });
        let has_early_tests = shader.is_some_and(|program| program.has_early_tests);

        Ok(Self {
            state,
            viewport: Viewport::of(state),
            colors,
            depth: depth.transpose()?,
            own_depth: source(Place::BuiltIn(BuiltIn::FragDepth, 0)).filter(|_| !has_early_tests),
            sample_mask: source(Place::BuiltIn(BuiltIn::SampleMask, 0)),
            has_early_tests,
        })
    }

    pub fn spoil(&self, environment: &mut Environment, pixel: [i64; 2], reason: Reason) {
        let depth = self.depth.filter(|_| self.state.depth.writes).map(|(surface, _)| surface);
        for surface in self.colors.iter().map(|color| color.surface).chain(depth) {
            surface.spoil(environment, pixel, reason);
        }
    }

    pub fn depth_test(
        &self,
        environment: &Environment,
        pixel: [i64; 2],
        depth: Result<Range, NoResult>,
    ) -> Coverage {
        let Some((surface, test)) = self.depth else { return Coverage::Inside };
        let Some(relation) = relation_of(test) else {
            return if test == CompareOp::NEVER { Coverage::Outside } else { Coverage::Inside };
        };

        let passes = || -> Result<bool, NoResult> {
            let new = surface.stored_depth(
                &surface.texel(&[Value::Real(self.viewport.tested(depth?)).of_type(FLOAT)]),
                0,
            )?;
            let old = surface
                .stored_depth(&environment.memories[surface.memory], surface.offset(pixel))?;
            Ok(new.compare(relation, old)?)
        };
        passes().map_or(
            Coverage::Unsure,
            |passes| if passes { Coverage::Inside } else { Coverage::Outside },
        )
    }

    pub fn merge(
        &mut self,
        environment: &mut Environment,
        (triangle, pixel): (&Triangle<'_>, [i64; 2]),
        coverage: Coverage,
        fragment: &Fragment,
    ) -> Ran {
        if coverage == Coverage::Outside {
            return Ok(());
        }

        let merged = self.merge_covered(environment, (triangle, pixel), coverage, fragment);
        merged
            .map_err(|fault| fault.in_invocation(|| format!("pixel ({}, {})", pixel[0], pixel[1])))
    }

    fn merge_covered(
        &mut self,
        environment: &mut Environment,
        (triangle, pixel): (&Triangle<'_>, [i64; 2]),
        mut coverage: Coverage,
        fragment: &Fragment,
    ) -> Ran {
        let output = |(index, scalar): (usize, Scalar)| fragment.outputs[index].of_type(scalar);
        let is_masked = |source| output(source).bits().map(|bits| bits & 1 == 0);

        let is_dropped = fragment.is_discarded
            || self
                .sample_mask
                .map_or(Ok(false), is_masked)
                .map_err(|flawed| flawed.reaching(Sink::Output))?;
        if is_dropped && !self.has_early_tests {
            return Ok(());
        }

        if let Some((surface, _)) = self.depth {
            let depth = match self.own_depth {
                Some(source) => defined(output(source))?.range(),
                None => triangle.depth(Area::square(pixel, 1)),
            };

            coverage = coverage.min(self.depth_test(environment, pixel, depth));
            if coverage == Coverage::Inside && self.state.depth.writes {
                let depth = Value::or_flaw(
                    depth.map(|depth| Value::Real(self.viewport.tested(depth))),
                    None,
                )
                .of_type(FLOAT);
                surface.codec.write(
                    &mut environment.memories[surface.memory],
                    surface.offset(pixel),
                    &[depth],
                );
            }
        }

        match coverage {
            Coverage::Unsure => self.spoil(environment, pixel, Reason::Unspecified),
            Coverage::Inside if !is_dropped => {
                let constants = self.state.blend.constants.map(|channel| channel.0);
                for color in &mut self.colors {
                    color.write(environment, pixel, fragment, constants)?;
                }
            }
            _ => {}
        }
        Ok(())
    }
}

impl Color<'_> {
    fn write(
        &mut self,
        environment: &mut Environment,
        pixel: [i64; 2],
        fragment: &Fragment,
        constants: [f32; 4],
    ) -> Ran {
        let (surface, mask) = (self.surface, self.attachment.write_mask.as_raw());
        let mut color = self.sources.map(|source| match source {
            Some((index, scalar)) => fragment.outputs[index].of_type(scalar),
            None => Value::flawed(Reason::NoOutput, None).of_type(FLOAT),
        });

        let values = color.map(|typed| typed.value);
        if let Some((_, texel)) = self.last.as_ref().filter(|(last, _)| *last == values) {
            surface.put(environment, pixel, texel);
            return Ok(());
        }

        let (memory, offset) = (&mut environment.memories[surface.memory], surface.offset(pixel));
        let equations = self.attachment.blend.filter(|_| color[0].scalar.is_float());
        if let Some(equations) = equations {
            let old = surface.codec.read(memory, offset, FLOAT);
            color = blended(equations, surface.codec, color, old, constants)
                .map(|value| value.of_type(FLOAT));
        }

        surface.codec.write_masked(memory, offset, &color, mask);
        for (_, flaw) in memory.flaws_in(offset, surface.codec.size()) {
            defined(Value::Flawed(flaw).of_type(FLOAT))?;
        }

        if equations.is_none() && self.attachment.write_mask == vk::ColorComponentFlags::RGBA {
            let (_, mut texel) = self.last.take().unwrap_or_else(|| (values, surface.texel(&[])));
            texel.copy_from(0, memory, offset, surface.codec.size());
            self.last = Some((values, texel));
        }
        Ok(())
    }
}

/// A channel that the shader has no output for is only open, since so many shaders have one.
fn defined(output: Typed) -> Ran<Typed> {
    match output.value {
        Value::Flawed(flaw) if flaw.reason.is_undefined() && flaw.reason != Reason::NoOutput => {
            Err(Fault::reaching(Sink::Output, flaw))
        }
        _ => Ok(output),
    }
}
