//! Fetches, reads, writes and queries of images.

use rspirv::spirv::{Dim, Op};

use super::executor::Executor;
use super::frame::{Executed, component, unknown_instruction};
use super::loads::Target;
use super::sampling::{Texture, on_face};
use crate::interpret::fault::{Fault, Flaw, Reason, Sink};
use crate::interpret::memory::Memory;
use crate::interpret::program::{ImageAccess, Register, Step};
use crate::interpret::races::{MemoryKind, Use};
use crate::interpret::resources::{FormatFit, Image};
use crate::interpret::value::{Handle, NoResult, Pointer, Space, Value};
use crate::semantics::{Precision, Range, Relation, Scalar};

/// An image, with where its texels start.
struct Bound {
    handle: Handle,
    image: Image,
    memory: usize,
    start: usize,
}

impl Executor<'_> {
    pub(super) fn combine(&mut self, step: &Step, image: Register, sampler: Register) {
        let combined = self.value(image).handle().and_then(|mut image| {
            let sampler = self.value(sampler).handle()?;
            image.marks.is_picked |= sampler.marks.is_picked;
            Ok(Value::Handle(Handle { sampler: sampler.sampler, ..image }))
        });
        self.frame(step).put(0, combined);
    }

    pub(super) fn access_image(&mut self, step: &Step, access: &ImageAccess) -> Executed {
        let bound = self.bound(step, access)?;

        match (access.op, &*step.operands) {
            (Op::ImageQueryLevels, _) => self.frame(step).put(0, Ok(Value::Bits(1))),
            (Op::ImageQuerySamples, _) => {
                self.frame(step).put(0, Ok(Value::Bits(bound.image.samples.into())))
            }
            (Op::ImageQuerySize | Op::ImageQuerySizeLod, &[_, ref level @ ..]) => {
                let exists = self.is_first_level(level.first().copied())?;
                let sizes = sizes(access, &bound.image)?;
                self.frame(step).put_each(|_, index| match sizes.get(index as usize) {
                    Some(&size) if exists => Ok(Value::Bits(size.into())),
                    _ => Err(Reason::IndexOutOfRange.into()),
                });
            }
            (Op::ImageTexelPointer, &[_, coordinate, _]) => {
                let offset = self.texel_offset(access, &bound.image, coordinate)?;
                let start = Pointer {
                    marks: bound.handle.marks,
                    ..Pointer::to(Space::Texel, bound.handle.image, 0)
                };
                let pointer =
                    offset.map(|offset| Value::Pointer(Pointer { offset: offset as u32, ..start }));
                self.frame(step).put(0, pointer.ok_or(Reason::IndexOutOfRange.into()));
            }
            (Op::ImageFetch | Op::ImageRead, &[_, coordinate, ..]) => {
                self.read_texel(step, access, &bound, coordinate)?
            }
            (Op::ImageWrite, &[_, coordinate, texel, ..]) => {
                self.write_texel(step, access, &bound, [coordinate, texel])?
            }
            (_, &[_, coordinate, ..]) => self.sample(step, access, &bound, coordinate)?,
            _ => return Err(unknown_instruction()),
        }
        Ok(())
    }

    fn bound(&mut self, step: &Step, access: &ImageAccess) -> Executed<Bound> {
        let register = step.operands[0];
        let handle = if access.op == Op::ImageTexelPointer {
            let pointer =
                Some(self.pointer(register)?).filter(|pointer| pointer.space == Space::Descriptor);
            let Pointer { object, marks, .. } = pointer.ok_or_else(unknown_instruction)?;
            Handle { image: object, sampler: object, marks }
        } else {
            let handle = self
                .value(register)
                .handle()
                .map_err(|flawed| flawed.reaching(Sink::Address))?;
            if handle.marks.is_picked {
                self.check_uniform(step, [handle.image, handle.sampler])?;
            }
            handle
        };

        let descriptor = &self.environment.descriptors[handle.image as usize];
        let (image, memory) = descriptor.image.clone().zip(descriptor.memory).ok_or_else(|| {
            Fault::not_modelled("an image with several levels, or of this format,")
        })?;
        let start = descriptor.bytes.start;

        match access
            .image
            .format
            .map_or(FormatFit::Exact, |format| image.codec.fit(format))
        {
            FormatFit::Exact => {}
            FormatFit::Reordered => self.tolerate(step, *Fault::new(Reason::WrongFormat)),
            FormatFit::Different => return Err(Fault::new(Reason::WrongFormat)),
        }
        Ok(Bound { handle, image, memory, start })
    }

    fn is_first_level(&self, level: Option<Register>) -> Executed<bool> {
        level.map_or(Ok(true), |level| Ok(self.bits(level, Sink::Address)? == 0))
    }

    fn integers(&self, register: Option<Register>) -> Executed<[i64; 3]> {
        let mut integers = [0; 3];
        for (index, integer) in (0..register.map_or(0, |one| one.len)).zip(&mut integers) {
            let number = register
                .map(|one| component(&self.me.cells, one, index).number())
                .transpose();
            *integer = number
                .map_err(|flawed| flawed.reaching(Sink::Address))?
                .map_or(0, |one| one.signed());
        }
        Ok(integers)
    }

    /// `None` outside the image.
    fn texel_offset(
        &self,
        access: &ImageAccess,
        image: &Image,
        coordinate: Register,
    ) -> Executed<Option<usize>> {
        let mut sizes = sizes(access, image)?;
        if access.image.dim == Dim::DimCube {
            sizes = vec![image.extent[0], image.extent[1], image.layers];
        }
        let used = Register { len: coordinate.len.min(sizes.len() as u32), ..coordinate };
        let place = self.integers(Some(used))?;
        let offset = access
            .origin
            .map_or_else(|| self.integers(access.offset), |origin| self.pixel(origin))?;

        let mut index = Some(0).filter(|_| !sizes.is_empty());
        for (axis, &size) in sizes.iter().enumerate().rev() {
            let along = u32::try_from(place[axis].saturating_add(offset[axis]))
                .ok()
                .filter(|&along| along < size);
            index = index
                .zip(along)
                .map(|(index, along)| index * size as usize + along as usize);
        }
        let [sample, ..] = self.integers(access.sample)?;
        let exists =
            self.is_first_level(access.lod)? && (0..image.samples.into()).contains(&sample);
        Ok(index
            .filter(|_| exists)
            .map(|index| (index * image.samples as usize + sample as usize) * image.codec.size()))
    }

    fn pixel(&self, coordinates: Register) -> Executed<[i64; 3]> {
        let along = |axis| match component(&self.me.cells, coordinates, axis).range() {
            Ok(centre) if centre.is_point() => Ok(centre.low as i64),
            _ => Err(Fault::new(Reason::Rounding)),
        };

        Ok([along(0)?, along(1)?, 0])
    }

    fn note_texel(&mut self, step: &Step, bound: &Bound, offset: usize, usage: Use) -> Executed {
        let target = Target::Bytes {
            memory: bound.memory,
            offset: bound.start + offset,
            kind: MemoryKind::Image,
        };
        let size = bound.image.codec.size() as u32;

        self.note_access(
            step,
            (target, Scalar { width: size * 8, ..Scalar::UINT }),
            usage,
            bound.handle.marks.is_coherent,
        )
    }

    fn read_texel(
        &mut self,
        step: &Step,
        access: &ImageAccess,
        bound: &Bound,
        coordinate: Register,
    ) -> Executed {
        let Some(offset) = self.texel_offset(access, &bound.image, coordinate)? else {
            self.frame(step).put_each(|_, _| Err(Reason::IndexOutOfRange.into()));
            return Ok(());
        };

        self.note_texel(step, bound, offset, Use::Read)?;
        let memory = &self.environment.memories[bound.memory];
        let color = bound.image.codec.read(memory, bound.start + offset, step.result.scalar);
        self.frame(step).put_each(|_, index| Ok(color[index as usize % 4]));
        Ok(())
    }

    /// Vulkan drops a write outside the image.
    fn write_texel(
        &mut self,
        step: &Step,
        access: &ImageAccess,
        bound: &Bound,
        [coordinate, texel]: [Register; 2],
    ) -> Executed {
        let Some(offset) = self.texel_offset(access, &bound.image, coordinate)? else {
            self.tolerate(step, *Fault::new(Reason::IndexOutOfRange));
            return Ok(());
        };

        let codec = &bound.image.codec;
        let color: Vec<_> = (0..texel.len)
            .map(|index| component(&self.me.cells, texel, index))
            .collect();
        let mut new = Memory::new(vec![0; codec.size()]);
        codec.write(&mut new, 0, &color);
        for (_, flaw) in new.flaws_in(0, new.size()) {
            self.check_output(Value::Flawed(flaw))?;
        }

        let start = bound.start + offset;
        let old = &self.environment.memories[bound.memory];
        let changes =
            new.lowest() != new.highest() || old.lowest()[start..][..new.size()] != *new.lowest();
        self.note_texel(step, bound, offset, Use::Write { changes })?;
        if !self.me.is_helper {
            self.environment.memories[bound.memory].copy_from(start, &new, 0, new.size());
        }
        Ok(())
    }

    /// With one mip level, the level of detail only chooses between the two filters.
    fn sample(
        &mut self,
        step: &Step,
        access: &ImageAccess,
        bound: &Bound,
        coordinate: Register,
    ) -> Executed {
        if let Some(diverged @ Value::Flawed(Flaw { reason: Reason::DivergentDerivative, .. })) =
            access.slope.map(|slope| self.value(slope))
        {
            self.frame(step).put_each(|_, _| Ok(diverged));
            return Ok(());
        }

        let sampler = self.environment.descriptors[bound.handle.sampler as usize].sampler;
        let sampler = sampler.ok_or_else(|| Fault::not_modelled("this sampler"))?;

        let range = |register, index| component(&self.me.cells, register, index).range();
        let magnifies = |lod| {
            range(lod, 0)
                .ok()?
                .compare(Relation::LessOrEqual, Range::point(0.0))
                .ok()
        };
        let filters = match access.lod.and_then(magnifies) {
            Some(true) => &sampler.filters[..1],
            _ => &sampler.filters[..],
        };

        let is_cube = access.image.dim == Dim::DimCube;
        let mut sizes = sizes(access, &bound.image)?;
        let count = sizes.len() as u32 + u32::from(is_cube);
        if is_cube {
            sizes = vec![bound.image.extent[0], bound.image.extent[1], bound.image.layers];
        }

        let comparison = match (access.reference, sampler.comparison) {
            (Some(reference), Some(relation)) => Some((range(reference, 0), relation)),
            (None, None) => None,
            _ => return Err(Fault::not_modelled("a sampler that does not fit the comparison")),
        };
        let is_projected =
            matches!(access.op, Op::ImageSampleProjImplicitLod | Op::ImageSampleProjExplicitLod);
        let along = |axis| -> Result<Range, NoResult> {
            let value = range(coordinate, axis)?;
            Ok(if is_projected {
                Precision::SINGLE.div(value, range(coordinate, count)?)?
            } else {
                value
            })
        };

        let texture = Texture {
            image: &bound.image,
            memory: &self.environment.memories[bound.memory],
            start: bound.start,
            sampler,
            sizes: &sizes,
            is_arrayed: access.image.is_arrayed || is_cube,
            is_cube,
            comparison,
            scalar: step.result.scalar,
        };
        let offset = self.integers(access.offset)?;
        let place: Result<Vec<_>, _> = (0..count).map(along).collect();
        let place = place.and_then(|place| {
            if is_cube {
                on_face(&place, bound.image.layers / 6)
            } else {
                Ok(place)
            }
        });
        let color = place.and_then(|place| texture.sample(&place, offset, filters));
        self.frame(step).put_each(|_, index| color?[index as usize % 4]);
        Ok(())
    }
}

/// Along each axis, and then the layers.
fn sizes(access: &ImageAccess, image: &Image) -> Executed<Vec<u32>> {
    let (axes, faces) = match access.image.dim {
        Dim::Dim1D | Dim::DimBuffer => (1, 1),
        Dim::Dim2D | Dim::DimSubpassData => (2, 1),
        Dim::DimCube => (2, 6),
        Dim::Dim3D if !access.image.is_arrayed => (3, 1),
        other => return Err(Fault::not_modelled(format!("an image of {other:?}"))),
    };
    let layers = access.image.is_arrayed.then_some(image.layers / faces);
    Ok(image.extent[..axes].iter().copied().chain(layers).collect())
}
