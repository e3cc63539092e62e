//! An output in the pieces that a person reads: numbers, or texels.

use reducer_passes::interpret::Memory;
use reducer_passes::semantics::ScalarKind;

use super::run::Run;
use crate::case::data::{Field, Layout, Role, describe};
use crate::case::{BufferId, Case, Element, Number, Scalar};

const WORD: Scalar = Scalar::Unsigned { bits: 32 };

/// How one buffer is cut into units.
pub struct Units {
    /// With the fields in the order of a colour's channels.
    texel: Option<Layout>,
    /// Of a number that may have just one value.
    usual: Scalar,
    /// The width and the height of an image.
    pub size: Option<[usize; 2]>,
}

#[derive(Clone, Copy)]
pub struct Unit {
    pub offset: usize,
    pub size: usize,
    /// `None` for a texel.
    pub scalar: Option<Scalar>,
}

impl Units {
    pub fn of(case: &Case, run: &Run, id: BufferId) -> Self {
        let element = case.buffers[&id].element;
        let plan = run.usage.images.get(&id);

        let texel = plan.and_then(|plan| {
            let (format, mut layout) =
                (describe(plan.format)?, Layout::of_tight_texel(plan.format)?);
            let place = |field: &Field| match format
                .channels
                .iter()
                .find(|one| one.first_bit == field.offset * 8)
            {
                Some(&crate::case::data::Channel { role: Role::Color(index), .. }) => index,
                _ => 0,
            };
            layout.fields.sort_by_key(place);
            Some(layout)
        });
        let usual = match element {
            Element::Data(data_type) => data_type.scalar,
            texel => Layout::of(texel).map_or(WORD, |layout| layout.fields[0].scalar),
        };

        let size = plan.map(|plan| [0, 1].map(|axis| plan.shape.extent[axis] as usize));
        Self { texel, usual, size }
    }

    pub fn within<'a>(&'a self, memory: &'a Memory) -> impl Iterator<Item = Unit> {
        let first = self.at(memory, 0);
        std::iter::successors(first, |unit| self.at(memory, unit.offset + unit.size))
    }

    fn at(&self, memory: &Memory, offset: usize) -> Option<Unit> {
        let fits = |size: usize| offset + size <= memory.size();
        if let Some(texel) = &self.texel {
            return fits(texel.stride).then_some(Unit { offset, size: texel.stride, scalar: None });
        }

        let is_flawed = |offset| memory.flaw_in(offset, 1).is_some();
        let is_whole = |scalar: &Scalar| {
            let size = scalar.size();
            let is_alike = |inner| match is_flawed(offset) {
                true => is_flawed(inner),
                false => !memory.is_loose(inner),
            };
            fits(size) && offset.is_multiple_of(size) && (offset..offset + size).all(is_alike)
        };

        let scalar = match memory.field_at(offset).map(|field| field.low.scalar) {
            Some(found) => match (found.kind, found.width as u8) {
                (ScalarKind::Float, bits) => Scalar::Float { bits },
                (ScalarKind::Signed, bits) => Scalar::Signed { bits },
                (_, bits) => Scalar::Unsigned { bits },
            },
            None => match memory.zero_at(offset) {
                Some(size) => Scalar::Float { bits: size as u8 * 8 },
                None => {
                    let narrower = [32, 16].map(|bits| Scalar::Unsigned { bits });
                    let whole = [self.usual].into_iter().chain(narrower).find(is_whole);
                    whole.unwrap_or(Scalar::Unsigned { bits: 8 })
                }
            },
        };

        fits(scalar.size()).then_some(Unit { offset, size: scalar.size(), scalar: Some(scalar) })
    }

    pub fn fields(&self, unit: Unit) -> impl Iterator<Item = Field> {
        let of_texel = self.texel.iter().flat_map(|texel| texel.fields.iter().copied());
        let own = unit.scalar.map(|scalar| Field { offset: 0, scalar });

        of_texel.chain(own).map(move |field| Field { offset: unit.offset + field.offset, ..field })
    }

    /// Such as `[7]`, `[byte 30]` or, for a texel, `[3,5]`. Further layers count as rows.
    pub fn place(&self, unit: Unit) -> String {
        match self.size.filter(|_| unit.scalar.is_none()) {
            Some([width, _]) => {
                let index = unit.offset / unit.size;
                format!("[{},{}]", index % width.max(1), index / width.max(1))
            }
            None if unit.size == self.usual.size() => format!("[{}]", unit.offset / unit.size),
            None => format!("[byte {}]", unit.offset),
        }
    }

    /// Such as `7`, `0.99..1.01` or `255,0,127..128,any`.
    pub fn spell(&self, memory: &Memory, unit: Unit) -> String {
        let spell = |field| match ends(memory, field) {
            None => "any".into(),
            Some([low, high]) if low != high => format!("{low}..{high}"),
            Some([only, _]) if only.to_f64() == 0.0 => "0".into(),
            Some([only, _]) => only.to_string(),
        };

        self.fields(unit).map(spell).collect::<Vec<_>>().join(",")
    }
}

/// The least and the greatest value, unless any is right.
pub fn ends(memory: &Memory, Field { offset, scalar }: Field) -> Option<[Number; 2]> {
    if memory.flaw_in(offset, scalar.size()).is_some() {
        return None;
    }

    let end = |bytes: &[u8]| scalar.decode(bytes.get(offset..)?);
    Some([end(memory.lowest())?, end(memory.highest())?])
}
